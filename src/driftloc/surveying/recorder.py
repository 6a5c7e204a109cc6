"""Listens to every source all the time, and saves what comes while a take lasts."""

import shutil
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, RLock, Thread
from typing import Any

from driftloc.captures.packets import Packets
from driftloc.captures.reader import read_capture
from driftloc.captures.scans import TABLE_HEADER, ScanFormat, table_rows
from driftloc.errors import DriftlocError
from driftloc.live.feeds import Feed
from driftloc.surveying.folder import SurveyFolder

RECENT_S, RECENT_SCAN_S = 3.0, 15.0
LONGEST_WALK_S = 1800.0


@dataclass
class Take:
    """cells: its row's. ends_at and the times of waypoints: this machine's seconds. A point has no waypoints.

    files: by source, with the packets so far and when the last came.
    """

    cells: dict[str, Any]
    started_at: float
    ends_at: float
    waypoints: list[tuple[float, float, float]]
    files: dict[int, tuple[Path, int, float]] = field(default_factory=dict)


class Recorder:
    """notice: what became of the latest take, if it was not saved whole."""

    def __init__(self, feeds: Sequence[Feed], folder: SurveyFolder, stop: Event, warn: Callable[[str], None]) -> None:
        self.lock, self.notice = RLock(), ""
        self.take: Take | None = None
        self._feeds, self._folder, self._warn = feeds, folder, warn
        self._recent = [deque[tuple[float, int, int]]() for _ in feeds]
        self._scans = [False] * len(feeds)
        self._scratch = folder.folder / ".recording"
        for index in range(len(feeds)):
            Thread(target=self._listen, args=[index, stop], daemon=True).start()

    def start(self, cells: dict[str, Any], seconds: float | None, first: tuple[float, float] | None = None) -> None:
        """A point or a room ends after `seconds`. A walk starts at its `first` waypoint, and is finished by hand."""
        if self.take:
            raise DriftlocError("A take is being recorded. Finish or cancel it first.")
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._scratch.mkdir()
        now, self.notice = time.monotonic(), ""
        self.take = Take(cells, now, now + (seconds or LONGEST_WALK_S), [(now, *first)] if first else [])

    def finish(self) -> None:
        take, self.take = self.take, None
        if take is None:
            return
        if not take.files or len(take.waypoints) == 1:
            self.notice = "Not saved: " + ("a walk needs two waypoints." if take.files else "no packets came.")
            return
        files = [(self._feeds[index].receiver, take.files[index][0]) for index in sorted(take.files)]
        try:
            ahead_s = self._ahead_s(*take.files[min(take.files)]) if take.waypoints else 0.0
            self._folder.add_take(files, take.cells, [(round(at + ahead_s, 3), x, y) for at, x, y in take.waypoints])
        except (DriftlocError, OSError) as error:
            self.notice = f"Not saved: {error}"
            return
        if silent := [_name(feed) for index, feed in enumerate(self._feeds) if index not in take.files]:
            self.notice = f"Saved, but nothing came from {', '.join(silent)}."

    def sources(self) -> list[dict[str, Any]]:
        """Each one's name, packets a second and any trouble."""
        found = []
        for feed, recent, scans in zip(self._feeds, self._recent, self._scans, strict=True):
            span_s = RECENT_SCAN_S if scans else RECENT_S
            while recent and recent[0][0] < time.monotonic() - span_s:
                recent.popleft()
            packets, trouble = sum(own[1] for own in recent), feed.source.trouble
            if not packets and not trouble:
                dropping = recent and recent[-1][2] > recent[0][2]
                trouble = f"sends only: {feed.source.dropped.most_common(1)[0][0]}." if dropping else "sends nothing."
            rate = max(own[1] for own in recent) if scans and recent else packets / span_s
            found.append({"name": _name(feed), "rate": round(rate), "scans": scans, "trouble": trouble})
        return found

    @staticmethod
    def _ahead_s(file: Path, packets: int, last_at: float) -> float:
        """Of the file's clock, as it will be read, over this machine's."""
        last = max(read_capture(file).groups, key=lambda group: group.fields["record"][-1])
        return float(last.fields["time_ns"][-1]) / 1e9 - last_at

    def _listen(self, index: int, stop: Event) -> None:
        feed = self._feeds[index]
        try:
            for groups in feed.batches(stop, self._warn):
                with self.lock:
                    self._note(index, groups)
            feed.source.trouble = "has ended. Start the survey again to use it."
        except DriftlocError as error:
            feed.source.trouble = f"has failed: {error}"
            self._warn(str(error))
        while not stop.wait(0.1):
            with self.lock:
                self._note(index, [])

    def _note(self, index: int, groups: list[Packets]) -> None:
        source, now, count = self._feeds[index].source, time.monotonic(), sum(map(len, groups))
        self._recent[index].append((now, count, source.dropped.total()))
        if self._recent[index][0][0] < now - RECENT_SCAN_S:
            self._recent[index].popleft()
        self._scans[index] |= bool(groups) and isinstance(groups[0].format, ScanFormat)
        if self.take and groups:
            suffix, opening, records = source.decoder.latest()
            if self._scans[index]:
                suffix, opening, records = ".csv", TABLE_HEADER, b"".join(map(table_rows, groups))
            file, before, _ = self.take.files.get(index, (self._scratch / f"{index}{suffix}", 0, now))
            try:
                with file.open("ab") as saved:
                    saved.write(records if before else opening + records)
            except OSError as error:
                self.take, self.notice = None, f"Not saved: {error}. Check the free space."
                return
            self.take.files[index] = file, before + count, now
        if self.take and now >= self.take.ends_at:
            self.finish()


def _name(feed: Feed) -> str:
    return feed.receiver or feed.source.description
