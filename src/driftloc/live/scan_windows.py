"""Makes a window of each scan."""

from collections import Counter
from collections.abc import Iterable, Iterator

from driftloc.captures.stream import Stream, joined
from driftloc.live.windowing import Arrival, Window

GAP_S = 60.0  # A phone may scan only twice a minute.
SETTLED_S = 1.5


class ScanWindower:
    """Fixed receivers each give a `part` of a scan, which is whole when a later one starts or nothing more comes."""

    gap_s = GAP_S

    def __init__(self, parts: bool = False) -> None:
        self.dropped: Counter[str] = Counter()
        self._parts = parts
        self._open: list[Stream] = []

    def add(self, arrivals: Iterable[Arrival]) -> Iterator[Window]:
        for time_ns, scan in arrivals:
            if scan is None:
                yield Window([], time_ns, "too_few_packets")
                continue
            if self._open and self._open[0].times[0] != scan.times[0]:
                yield self.close()
            self._open.append(scan)
            if not self._parts:
                yield self.close()

    def is_due(self, since_packet_s: float, since_line_s: float) -> bool:
        return bool(self._open) and since_packet_s > SETTLED_S

    def close(self) -> Window:
        parts, self._open = self._open, []
        return Window([joined(parts) if self._parts else parts[0]], int(parts[0].times[0]))

    def finish(self) -> Iterator[Window]:
        if self._open:
            yield self.close()

    def forget(self) -> None:
        self._open.clear()
