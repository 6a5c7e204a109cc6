"""Makes a window of each scan, as its readings arrive."""

import math
from collections import Counter
from collections.abc import Iterator

from driftloc.captures.packets import Packets, split_by
from driftloc.captures.reader import merge
from driftloc.captures.scans import ScanCapture
from driftloc.live.windowing import Window

GAP_S = 60.0  # A phone may scan only twice a minute.
SETTLED_S = 0.5  # The readings of one scan come in a burst.


class ScanWindower:
    """A scan is whole when a later one starts, or when nothing more has come for a moment."""

    gap_s = GAP_S

    def __init__(self) -> None:
        self.received = 0
        self.dropped: Counter[str] = Counter()
        self._open: list[Packets] = []

    def feed(self, groups: list[Packets]) -> Iterator[Window]:
        for group in groups:
            self.received += len(group)
            for time_ns, rows in split_by(group.fields["time_ns"]):
                if self._open and self._open[0].fields["time_ns"][0] != time_ns:
                    yield self.close()
                self._open.append(group[rows])

    def is_due(self, since_packet_s: float, since_line_s: float) -> bool:
        return since_packet_s > (SETTLED_S if self._open else math.inf)

    def close(self) -> Window:
        time_ns = int(self._open[0].fields["time_ns"][0])
        scan = ScanCapture(merge(self._open), {})
        self.dropped.update(scan.unframed)
        return Window(scan.streams(), time_ns, None if scan.streams() else "too_few_packets")

    def finish(self) -> Iterator[Window]:
        if self._open:
            yield self.close()

    def forget(self) -> None:
        self._open.clear()
