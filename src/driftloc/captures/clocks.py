"""Puts logs that were recorded together on the clock of the first, by the frames that they share."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from driftloc.arrays import Ints
from driftloc.captures.packets import Packets

SECOND = 10**9
SEGMENT_S = 20  # Over which two clocks keep their difference.
JUMP_S = 5  # After a longer silence a receiver may have restarted, with another clock.
TOLERANCE_S = 0.05
SAMPLED, FEWEST_SHARED = 200, 8
FRAMES_PER_REPEAT = 400  # A number that comes round sooner counts no frames. 802.11's comes round every 4,096.
UNNUMBERED = -1
LOST_GAPS = 1.8
EARLIEST_DATE_NS = 10**18  # September 2001. A clock before it counts from a radio's start.


@dataclass(frozen=True)
class Marks:
    """Of one log's packets, each [packets] in the order of their `record`. frame: transmitter and number in one."""

    record: Ints
    time_ns: Ints
    frame: Ints

    @classmethod
    def of(cls, groups: Iterable[Packets]) -> Marks:
        columns = np.hstack([np.zeros((3, 0), np.int64), *map(_columns, groups)])
        record, time_ns, frame = columns[:, np.argsort(columns[0], kind="stable")]
        # Some firmware counts what it receives. Such a number skips nothing where frames were lost.
        gaps = np.diff(time_ns)
        lost = gaps > LOST_GAPS * np.median(gaps) if len(gaps) else np.zeros(0, bool)
        own_count = lost.sum() >= FEWEST_SHARED and (np.diff(frame % 2**32)[lost] == 1).all()
        return cls(record, time_ns, np.where(own_count, UNNUMBERED, frame))


@dataclass(frozen=True)
class Shift:
    """Nanoseconds [segments] to add to a log's times, from each of its records `starts` [segments] on."""

    starts: Ints
    nanoseconds: Ints

    @classmethod
    def constant(cls, nanoseconds: int) -> Shift:
        return cls(np.zeros(1, np.int64), np.array([nanoseconds]))

    def of(self, record: Ints) -> Ints:
        return self.nanoseconds[np.searchsorted(self.starts, record, "right") - 1]

    def __call__(self, group: Packets) -> Packets:
        fields = group.fields
        return replace(group, fields=fields | {"time_ns": fields["time_ns"] + self.of(fields["record"])})


def shifts(logs: Sequence[Marks]) -> list[Shift]:
    """For each log, what puts it on the first one's clock.

    Logs that share no numbered frames are taken to have one clock if they start or end together, and otherwise
    to have been started together.
    """
    found: list[Shift] = []
    frames = times = np.zeros(0, np.int64)
    for log in logs:
        shift = Shift.constant(0)
        if len(times) and len(log.record):
            order = np.argsort(frames, kind="stable")
            shift = _shift(log, frames[order], times[order], _guess(log.time_ns, times))
        found.append(shift)
        frames, times = np.append(frames, log.frame), np.append(times, log.time_ns + shift.of(log.record))
    return found


def _columns(group: Packets) -> Ints:
    fields, frame = group.fields, np.full(len(group), UNNUMBERED)
    if "sequence" in fields and "mac" in fields:
        number = fields["sequence"].astype(np.int64)
        frame = np.where(number < 0, frame, (fields["mac"].astype(np.int64) % 999_983) << 32 | number)
    return np.array([fields["record"], fields["time_ns"], frame], np.int64)


def _guess(own: Ints, others: Ints) -> int:
    late, early = int(others[0] - own[0]), int(others.max() - own[-1])
    allowed_s = JUMP_S if own[0] > EARLIEST_DATE_NS else 10 * TOLERANCE_S  # Boards may be switched on together.
    return 0 if min(abs(late), abs(early)) < allowed_s * SECOND else late


def _shift(log: Marks, frames: Ints, times: Ints, expected: int) -> Shift:
    """`frames` are ascending. A segment that shares none of them has the shift of a neighbour."""
    starts, measured, before_ns, heard = list[int](), list[int](), int(log.time_ns[0]), np.sort(times)
    for rows in _segments(log.time_ns):
        own = log.time_ns[rows]
        if restarted := own[0] < before_ns - SECOND:
            expected += before_ns - int(own[0])  # It cannot have come back before it went.
        found = _differences(log.frame[rows], own, frames, times)
        if restarted and not measured:
            starts, measured = [0], [expected - before_ns + int(own[0])]
        if restarted:
            found = found[found > expected - SECOND]
        elif measured and np.ptp(np.searchsorted(heard, own[[0, -1]] + expected)) < len(rows):
            found = found[np.abs(found - expected) < SECOND]  # Where no other log is, a match is of another round.
        if len(found):
            nearest = found[np.abs(found - expected).argmin()]
            expected = int(
                nearest + np.median(found[np.abs(found - nearest) <= TOLERANCE_S * SECOND] - nearest).astype(int)
            )
        if len(found) or restarted:
            starts.append(log.record[rows[0]])
            measured.append(expected)
        before_ns = int(own[-1])
    return Shift(np.array([0, *starts[1:]]), np.array(measured or [expected]))


def _segments(time_ns: Ints) -> Iterator[Ints]:
    """A sample of the rows of each."""
    steps = np.diff(time_ns, prepend=time_ns[0])
    run = np.cumsum((steps > JUMP_S * SECOND) | (steps < -SECOND))
    segment = (time_ns - time_ns[np.searchsorted(run, run)]) // (SEGMENT_S * SECOND)
    edges = np.flatnonzero((np.diff(run) > 0) | (np.diff(segment) > 0)) + 1
    for first, last in pairwise([0, *edges.tolist(), len(time_ns)]):
        yield np.arange(first, last, -(-(last - first) // SAMPLED))


def _differences(own: Ints, own_times: Ints, frames: Ints, times: Ints) -> Ints:
    """Nanoseconds that many shared frames agree on. Where numbers come round, there is a cluster for each round."""
    first = np.searchsorted(frames, own)
    counts = np.searchsorted(frames, own, "right") - first
    counts[(own == UNNUMBERED) | (counts > FEWEST_SHARED + len(frames) // FRAMES_PER_REPEAT)] = 0
    rows = np.arange(counts.sum()) + np.repeat(first - np.cumsum(counts) + counts, counts)
    differences = np.sort(times[rows] - np.repeat(own_times, counts))
    tolerance = int(TOLERANCE_S * SECOND / 2)
    agreeing = np.searchsorted(differences, differences + tolerance) - np.searchsorted(
        differences, differences - tolerance
    )
    return differences[agreeing >= max(FEWEST_SHARED, np.count_nonzero(counts) / 4)]
