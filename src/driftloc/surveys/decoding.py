"""Turns a survey table's captures into takes, and parts the test takes from their names and coordinates."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from driftloc.captures.stream import SCANS, Layout, Stream
from driftloc.errors import DriftlocError
from driftloc.parallel import map_batched
from driftloc.surveys.blocks import with_blocks
from driftloc.surveys.carried import carried_note, fixed_links
from driftloc.surveys.links import DecodeParams, Links, is_heard, main_links, select_frames, select_streams, strangers
from driftloc.surveys.reading import Contents, Part, Take, takes_in
from driftloc.surveys.recordings import link_of
from driftloc.surveys.rooms import Walls
from driftloc.surveys.sessions import order_sessions
from driftloc.surveys.survey import IN_ROOM, Label, OnDemand, Survey
from driftloc.tally import Tally

ROLES = ("reference", "test")


@dataclass(frozen=True)
class Decoded:
    """Both surveys read their captures on demand, and the labels of `test` hold no position.

    A reference walk is there in pieces, and a test walk whole.
    strangers: by test take, what it hears of transmitters that are no link.
    test_sessions: the ids of each one's takes, oldest first, with those that hear no link.
    truth: a row per test take, in the table's order: take, file, point, session, true_x, true_y, true_floor,
        true_room and, of a walk, its waypoints timed from the take's start.
    walls: with a door wherever a reference walk passes one. tallies: by role. notes: what a user should know.
    """

    links: Links
    reference: Survey[Stream]
    test: Survey[Stream]
    strangers: Mapping[str, Stream]
    test_sessions: dict[str, list[str]]
    truth: pd.DataFrame
    walls: Walls
    tallies: dict[str, Tally]
    notes: list[str]

    def brief(self, packets: int) -> Decoded:
        """With only the first `packets` of each link in a reference take."""
        return replace(self, reference=self.reference.map(lambda link, take, stream: stream[:packets]))


@dataclass(frozen=True)
class Inventory:
    """A table's takes and what they hold, by id; the labels of the reference's parts; and the links that those show.

    carried: the transmitters that went along with the receiver.
    """

    takes: dict[str, Take]
    contents: dict[str, Contents]
    labels: dict[str, Label]
    links: Links
    carried: set[str]
    notes: list[str]

    @classmethod
    def of(cls, table: pd.DataFrame, params: DecodeParams) -> Inventory:
        """`table` has the columns of `read_survey` and `with_takes`."""
        takes, notes = takes_in(table, params)
        held = map_batched(lambda take: take.contents(params), list(takes.values()), "reading")
        parts = [(take, part) for take, own in zip(takes.values(), held, strict=True) for part in own.parts]
        parts = [(take, part) for take, part in parts if take["role"] == "reference" and part.frames]
        spots = {part.id: (take["point"] if part.piece is None else "") or part.id for take, part in parts}
        labels = with_blocks({part.id: part.label for _, part in parts}, spots)
        heard = [
            (labels[part.id].place, *key, count, part.rssi[key])
            for _, part in parts
            for key, count in part.frames.items()
        ]
        layouts, carried = fixed_links(heard, params)
        links = _named(layouts, [take for take, _ in parts], params)
        return cls(takes, dict(zip(takes, held, strict=True)), labels, links, carried, notes + carried_note(carried))


def decode(table: pd.DataFrame, params: DecodeParams, walls: Walls) -> Decoded:
    found = Inventory.of(table, params)
    layouts, notes = found.links.layouts, list(found.notes)
    if not layouts:
        raise DriftlocError(
            f"No transmitter has {params.min_frames} packets at each of {params.min_points} reference points, so the "
            "survey has no access point. Run `driftloc check` on the table, and survey more points."
        )
    read, surveys, tallies = _PartReader(found, params), {}, {}
    sessions: dict[str, dict[str, list[str]]] = {}
    for role in ROLES:
        own = [take for take in found.takes.values() if take["role"] == role]
        sessions[role] = {name: [] for name in order_sessions(take["session"] for take in own)}
        number = {name: number for number, name in enumerate(sessions[role])}
        labels, tallies[role] = {}, Tally()
        hearing: dict[str, list[str]] = {link: [] for link in layouts}
        for take in sorted(own, key=lambda take: number[take["session"]]):
            held, main = found.contents[take["take"]], set[str]()
            sessions[role][take["session"]].append(take["take"])
            tallies[role] += Tally(rejected=held.lost)
            for part in held.parts:
                labels[part.id] = replace(found.labels.get(part.id, part.label), session=number[take["session"]])
                heard, others = select_frames(part.frames, layouts, params)
                for link in heard:
                    hearing[link].append(part.id)
                frames = {link: part.frames[link, layout] for link, layout in heard.items()}
                tallies[role] += Tally(sum(frames.values()), rejected=others)
                main.update(main_links(frames, params))
            notes += _notes(take, len(main))
        surveys[role] = Survey(labels, {link: OnDemand(parts, partial(read, link)) for link, parts in hearing.items()})
    if cut := sorted(file for own in found.contents.values() for file in own.truncated):
        rest = f" and {len(cut) - 1} more are cut short; their" if len(cut) > 1 else " is cut short; its"
        notes.append(f"{cut[0]}{rest} whole packets are used")
    reference = [take for take in found.takes.values() if take["role"] == "reference"]
    walls = walls.with_crossings((take["floor"], take.path) for take in reference if take.path)
    unknown = {take: read.strangers(take) for take in surveys["test"] if _hears_others(found, take, params)}
    truth = _truth(found, walls, any(IN_ROOM in take.label.floor for take in reference))
    heard_others = {take: own for take, own in unknown.items() if own is not None}
    return Decoded(
        found.links, surveys["reference"], surveys["test"], heard_others, sessions["test"], truth, walls, tallies, notes
    )


class _PartReader:
    """Keeps the latest take, whose pieces and links are usually asked for one after another."""

    def __init__(self, found: Inventory, params: DecodeParams) -> None:
        self._found, self._params = found, params
        self._parts = {part.id: (take, part) for take, own in found.contents.items() for part in own.parts}
        self._take: tuple[str, list[Stream]] = "", []
        self._part: tuple[str, dict[str, Stream]] = "", {}

    def __call__(self, link: str, name: str) -> Stream:
        if self._part[0] != name:
            self._part = name, self._selected(*self._parts[name])
        return self._part[1][link]

    def strangers(self, take: str) -> Stream | None:
        return strangers(self._streams(take), self._found.links.layouts, self._params)

    def _streams(self, take: str) -> list[Stream]:
        if self._take[0] != take:
            self._take = take, self._found.takes[take].streams()
        return self._take[1]

    def _selected(self, take: str, part: Part) -> dict[str, Stream]:
        found, streams, piece = self._found, self._streams(take), part.piece
        start_ns = found.contents[take].start_ns if piece is None else piece.start_ns
        streams = streams if piece is None else piece.of(streams)
        return select_streams(streams, found.links.layouts, self._params, found.takes[take].rssi, start_ns)


def _named(layouts: Mapping[str, Layout], takes: list[Take], params: DecodeParams) -> Links:
    receivers = sorted({row["receiver"] for take in takes for row in take.rows} - {""})
    given = {address.lower(): name for address, name in params.names.items()} | {link_of(own): own for own in receivers}
    names = dict(sorted(((link, given.get(link, link)) for link in layouts), key=lambda item: item[1]))
    if len(set(names.values())) < len(names):
        raise DriftlocError("The option decode.names gives two access points the same name. Rename one.")
    return Links(names, {link: layouts[link] for link in names}, tuple(receivers), takes[0].devices if takes else ())


def _hears_others(found: Inventory, take: str, params: DecodeParams) -> bool:
    (part,) = found.contents[take].parts
    others = ((name, count) for (name, _), count in part.frames.items() if name not in (*found.links.layouts, SCANS))
    return any(is_heard(*own, params) for own in others)


def _truth(found: Inventory, walls: Walls, rooms_alone: bool) -> pd.DataFrame:
    rows = []
    for take in sorted((take for take in found.takes.values() if take["role"] == "test"), key=lambda take: take["row"]):
        x, y, floor, room, path = *(take[name] for name in ("x", "y", "floor", "room")), take.path
        if rooms_alone:
            x, y, floor, path = *(0.0 if room else np.nan,) * 2, floor + IN_ROOM + room, None
        elif walls.on(floor) and not np.isnan(x):
            (room,) = walls.names_at(floor, np.array([[x, y]]))
        waypoints = path and path.cell((found.contents[take["take"]].start_ns or 0) / 1e9)
        rows.append((*(take[name] for name in ("take", "file", "point", "session")), x, y, floor, room, waypoints))
    columns = ["take", "file", "point", "session", "true_x", "true_y", "true_floor", "true_room", "waypoints"]
    return pd.DataFrame(rows, columns=columns).astype({"true_x": float, "true_y": float})


def _notes(take: Take, links: int) -> Iterator[str]:
    yield from (row["remark"] for row in take.rows if row["remark"])
    if not links:
        yield f"{take['file']} hears no {'moving device' if take['receiver'] else 'access point'} of the survey"
    if links > 1 and take.rssi is not None:
        yield f"{take['file']} hears several access points, so the table's one rssi is not used"
