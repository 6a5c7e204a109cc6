"""The frames of several sources as one sequence, in the order of their times on the first source's clock."""

import heapq
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from operator import itemgetter
from queue import Empty, Queue
from threading import Event, Thread

from driftloc.captures.clocks import SECOND, Marks, Shift, shifts
from driftloc.captures.packets import Packets
from driftloc.captures.scans import ScanFormat
from driftloc.captures.stream import Stream
from driftloc.errors import DriftlocError
from driftloc.live.arrivals import Arrivals, ScanArrivals
from driftloc.live.inbox import POLL_S
from driftloc.live.sources import FileSource, Source

Frame = tuple[int, str, Stream | None]
"""An `Arrival`, with the name of the fixed receiver that heard it, or "", in the middle."""
BATCH = 1000
HELD_S = 0.25  # For the same moment's frames from slower sources.
CLOCK_MEMORY_S = 20


class Feed:
    """One source, and the fixed `receiver` behind it or ""."""

    def __init__(self, source: Source, receiver: str = "") -> None:
        self.source, self.receiver = source, receiver
        self.arrivals: Arrivals | ScanArrivals = Arrivals(several_chains=True)

    def __str__(self) -> str:
        return self.source.description + f" as {self.receiver}" * bool(self.receiver)

    def batches(self, stop: Event, warn: Callable[[str], None]) -> Iterator[list[Packets]]:
        """The source's. Each new trouble is told to `warn`."""
        told = ""
        for groups in self.source.batches(stop):
            if (trouble := self.source.trouble) and trouble != told:
                warn(f"{self.source.description} {trouble}")
            told = trouble or told * (not groups)
            yield groups

    def frames(self, groups: list[Packets] | None) -> list[Frame]:
        """Of a batch of packets. None ends the source."""
        if groups and not self.arrivals.received and isinstance(groups[0].format, ScanFormat):
            self.arrivals = ScanArrivals(live=not self.source.recorded)
        arrivals = self.arrivals.finish() if groups is None else self.arrivals.feed(groups)
        return [(time_ns, self.receiver, frame) for time_ns, frame in arrivals]


class Feeds:
    """One of several sources that fails is reported to `warn`, and the others go on."""

    def __init__(self, feeds: Sequence[Feed], warn: Callable[[str], None] = print) -> None:
        self.feeds, self._warn, self.recorded = feeds, warn, feeds[0].source.recorded
        if any(feed.source.recorded != self.recorded for feed in feeds):
            raise DriftlocError("Some sources are files and some are live. Replay them all, or listen to them all.")
        self._clocks = [_ArrivalClock() for _ in feeds]

    @property
    def received(self) -> int:
        return sum(feed.arrivals.received for feed in self.feeds)

    @property
    def dropped(self) -> Counter[str]:
        return sum((feed.source.dropped + feed.arrivals.dropped.copy() for feed in self.feeds), Counter[str]())

    def expect_chains(self, several: bool) -> None:
        """Whether a frame comes as several packets, and so must be waited for."""
        for feed in self.feeds:
            feed.arrivals = Arrivals(several)

    def on_first_clock(self, time_ns: int) -> int:
        """Several live sources are merged on this machine's clock."""
        return time_ns - self._clocks[0].offset_ns

    def batches(self, stop: Event) -> Iterator[list[Frame]]:
        """Live sources give an empty one now and then."""
        if len(self.feeds) > 1:
            return self._replayed(stop) if self.recorded else self._listened(stop)
        return map(self.feeds[0].frames, _ended(self.feeds[0].batches(stop, self._warn)))

    def _surviving(self, feed: Feed, stop: Event) -> Iterator[list[Packets] | None]:
        try:
            yield from feed.batches(stop, self._warn)
        except DriftlocError as error:
            self._warn(f"{error} The other sources go on.")
        yield None

    def _replayed(self, stop: Event) -> Iterator[list[Frame]]:
        def groups(feed: Feed) -> Iterator[Packets]:
            with suppress(DriftlocError):
                yield from (own for batch in FileSource(feed.source.description).batches(stop) for own in batch)

        def frames(feed: Feed, shift: Shift) -> Iterator[Frame]:
            for batch in self._surviving(feed, stop):
                yield from feed.frames(batch and list(map(shift, batch)))

        found = shifts([Marks.of(groups(feed)) for feed in self.feeds])
        merged = heapq.merge(*map(frames, self.feeds, found, strict=True), key=itemgetter(0))
        return iter(lambda: list(islice(merged, BATCH)), [])

    def _listened(self, stop: Event) -> Iterator[list[Frame]]:
        inbox: Queue[tuple[int, int, list[Packets] | None]] = Queue(BATCH)
        epoch_ns, running, held = time.time_ns() - time.monotonic_ns(), len(self.feeds), list[Frame]()

        def pump(index: int) -> None:
            for batch in self._surviving(self.feeds[index], stop):
                inbox.put((index, epoch_ns + time.monotonic_ns(), batch))

        for index in range(running):
            Thread(target=pump, args=[index], daemon=True).start()
        while running:
            due_ns = epoch_ns + time.monotonic_ns()
            with suppress(Empty):
                index, due_ns, batch = inbox.get(timeout=POLL_S)
                running -= batch is None
                held += self.feeds[index].frames(batch and self._clocks[index].converted(batch, due_ns))
            held.sort(key=itemgetter(0))
            count = sum(own[0] < due_ns - HELD_S * SECOND or not running for own in held)
            yield held[:count]
            del held[:count]


class _ArrivalClock:
    """From a source's clock to this machine's. Delays only add, so the least recent difference is the true one."""

    def __init__(self) -> None:
        self.offset_ns = 0
        self._latest_ns = 0
        self._recent: deque[tuple[int, int]] = deque()

    def converted(self, groups: list[Packets], now_ns: int) -> list[Packets]:
        latest_ns = max(int(group.fields["time_ns"][-1]) for group in groups)
        if latest_ns == self._latest_ns:  # More of one scan, which must keep one time.
            return self._shifted(groups)
        restarted = latest_ns < self._latest_ns - SECOND
        while self._recent and (restarted or self._recent[0][0] < now_ns - CLOCK_MEMORY_S * SECOND):
            self._recent.popleft()
        self._recent.append((now_ns, now_ns - latest_ns))
        self.offset_ns, self._latest_ns = min(offset for _, offset in self._recent), latest_ns
        return self._shifted(groups)

    def _shifted(self, groups: list[Packets]) -> list[Packets]:
        return list(map(Shift.constant(self.offset_ns), groups))


def _ended(batches: Iterator[list[Packets]]) -> Iterator[list[Packets] | None]:
    yield from batches
    yield None
