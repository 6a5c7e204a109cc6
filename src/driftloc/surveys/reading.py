"""Reads each take of a survey table, and says what it holds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from driftloc.captures.capture import Capture
from driftloc.captures.reader import read_capture
from driftloc.captures.stream import Layout, Stream, joined
from driftloc.errors import DriftlocError
from driftloc.parallel import map_batched
from driftloc.surveys.devices import Level, levels_of, moving_devices
from driftloc.surveys.links import DecodeParams
from driftloc.surveys.paths import Waypoints
from driftloc.surveys.pieces import Piece, equal_pieces, span_ns, walk_pieces
from driftloc.surveys.places import with_places
from driftloc.surveys.recordings import Recording, busiest_device, take_streams
from driftloc.surveys.survey import IN_ROOM, Label

PARTS_OF_ROOM = 6
LONE_RECEIVER = "The one receiver hears several transmitters that vary with the place, so it is taken to have moved."


@dataclass(frozen=True)
class Part:
    """A take or a `piece` of one: its frames and their median dBm, by transmitter and layout."""

    id: str
    label: Label
    frames: dict[tuple[str, Layout], int]
    rssi: dict[tuple[str, Layout], float]
    piece: Piece | None = None


@dataclass(frozen=True)
class Contents:
    """lost: packets in no part, by reason. truncated: the files that are. start_ns: of a test walk's first frame."""

    parts: list[Part]
    lost: Counter[str]
    truncated: list[str]
    start_ns: int | None = None


@dataclass(frozen=True)
class Take:
    """rows: those of the table, in its order. devices: which transmitters its fixed receivers are to hear.

    parts: how many it is cut into, if it is one of few in a room without coordinates.
    """

    rows: Sequence[Mapping[str, Any]]
    devices: tuple[str, ...] = ()
    parts: int = 1

    def __getitem__(self, column: str) -> Any:
        return self.rows[0][column]

    @property
    def path(self) -> Waypoints | None:
        return Waypoints.from_cell(self["waypoints"]) if np.ndim(self["waypoints"]) else None

    @property
    def rssi(self) -> float | None:
        """The table's, for the moving device's own file."""
        return next((row["rssi"] for row in self.rows if not row["receiver"] and not pd.isna(row["rssi"])), None)

    @property
    def label(self) -> Label:
        """A test take has none but whether it is a walk."""
        walk = "" if self.path is None else self["take"]
        if self["role"] == "test":
            return Label(None, walk=walk)
        if pd.isna(self["x"]):
            return Label((0.0, 0.0), floor=self["floor"] + IN_ROOM + self["room"], room=self["room"])
        return Label((self["x"], self["y"]), floor=self["floor"], room=self["room"], walk=walk)

    def recordings(self) -> list[Recording]:
        return [
            Recording(read_row(row), row["receiver"], None if pd.isna(row["rssi"]) else row["rssi"])
            for row in self.rows
        ]

    def streams(self, recordings: Sequence[Recording] = ()) -> list[Stream]:
        recordings = recordings or self.recordings()
        streams = take_streams(recordings, busiest_device(recordings, self.devices))
        return streams if self.path is None and self.parts == 1 else [joined([own]) for own in streams]

    def levels(self) -> list[Level]:
        place = self.label.place
        place = (place[0], float(self["row"]), 0.0) if IN_ROOM in place[0] else place
        return list(levels_of(self["take"], self.recordings(), place, self.path))

    def contents(self, params: DecodeParams) -> Contents:
        recordings, label = self.recordings(), self.label
        captures = [own.capture for own in recordings]
        lost = sum((Counter(own.skipped) + Counter(own.unframed) for own in captures), Counter[str]())
        cut = [row["file"] for row, own in zip(self.rows, captures, strict=True) if own.truncated]
        if len(captures) == self.parts == 1 and not label.walk and not self["receiver"]:  # It needs no stream built.
            return Contents(
                [Part(self["take"], label, captures[0].frame_counts(), captures[0].median_rssi())], lost, cut
            )
        streams = self.streams(recordings)
        lost["not_the_device"] = max(
            0, sum(sum(own.frame_counts().values()) for own in captures) - sum(map(len, streams))
        )
        if not streams or label.position is None or (self.parts == 1 and not label.walk):
            start_ns = span_ns(streams)[0] if streams and label.walk else None
            return Contents([_part(self["take"], label, streams)], +lost, cut, start_ns)
        try:
            path = self.path
            pieces = (
                equal_pieces(streams, self.parts, label) if path is None else walk_pieces(streams, path, label, params)
            )
        except DriftlocError as error:
            raise DriftlocError(f"Row {self['row']}, {self['file']}: {error}") from error
        parts = [_part(f"{self['take']}-{at:05d}", own.label, own.of(streams), own) for at, own in enumerate(pieces)]
        lost["outside_the_path"] = sum(map(len, streams)) - sum(sum(own.frames.values()) for own in parts)
        return Contents(parts, +lost, cut)


def takes_in(
    table: pd.DataFrame, params: DecodeParams, devices: tuple[str, ...] | None = None
) -> tuple[dict[str, Take], list[str]]:
    """By id, from the columns of `read_survey` and `with_takes`; and any note on their receivers.

    The moving `devices` are found, unless they are known.
    """
    rows: dict[str, list[Any]] = {}
    for row in with_places(table).sort_values(["take", "row"]).to_dict("records"):
        rows.setdefault(row["take"], []).append(row)
    takes = {name: Take(own) for name, own in rows.items()}
    reference = [take for take in takes.values() if take["role"] == "reference"]
    fixed = [take for take in reference if any(row["receiver"] for row in take.rows)]
    if devices is None:
        devices = moving_devices((own for each in map_batched(Take.levels, fixed, "devices") for own in each), params)
    in_room = Counter(take.label.floor for take in reference if IN_ROOM in take.label.floor)
    for name, take in takes.items():
        parts = -(-PARTS_OF_ROOM // in_room.get(take.label.floor, PARTS_OF_ROOM))
        takes[name] = Take(take.rows if devices else [row | {"receiver": ""} for row in rows[name]], devices, parts)
    return takes, [LONE_RECEIVER] * bool(fixed and not devices)


def read_row(row: Mapping[str, Any]) -> Capture:
    """Errors name the capture as the table does."""
    try:
        return read_capture(row["capture"])
    except DriftlocError as error:
        raise DriftlocError(str(error).replace(str(row["capture"]), row["file"])) from error


def _part(name: str, label: Label, streams: Sequence[Stream], piece: Piece | None = None) -> Part:
    keys = [(own.transmitter, own.layout) for own in streams]
    levels = (np.fmax.reduce(own.rssi, axis=1) for own in streams)
    rssi = [float(np.median(own[np.isfinite(own)])) if np.isfinite(own).any() else np.nan for own in levels]
    return Part(name, label, dict(zip(keys, map(len, streams), strict=True)), dict(zip(keys, rssi, strict=True)), piece)
