"""Where each device is now and how each link is doing, for the page and for MQTT."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from driftloc.live.updates import LiveTrack, Update
from driftloc.live.watch import DriftWatch
from driftloc.model.model import Model
from driftloc.upkeep.status import status

Presence = Literal["home", "unknown", "stale", "away"]
LINK_STATES = ("ok", "offset", "changed", "gone", "new", "silent")
FRESH_S, FRESH_SCAN_S = 10.0, 45.0
SILENT_S = 30.0
STATUS_S = 5.0


@dataclass(frozen=True)
class Whereabouts:
    """latest: the newest update. placed: the newest with a position. The times are this machine's, in seconds."""

    heard_at: float
    latest: Update | None = None
    placed: Update | None = None
    placed_at: float = -float("inf")


class Overview:
    """One thread gives it updates, and others read it. Each device's record is replaced whole."""

    def __init__(
        self,
        model: Model,
        track: LiveTrack,
        watch: DriftWatch,
        away_s: float,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.model, self.track, self._watch, self._away_s, self.clock = model, track, watch, away_s, clock
        self._fresh_s = min(away_s / 2, FRESH_S if model.csi_links or model.receivers else FRESH_SCAN_S)
        self.devices = dict.fromkeys(track.names, Whereabouts(clock()))
        self._heard: set[str | None] = set()
        self._status: tuple[float, dict[str, Any]] = -float("inf"), {}

    def add(self, update: Update) -> None:
        name, now = update.line["device"], self.clock()
        own = replace(self.devices[name], latest=update)
        if update.line["reason"] != "no_packets":
            self._heard.add(name)
            own = replace(own, heard_at=now)
        self.devices[name] = replace(own, placed=update, placed_at=now) if update.line["known"] else own

    def presence(self, name: str | None) -> Presence:
        """home: placed just now. unknown: heard but not placed, or not yet heard. stale: silent. away: for long."""
        own, now = self.devices[name], self.clock()
        if now - own.placed_at <= self._fresh_s:
            return "home"
        if now - own.heard_at > self._away_s:
            return "away"
        # The few frames that trail a last position are no sign of a device that cannot be placed.
        unplaced = now - own.heard_at <= self._fresh_s < own.heard_at - own.placed_at
        return "unknown" if unplaced or name not in self._heard else "stale"

    def health(self) -> dict[str, Any]:
        """alarm and drift; links: the state of each receiver or link with CSI; scanned: how many others have each."""
        state = self._watch.state
        if self.clock() - self._status[0] > STATUS_S:  # A mall has thousands of links.
            self._status = self.clock(), status(self.model, state)["links"]
        words = {name: own["status"] for name, own in self._status[1].items()}
        names = sorted({*self.model.receivers, *(link.name for link in self.model.csi_links.values())})
        links = {name: words.pop(name, "ok") for name in names}
        # While a device is away no receiver hears it, and that is no fault of theirs.
        heard = self.track.receivers_heard_at.copy()
        links |= {name: "silent" for name, at in heard.items() if max(heard.values()) - at > SILENT_S}
        return {
            "alarm": state.alarm,
            "drift": round(state.drift, 2),
            "links": links,
            "scanned": dict(Counter(words.values())),
        }
