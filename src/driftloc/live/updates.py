"""From a source of packets to a position for each window."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from threading import Event
from typing import Any

import numpy as np

from driftloc.arrays import Floats
from driftloc.captures.scans import ScanFormat
from driftloc.live.scan_windows import ScanWindower
from driftloc.live.sources import Source
from driftloc.live.tracker import Tracker
from driftloc.live.watch import DriftWatch
from driftloc.live.windowing import Reason, Window, Windower
from driftloc.model.model import Model
from driftloc.model.params import TrackerParams

NO_POSITION = dict.fromkeys(("x", "y", "floor", "radius_90", "fix_x", "fix_y", "ap"))


@dataclass(frozen=True)
class Update:
    """line: what `driftloc track` prints. belief: the probability of each cell, or None without a position."""

    line: dict[str, Any]
    belief: Floats | None


class LiveTrack:
    """window: frames of each link for a position. rate: a link's frames a second, if its clock is not to be used."""

    def __init__(
        self,
        model: Model,
        source: Source,
        watch: DriftWatch,
        window: int,
        rate: float | None,
        motion: TrackerParams,
        rssi: float | None = None,
    ) -> None:
        self._model, self._source, self._watch, self._rate, self._rssi = model, source, watch, rate, rssi
        self._windower: Windower | ScanWindower = Windower(model.layouts, window)
        self._tracker = Tracker(model.area, motion)
        self._last_ns: int | None = None
        self._untracked_s = 0.0

    @property
    def received(self) -> int:
        """CSI packets so far."""
        return self._windower.received

    @property
    def dropped(self) -> Counter[str]:
        """Records, datagrams and frames that informed no position, by reason."""
        return self._source.dropped + self._windower.dropped

    def updates(self, stop: Event) -> Iterator[Update]:
        """Until the source ends or `stop` is set. A live source gives one even while nothing comes."""
        packet_at = line_at = time.monotonic()
        windower, live = self._windower, not self._source.recorded
        for groups in self._source.batches(stop):
            if groups and not windower.received and isinstance(groups[0].format, ScanFormat):
                windower = self._windower = ScanWindower()
            for window in windower.feed(groups):
                yield self._answer(window)
                line_at = time.monotonic()
                if not live and stop.is_set():
                    return
            now = time.monotonic()
            if groups or not live:
                packet_at = now
            elif now - packet_at > windower.gap_s:
                windower.forget()
                yield self._unknown("no_packets", Window([], None))
                packet_at = line_at = time.monotonic()
            elif windower.is_due(now - packet_at, now - line_at):
                yield self._answer(windower.close())
                line_at = time.monotonic()
        yield from map(self._answer, windower.finish())

    def _answer(self, window: Window) -> Update:
        if window.reason:
            return self._unknown(window.reason, window)
        model = self._model
        self._untracked_s += self._duration(window)
        heard = model.observe([*window.streams, *window.strangers], self._rssi)
        if not heard:
            return self._unknown("unknown_ap", window)
        fix = model.fix(heard, self._watch.state)
        self._watch.add(heard, fix.familiar)
        if not fix.familiar:
            return self._unknown("unfamiliar_place", window)
        belief, self._untracked_s = self._tracker.update(fix.posterior, self._untracked_s), 0.0
        (found,) = model.summarise(belief[None, None], np.arange(len(belief)), [fix.fusion], {})
        (x, y), floor = found.positions[0], model.area.floors[found.floors[0]] or None
        metres = {"x": x, "y": y, "radius_90": found.radii[0], "fix_x": fix.x, "fix_y": fix.y}
        answer = {name: round(float(value), 4) for name, value in metres.items()} | {"floor": floor, "ap": fix.ap}
        return Update({"known": True, "reason": None, **NO_POSITION, **answer, **self._status(window)}, belief)

    def _duration(self, window: Window) -> float:
        """Seconds since the previous window. With a `rate`, the clock is believed only when it shows a gap."""
        before, self._last_ns = self._last_ns, window.time_ns
        clocked = 0.0 if before is None or window.time_ns is None else abs(window.time_ns - before) / 1e9
        if self._rate is None:
            return max(clocked, window.seconds)
        counted = max(map(len, window.streams)) / self._rate
        return clocked if clocked > counted + self._windower.gap_s else counted

    def _unknown(self, reason: Reason, window: Window) -> Update:
        return Update({"known": False, "reason": reason, **NO_POSITION, **self._status(window)}, None)

    def _status(self, window: Window) -> dict[str, Any]:
        return {
            "time": None if window.time_ns is None else round(window.time_ns / 1e9, 3),
            "packets": sum(map(len, window.streams)),
            "dropped": self.dropped.total(),
            "drift": round(self._watch.state.drift, 3),
            "alarm": self._watch.state.alarm,
            "simulated": self._model.simulated,
        }
