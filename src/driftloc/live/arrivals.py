"""Turns batches of packets into single frames or scans, which are the same however the packets were batched."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from driftloc.captures.capture import Capture
from driftloc.captures.intel import OTHER_ANTENNAS, Intel
from driftloc.captures.packets import Packets, split_by
from driftloc.captures.reader import merge
from driftloc.captures.scans import ScanCapture
from driftloc.live.windowing import Arrival

SETTLED_S = 0.5  # The readings of one scan come in a burst.


class Arrivals:
    """received: packets so far. dropped: those in no frame, by reason."""

    def __init__(self, several_chains: bool) -> None:
        self.received = 0
        self.dropped: Counter[str] = Counter()
        self._several_chains = several_chains
        self._held: list[Packets] = []
        self._antenna_sets: defaultdict[Intel, Counter[int]] = defaultdict(Counter)

    def feed(self, groups: list[Packets]) -> Iterator[Arrival]:
        if groups:
            self.received += sum(map(len, groups))
            yield from self._in_order(self._without_open_frame(merge(self._held + groups)))

    def finish(self) -> Iterator[Arrival]:
        held, self._held = self._held, []
        return self._in_order(held)

    def _without_open_frame(self, groups: tuple[Packets, ...]) -> list[Packets]:
        """Holds back the latest Nexmon frame if more of its chains may still come."""
        self._held = []
        last = max(groups, key=lambda group: group.fields["record"][-1])
        if "core" not in last.fields:
            return list(groups)
        chain = 8 * last.fields["core"].astype(int) + last.fields["stream"]
        self._several_chains |= bool((chain != chain[0]).any())
        if not self._several_chains and self.received > 1:
            return list(groups)
        mac, sequence = last.fields["mac"], last.fields["sequence"]
        opens = (mac[1:] != mac[:-1]) | (sequence[1:] != sequence[:-1]) | (chain[1:] <= chain[:-1])
        start = int(np.flatnonzero(opens).max(initial=-1)) + 1
        self._held = [last[start:]]
        return [group for group in (*(group for group in groups if group is not last), last[:start]) if len(group)]

    def _on_usual_antennas(self, group: Packets) -> list[Packets]:
        """A whole Intel log keeps its commonest set of antennas. A stream keeps the commonest so far."""
        if not isinstance(group.format, Intel):
            return [group]
        sets, counts = group.format.antenna_sets(group), self._antenna_sets[group.format]
        usual = np.zeros(len(group), bool)
        for index, own in enumerate(sets.tolist()):
            counts[own] += 1
            usual[index] = own == counts.most_common(1)[0][0]
        self.dropped[OTHER_ANTENNAS] += int((~usual).sum())
        return [group[usual][rows] for _, rows in split_by(sets[usual])]

    def _in_order(self, groups: list[Packets]) -> Iterator[Arrival]:
        capture = Capture(tuple(own for group in groups for own in self._on_usual_antennas(group)), {})
        self.dropped.update(capture.unframed)
        frames = {
            record: (stream, row)
            for stream, records in zip(capture.streams(), capture.frame_records(), strict=True)
            for row, record in enumerate(records.tolist())
        }
        times = (
            zip(group.fields["record"].tolist(), group.fields["time_ns"].tolist(), strict=True) for group in groups
        )
        for record, time_ns in sorted(each for own in times for each in own):
            stream, row = frames.get(record, (None, 0))
            yield time_ns, None if stream is None else stream[row : row + 1]


class ScanArrivals:
    """A scan is whole when a later one starts or, if it is `live`, when nothing more has come for a moment."""

    def __init__(self, live: bool) -> None:
        self.received = 0
        self.dropped: Counter[str] = Counter()
        self._live, self._packet_at = live, time.monotonic()
        self._open: list[Packets] = []

    def feed(self, groups: list[Packets]) -> Iterator[Arrival]:
        for group in groups:
            self.received += len(group)
            for time_ns, rows in split_by(group.fields["time_ns"]):
                if self._open and self._open[0].fields["time_ns"][0] != time_ns:
                    yield from self.finish()
                self._open.append(group[rows])
        if groups:
            self._packet_at = time.monotonic()
        elif self._live and time.monotonic() - self._packet_at > SETTLED_S:
            yield from self.finish()

    def finish(self) -> Iterator[Arrival]:
        if self._open:
            time_ns, scan = int(self._open[0].fields["time_ns"][0]), ScanCapture(merge(self._open), {})
            self.dropped.update(scan.unframed)
            yield time_ns, next(iter(scan.streams()), None)
