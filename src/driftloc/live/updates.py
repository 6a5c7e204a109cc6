"""From a source of packets to a position for each window."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from threading import Event
from typing import Any

from driftloc.arrays import Floats
from driftloc.live.sources import Source
from driftloc.live.tracker import Tracker
from driftloc.live.watch import DriftWatch
from driftloc.live.windowing import GAP_S, Reason, Window, Windower
from driftloc.model.model import Model
from driftloc.model.params import TrackerParams
from driftloc.stats.posterior import geometric_median

NO_POSITION = dict.fromkeys(("x", "y", "radius_90", "fix_x", "fix_y", "ap"))


@dataclass(frozen=True)
class Update:
    """line: what `driftloc track` prints. belief: the probability of each cell, or None without a position."""

    line: dict[str, Any]
    belief: Floats | None


class LiveTrack:
    """window: frames of one link for each position. rate: the frames a second that a link usually gives."""

    def __init__(
        self,
        model: Model,
        source: Source,
        watch: DriftWatch,
        window: int,
        rate: float,
        motion: TrackerParams,
        rssi: float | None = None,
    ) -> None:
        self._model, self._source, self._watch, self._rate, self._rssi = model, source, watch, rate, rssi
        self._windower = Windower(model.layouts, window)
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
        """Until the source ends or `stop` is set. A live source gives one at least every GAP_S or so."""
        quiet_since, received = time.monotonic(), 0
        for groups in self._source.batches(stop):
            for window in self._windower.feed(groups):
                yield self._answer(window)
                quiet_since, received = time.monotonic(), self.received
                if self._source.recorded and stop.is_set():
                    return
            if self.received > received:
                quiet_since, received = time.monotonic(), self.received
            elif not self._source.recorded and time.monotonic() - quiet_since > GAP_S:
                yield self._unknown("no_packets", Window([], None))
                quiet_since = time.monotonic()
        yield from map(self._answer, self._windower.finish())

    def _answer(self, window: Window) -> Update:
        if window.reason:
            return self._unknown(window.reason, window)
        model = self._model
        self._untracked_s += self._duration(window)
        heard = model.observe(window.streams, self._rssi)
        fix = model.fix(heard, self._watch.state)
        self._watch.add(heard)
        if not fix.familiar:
            return self._unknown("unfamiliar_place", window)
        belief, self._untracked_s = self._tracker.update(fix.posterior, self._untracked_s), 0.0
        area = model.area
        position = geometric_median(belief, area.cells, model.params.fusion.median_steps)
        radius = fix.fusion.radius(belief, area.cells, position, area.spacing)
        metres = {"x": position[0], "y": position[1], "radius_90": radius, "fix_x": fix.x, "fix_y": fix.y}
        answer = {name: round(float(value), 4) for name, value in metres.items()}
        return Update({"known": True, "reason": None, **answer, "ap": fix.ap, **self._status(window)}, belief)

    def _duration(self, window: Window) -> float:
        """Seconds since the previous window.

        Counting frames gives the same track from a recording as from the air, whatever the jitter. The clock is
        believed only when it shows much more time than that: a gap, or a slow link.
        """
        counted = max(map(len, window.streams)) / self._rate
        before, self._last_ns = self._last_ns, window.time_ns
        clocked = 0.0 if before is None or window.time_ns is None else abs(window.time_ns - before) / 1e9
        return clocked if clocked > counted + GAP_S else counted

    def _unknown(self, reason: Reason, window: Window) -> Update:
        return Update({"known": False, "reason": reason, **NO_POSITION, **self._status(window)}, None)

    def _status(self, window: Window) -> dict[str, Any]:
        return {
            "time": None if window.time_ns is None else round(window.time_ns / 1e9, 3),
            "packets": sum(map(len, window.streams)),
            "dropped": self.dropped.total(),
            "drift": round(self._watch.score, 3),
            "alarm": self._watch.score >= 1,
            "simulated": self._model.simulated,
        }
