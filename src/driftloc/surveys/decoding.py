"""Turns a survey table's captures into takes, and parts the test takes from their names and coordinates."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from driftloc.captures.capture import Capture
from driftloc.captures.reader import read_capture
from driftloc.captures.stream import Layout, Stream
from driftloc.errors import DriftlocError
from driftloc.parallel import map_batched
from driftloc.surveys.carried import carried_note, fixed_links
from driftloc.surveys.links import DecodeParams, main_links, select_frames, select_streams
from driftloc.surveys.outline import blocks_of_space
from driftloc.surveys.places import with_places
from driftloc.surveys.sessions import order_sessions
from driftloc.surveys.survey import Label, OnDemand, Place, Survey
from driftloc.tally import Tally

ROLES = ("reference", "test")
PLACE = ("x", "y", "floor")


@dataclass(frozen=True)
class Decoded:
    """Both surveys read their captures on demand, and the labels of `test` hold no position.

    names, layouts: of the links, by address, in the order of their names.
    test_sessions: the ids of each one's takes, oldest first, with those that hear no link.
    truth: a row per test take, in the table's order: take, file, point, session, true_x, true_y and true_floor.
    tallies: by role. notes: what a user should know of particular files.
    """

    names: dict[str, str]
    layouts: dict[str, Layout]
    reference: Survey[Stream]
    test: Survey[Stream]
    test_sessions: dict[str, list[str]]
    truth: pd.DataFrame
    tallies: dict[str, Tally]
    notes: list[str]


@dataclass(frozen=True)
class _Contents:
    """What a capture holds: frames and their median dBm by transmitter and layout, and other packets by reason."""

    frames: dict[tuple[str, Layout], int]
    rssi: dict[tuple[str, Layout], float]
    lost: Counter[str]
    truncated: bool


def decode(table: pd.DataFrame, params: DecodeParams) -> Decoded:
    """`table` has the columns of `read_survey`, and `take`: each capture's opaque id."""
    rows = {row["take"]: row for row in with_places(table).sort_values("take").to_dict("records")}
    contents = dict(zip(rows, map_batched(_contents, list(rows.values()), "reading"), strict=True))
    places = {take: (row["floor"], row["x"], row["y"]) for take, row in rows.items() if row["role"] == "reference"}
    names, layouts, notes = _links(places, contents, params)
    read, blocks = _TakeReader(rows, layouts, params), blocks_of_space(places.values())

    surveys, tallies = {}, {}
    sessions: dict[str, dict[str, list[str]]] = {}
    for role in ROLES:
        own = [row for row in rows.values() if row["role"] == role]
        sessions[role] = {name: [] for name in order_sessions(row["session"] for row in own)}
        number = {name: number for number, name in enumerate(sessions[role])}
        labels, tallies[role] = {}, Tally()
        hearing: dict[str, list[str]] = {link: [] for link in layouts}
        for row in sorted(own, key=lambda row: number[row["session"]]):
            take, held = row["take"], contents[row["take"]]
            session, place = number[row["session"]], places.get(take)
            labels[take] = Label(place[1:], session, place[0], blocks[place]) if place else Label(None, session)
            sessions[role][row["session"]].append(take)
            heard, others = select_frames(held.frames, layouts, params)
            for link in heard:
                hearing[link].append(take)
            frames = {link: held.frames[link, layout] for link, layout in heard.items()}
            tallies[role] += Tally(sum(frames.values()), rejected=others + held.lost)
            notes += _notes(row, held, len(main_links(frames, params)))
        surveys[role] = Survey(labels, {link: OnDemand(takes, partial(read, link)) for link, takes in hearing.items()})
    truth = table[table["role"] == "test"].sort_values("row")[["take", "file", "point", "session", *PLACE]]
    truth = truth.rename(columns={name: f"true_{name}" for name in PLACE}).reset_index(drop=True)
    return Decoded(names, layouts, surveys["reference"], surveys["test"], sessions["test"], truth, tallies, notes)


def read_row(row: Mapping[str, Any]) -> Capture:
    """Errors name the capture as the table does."""
    try:
        return read_capture(row["capture"])
    except DriftlocError as error:
        raise DriftlocError(str(error).replace(str(row["capture"]), row["file"])) from error


class _TakeReader:
    """Keeps the latest take, whose links are usually asked for one after another."""

    def __init__(self, rows: Mapping[str, Any], layouts: Mapping[str, Layout], params: DecodeParams) -> None:
        self._rows, self._layouts, self._params = rows, layouts, params
        self._latest: dict[str, dict[str, Stream]] = {}

    def __call__(self, link: str, take: str) -> Stream:
        if take not in self._latest:
            row = self._rows[take]
            rssi = None if pd.isna(row["rssi"]) else row["rssi"]
            self._latest = {take: select_streams(read_row(row).streams(), self._layouts, self._params, rssi)}
        return self._latest[take][link]


def _contents(row: Mapping[str, Any]) -> _Contents:
    capture = read_row(row)
    lost = Counter(capture.skipped) + Counter(capture.unframed)
    return _Contents(capture.frame_counts(), capture.median_rssi(), lost, capture.truncated)


def _links(
    places: Mapping[str, Place], contents: Mapping[str, _Contents], params: DecodeParams
) -> tuple[dict[str, str], dict[str, Layout], list[str]]:
    """Their names and layouts, and a note on any transmitter that was carried along."""
    heard = [
        (place, *key, count, contents[take].rssi[key])
        for take, place in places.items()
        for key, count in contents[take].frames.items()
    ]
    layouts, carried = fixed_links(heard, params)
    if not layouts:
        raise DriftlocError(
            f"No transmitter has {params.min_frames} packets at each of {params.min_points} reference points, so the "
            "survey has no access point. Run `driftloc check` on the table, and survey more points."
        )
    given = {address.lower(): name for address, name in params.names.items()}
    names = dict(sorted(((link, given.get(link, link)) for link in layouts), key=lambda item: item[1]))
    if len(set(names.values())) < len(names):
        raise DriftlocError("The option decode.names gives two access points the same name. Rename one.")
    return names, {link: layouts[link] for link in names}, carried_note(carried)


def _notes(row: Mapping[str, Any], contents: _Contents, links: int) -> list[str]:
    said = {
        "is cut short; its whole packets are used": contents.truncated,
        "hears no access point of the survey": not links,
        "hears several access points, so the table's one rssi is not used": links > 1 and not pd.isna(row["rssi"]),
    }
    remarks = [row["remark"]] if row["remark"] else []
    return remarks + [f"{row['file']} {words}" for words, applies in said.items() if applies]
