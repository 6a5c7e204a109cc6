"""Follows one moving device from window to window: over the map, along the routes, and from room to room."""

from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from driftloc.arrays import Floats
from driftloc.live.tracker import Tracker
from driftloc.live.windowing import Window
from driftloc.model.model import Fix, Model
from driftloc.model.params import TrackerParams
from driftloc.model.retracing import Retracer, along_route
from driftloc.model.state import State
from driftloc.physics.multipath import shows_motion
from driftloc.steps.bursts import Heard, with_csi
from driftloc.surveys.area import Area
from driftloc.upkeep.devices import DeviceOffset

SAME_FADING_DB = 1.5
SETTLING_S = 5.0


@dataclass(frozen=True)
class Followed:
    """heard: the window's features, less the device's offset. single: its fix alone.

    tracked: with all that came before, or None if the window is unfamiliar. on_map: the same without the routes.
    """

    heard: Heard
    single: Fix
    on_map: Fix | None
    tracked: Fix | None


def is_moving(model: Model, heard: Heard) -> bool:
    """Whether every link with CSI shows motion. Somebody who passes disturbs only some."""
    csi, spread_db = with_csi(heard).values(), model.params.fusion.motion_db
    return bool(csi) and all(shows_motion(own.blocks["variation"], spread_db) for own in csi)


def located(model: Model, heard: Heard, state: State, device: str | None = None) -> Fix:
    """One take with nothing before it. One that ends on a route is answered where it ends."""
    offset = DeviceOffset(model, device)
    heard = offset.removed(heard, state)
    fix = model.fix(offset.comparable(heard), state)
    return along_route(fix, Retracer.of(model), heard, model, state, offset.decibels)


class Follower:
    """device: its address, where fixed receivers hear it. rssi: dBm for packets that carry none."""

    def __init__(
        self, model: Model, params: TrackerParams, device: str | None = None, rssi: float | None = None
    ) -> None:
        self._model, self._rssi = model, rssi
        self._tracker, self._room = Tracker(model.area, params), ShownRoom(model.area, params)
        self._retracer = Retracer.of(model)
        self.offset = DeviceOffset(model, device)
        self._untracked_s = 0.0
        self._fading: dict[str, Floats] = {}

    def follow(self, window: Window, elapsed_s: float, state: State) -> Followed | None:
        """None if the window hears no link. `elapsed_s` is the time since the previous one."""
        model = self._model
        self._untracked_s += elapsed_s
        if not (observed := model.observe([*window.streams, *window.strangers], self._rssi)):
            return None
        heard = self.offset.removed(observed, state)
        moving = self._moving(heard)
        single = model.fix(self.offset.comparable(heard), state)
        on_map = self._on_map(single, moving) if single.familiar else None
        if self._retracer:
            self._retracer.resting = moving is False
        tracked = along_route(on_map or single, self._retracer, heard, model, state, self.offset.decibels)
        return Followed(heard, single, on_map, tracked if tracked.familiar else None)

    def _moving(self, heard: Heard) -> bool | None:
        """False while the fading is as it was. None where only the fixes can tell."""
        now = {link: own.side_by_side(["amplitude", "rssi"]).mean(axis=0) for link, own in with_csi(heard).items()}
        changes = [np.nanmean((now[link] - self._fading[link]) ** 2) for link in now.keys() & self._fading.keys()]
        if (moving := is_moving(self._model, heard)) or not changes or median(changes) > SAME_FADING_DB**2:
            self._fading = now
            return moving or None
        return False

    def _on_map(self, single: Fix, moving: bool | None) -> Fix:
        model, elapsed_s, self._untracked_s = self._model, self._untracked_s, 0.0
        area, belief = model.area, self._tracker.update(single.posterior, elapsed_s, moving)
        room, chance = self._room.update(belief, elapsed_s, moving is False)
        own = belief if room is None else belief * (area.floor == area.floor[np.argmax(area.room == room)])
        found = model.summarise((own / own.sum())[None], np.arange(len(belief)), single.fusion)
        fix = replace(model.fix_of(found, single.ap, True), posterior=belief, familiar=True)
        return fix if room is None else replace(fix, room=area.rooms[room], room_probability=chance)


class ShownRoom:
    """The room changes only once another has been clearly likelier for a while, so it does not flicker at a wall."""

    def __init__(self, area: Area, params: TrackerParams) -> None:
        self._area, self._params = area, params
        self._shown: int | None = None
        self._rested_s = 0.0
        self._gain = np.zeros(len(area.rooms) + 1)

    def update(self, belief: Floats, elapsed_s: float, at_rest: bool) -> tuple[int | None, float]:
        """Its index into the area's, or None, and its probability."""
        rooms = self._area.rooms
        if not rooms:
            return None, 1.0
        self._rested_s = (self._rested_s + elapsed_s) * at_rest
        (chances,) = self._area.room_chances(belief[None], np.arange(len(belief)))
        if self._shown is None:
            self._shown = int(chances.argmax())
        self._gain = np.maximum(
            self._gain
            + elapsed_s * (chances - chances[self._shown] - self._params.room_margin[self._rested_s > SETTLING_S]),
            0,
        )
        if self._gain.max() > self._params.room_patience:
            self._shown, self._gain = int(self._gain.argmax()), 0 * self._gain
        return self._shown if self._shown < len(rooms) else None, float(chances[self._shown])
