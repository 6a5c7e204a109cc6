"""Cuts a reference take into pieces that each have a place of their own: along a walk, or within a room."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from driftloc.arrays import Floats
from driftloc.captures.stream import Stream
from driftloc.errors import DriftlocError
from driftloc.surveys.links import DecodeParams
from driftloc.surveys.paths import Waypoints
from driftloc.surveys.survey import Label

TICK_S = 0.02
STEADY_HZ = 5.0  # A transmitter that is slower does not set the length of a piece.
REST_S = 3.0
LONGEST_WALK_S = 12 * 3600


@dataclass(frozen=True)
class Piece:
    """The frames from `start_ns` up to `end_ns`, of the links with CSI, of the scans, or of both."""

    start_ns: int
    end_ns: int
    label: Label
    csi: bool = True
    scans: bool = True

    def of(self, streams: Sequence[Stream]) -> list[Stream]:
        parts = (own.between(self.start_ns, self.end_ns) for own in streams if (self.scans if own.aps else self.csi))
        return [own for own in parts if len(own)]


def span_ns(streams: Sequence[Stream]) -> tuple[int, int]:
    return min(int(own.times[0]) for own in streams), max(int(own.times[-1]) for own in streams) + 1


def equal_pieces(streams: Sequence[Stream], count: int, label: Label) -> list[Piece]:
    """At most `count`, with about equally many frames."""
    times = max(streams, key=len).times
    start, end = span_ns(streams)
    edges = np.unique([start, *times[np.arange(1, count) * len(times) // count], end]).tolist()
    return [Piece(*own, label) for own in pairwise(edges)]


def walk_pieces(streams: Sequence[Stream], path: Waypoints, label: Label, params: DecodeParams) -> list[Piece]:
    """A pause is one piece. On the move each scan is one, and CSI is cut as `track` would cut it, or shorter."""
    heard = np.divide(span_ns(streams), 1e9)
    start, end = max(heard[0], path.time_s[0]), min(heard[1], path.time_s[-1]) + 1e-6
    if start > end:
        raise DriftlocError(
            f"its path runs from {path.time_s[0]:.1f} to {path.time_s[-1]:.1f} s, and its capture from {heard[0]:.1f} "
            f"to {heard[1]:.1f} s. Give the path's times on the clock of the take's first file."
        )
    if end - start > LONGEST_WALK_S:
        raise DriftlocError(f"the walk lasts over {LONGEST_WALK_S // 3600} hours. Are its times in seconds?")

    def piece(first: float, last: float, moving: bool, csi: bool = True, scans: bool = True) -> Piece:
        times = np.linspace(first, last, 2 + int((last - first) / TICK_S) * moving)
        track = np.column_stack([times - first, path.at(times), path.walked(times), params.wander * path.leeway(times)])
        x, y, _, doubt = track[:, 1:].mean(axis=0).round(4).tolist()
        own = replace(label, position=(x, y), moving=moving, doubt=doubt, track=track if csi else None)
        return Piece(round(first * 1e9), round(last * 1e9), own, csi, scans)

    pieces, scans = [], [time for own in streams if own.aps for time in own.times.tolist()]
    rates = [len(own) * 1e9 / (np.ptp(own.times) + 1) for own in streams if not own.aps and len(own) > 1]
    rate = min((own for own in rates if own >= STEADY_HZ), default=max(rates, default=0))
    for times, moving in _stretches(path, start - 1e-6, end):
        if not moving:
            pieces.append(piece(times[0], times[-1], False))
            continue
        if rate:
            pieces += [piece(*own, True, scans=False) for own in pairwise(_cuts(times, path, rate, params))]
        for time in (time for time in scans if round(times[0] * 1e9) <= time < round(times[-1] * 1e9)):
            pieces.append(replace(piece(time / 1e9, time / 1e9, True, csi=False), start_ns=time, end_ns=time + 1))
    return sorted(pieces, key=lambda own: own.start_ns)


def _stretches(path: Waypoints, start: float, end: float) -> Iterator[tuple[Floats, bool]]:
    """The seconds of each pause and of each stretch between pauses, and whether it is the latter."""
    times = np.linspace(start, end, 2 + int((end - start) / TICK_S))
    moving = path.moving(times[1:] - TICK_S / 2)

    def runs() -> list[tuple[int, int]]:
        return list(pairwise([0, *(np.flatnonzero(np.diff(moving)) + 1).tolist(), len(moving)]))

    for first, last in runs():
        moving[first:last] |= times[last] - times[first] < REST_S
    return ((times[first : last + 1], bool(moving[first])) for first, last in runs())


def _cuts(times: Floats, path: Waypoints, rate: float, params: DecodeParams) -> list[float]:
    """Seconds. A piece has its frames, but lasts a second or more, and is cut to length while half of them remain."""
    frames, metres = params.piece
    seconds, walked = np.diff(times), np.diff(path.walked(times))
    worth = np.maximum(seconds / max(1, frames / rate), np.minimum(walked / metres, 2 * seconds * rate / frames))
    total = np.append(0, np.cumsum(worth))
    return np.interp(np.linspace(0, total[-1], 1 + max(1, round(total[-1]))), total, times).tolist()
