"""Follows a device along the surveyed routes, and tells when it is on none.

The filter steps when the fading pattern has changed, and not when time has passed. So it works at any speed, and a
device at rest piles up no evidence.
"""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from driftloc.arrays import Floats
from driftloc.captures.stream import Stream
from driftloc.model.model import Fix, Model
from driftloc.model.routes import Routes, fading_patterns, frame_rssi
from driftloc.model.state import State
from driftloc.stats.kriging import distances
from driftloc.steps.bursts import Heard

FARTHEST_M, FAR_SHARE = 0.15, 0.05  # Between two patterns, for a device that is quick or loses frames.
TOGETHER_M = 0.05  # Steps this near are one answer.
REMEMBERED = 16
SURE, UNLIKELY = 0.95, 0.1
ALLOWED = 4.0  # A cell that is this many times less likely than an average one still is.
BACKLOG = 400  # The most new patterns that one call follows. It bounds the time for a long take.


@dataclass(frozen=True)
class OnRoute:
    """The likeliest place on any route, in metres, and the chance of being within `radius` of it."""

    floor: str
    position: Floats
    radius: float
    chance: float


class Retracer:
    """resting: set while the device is known not to move."""

    def __init__(self, routes: Routes) -> None:
        self._routes, self._params, self._links = routes, routes.params, list(routes.links)
        steps = np.arange(round(FARTHEST_M / routes.spacing) + 1) * routes.spacing
        # A stay ends a stride from its middle, and so is two long.
        usual = np.exp(-0.5 * (steps / (self._params.stride * self._params.tolerance) - 2) ** 2)
        self._advance = (1 - FAR_SHARE) * usual / usual.sum() + FAR_SHARE / len(steps)
        self._on, self.resting = self._params.share, False
        self._along: Floats | None = None  # Given that it is on a route: [forwards and backwards, steps].
        self._unrelated = np.array([2 * np.nanvar(own.patterns, axis=0).mean() for own in routes.links.values()])
        self._alone: dict[str, Floats] = {}
        width = max(own.projection.shape[1] for own in routes.links.values()) + 1
        self._sums, self._counts = np.zeros((len(self._links), width)), np.zeros((len(self._links), 1))
        self._earlier: deque[Floats] = deque(maxlen=REMEMBERED)

    @classmethod
    def of(cls, model: Model) -> Retracer | None:
        return cls(model.routes) if model.routes else None

    def follow(self, streams: Mapping[str, Stream], offsets_db: Mapping[str, float]) -> OnRoute | None:
        """After more frames of each link, on one clock. None until one of the routes' links has been heard."""
        stays = []
        for sums, counts in zip(*self._ticks(streams, offsets_db), strict=True):
            if _change(_mean(sums, counts), _mean(self._sums, self._counts)) > self._params.stride**2:
                stays.append(_mean(self._sums, self._counts))
                self._sums, self._counts = 0 * sums, 0 * counts
            self._sums, self._counts = self._sums + sums, self._counts + counts
        for stay in stays[-BACKLOG:]:
            self._on, self._along, self._alone = self._after(stay)
            if self._is_new(stay):
                self._earlier.append(stay)
        return self._likeliest(*self._after(_mean(self._sums, self._counts))[:2]) if self._counts.any() else None

    def _ticks(self, streams: Mapping[str, Stream], offsets_db: Mapping[str, float]) -> tuple[Floats, Floats]:
        """Sums of each link's pattern and dBm [ticks, links, D + 1], and numbers of frames [ticks, links, 1]."""
        heard = {link: streams[link] for link in self._links if link in streams}
        end = max((int(own.times.max()) for own in heard.values()), default=0)
        ticks = {link: -((end - own.times) // int(self._params.tick * 1e9)) for link, own in heard.items()}
        every = np.unique(np.concatenate([np.zeros(0, int), *ticks.values()]))
        sums, counts = np.zeros((len(every), *self._sums.shape)), np.zeros((len(every), *self._counts.shape))
        for link, stream in heard.items():
            at, index = np.searchsorted(every, ticks[link]), self._links.index(link)
            patterns = fading_patterns(stream) @ self._routes.links[link].projection
            np.add.at(sums[:, index, : patterns.shape[1]], at, patterns)
            np.add.at(sums[:, index, -1], at, frame_rssi(stream) - offsets_db.get(link, 0.0))
            np.add.at(counts[:, index, 0], at, 1)
        return sums, counts

    def _after(self, stay: Floats) -> tuple[float, Floats, dict[str, Floats]]:
        """The chance of being on a route, where, and where by each link alone, after a mean pattern [links, D + 1]."""
        routes, params = self._routes, self._params
        heard = {link: own for link, own in zip(self._links, stay, strict=True) if np.isfinite(own[0])}
        nearby = routes.nearby({link: own[-1] for link, own in heard.items() if np.isfinite(own[-1])})
        on, along = self._on, np.tile(nearby / 2, (2, 1))
        if self._along is not None:
            stayed, joined = on * (1 - params.switch), (1 - on) * params.switch
            on = stayed + joined
            along = (stayed * self._advanced(self._along) + (joined + params.switch * stayed) * along) / on
        alone, by_chance = dict[str, Floats](), 1.0
        for link, own in heard.items():
            fits = routes.links[link].odds(own[: routes.links[link].projection.shape[1]], nearby, params)
            along, alone[link] = along * fits, nearby * fits
            # Off the routes too a pattern is like the one before, and so matches the same steps by chance.
            by_chance *= 1 + params.persistence * (float(self._alone.get(link, nearby) @ fits) - 1)
        say = self._is_new(stay) * (params.say if self._earlier else 1.0)
        on = on if say else self._on
        odds = on * (along.sum() / by_chance) ** say
        return float(odds / (odds + 1 - on + 1e-300)), along / along.sum(), alone

    def _is_new(self, stay: Floats) -> bool:
        """One that has been counted is no more evidence, however noise and passers-by vary it."""
        if self.resting and self._earlier:
            return False
        changes = (np.mean((stay - own)[:, :-1] ** 2, axis=1) / self._unrelated for own in self._earlier)
        known = (own[np.isfinite(own)] for own in changes)
        return all(np.median(own) > self._params.novelty for own in known if len(own))

    def _advanced(self, along: Floats) -> Floats:
        count = along.shape[1]
        forwards, backwards = along + self._params.turn * (along[::-1] - along)
        ahead, behind = (np.convolve(own, self._advance)[:count] for own in (forwards, backwards[::-1]))
        return np.array([ahead, behind[::-1]])

    def _likeliest(self, on: float, along: Floats) -> OnRoute:
        routes, steps = self._routes, along.sum(axis=0)
        reach = round(TOGETHER_M / routes.spacing)
        best = int(np.convolve(steps, np.bartlett(2 * reach + 3))[reach + 1 :][: len(steps)].argmax())
        gaps = np.linalg.norm(routes.positions - routes.positions[best], axis=1)
        steps = steps * ((gaps <= TOGETHER_M) & (routes.floor_of == routes.floor_of[best]))
        position = steps @ routes.positions / (steps.sum() + 1e-300)
        radius = TOGETHER_M / 2 + 2 * routes.params.tolerance + 2 * float(routes.doubts[best])
        return OnRoute(routes.floors[routes.floor_of[best]], position, radius, on * float(steps.sum()))


def along_route(
    fix: Fix, retracer: Retracer | None, heard: Heard, model: Model, state: State, device_db: float = 0.0
) -> Fix:
    """`fix`, or the place on a route if that is expected to err less. Until that is sure, the radius covers both."""
    if retracer is None:
        return fix
    placed = {state.read_as.get(link, link): own.stream for link, own in heard.items()}
    streams = {link: own for link, own in placed.items() if own is not None and not state.health_of(link).changed}
    found = retracer.follow(streams, {link: device_db + state.health_of(link).offset_db for link in streams})
    if found is None:
        return fix
    x, y = found.position.tolist()
    # Patterns can match by chance, so the map must at least allow the place.
    allowed = min(1.0, ALLOWED * len(fix.posterior) * fix.posterior[model.area.nearest_cell((found.floor, x, y))[0]])
    on_route = allowed * found.chance / (allowed * found.chance + 1 - found.chance + 1e-12)
    there, here = distances(np.array([[x, y], [fix.x, fix.y]]), model.area.cells) @ fix.posterior
    apart = float(np.hypot(x - fix.x, y - fix.y))
    floor, room = found.floor or None, model.area.room_at((found.floor, x, y))
    if on_route >= SURE:
        chance = None if room is None else float(on_route)
        return Fix(x, y, floor, found.radius, fix.ap, True, fix.posterior, fix.fusion, room, chance, on_route=True)
    if (
        on_route < UNLIKELY
        or (floor, room) != (fix.floor, fix.room)
        or on_route * apart <= (1 - on_route) * (there - here)
    ):
        return fix
    return replace(fix, x=x, y=y, radius_90=fix.radius_90 + apart, on_route=bool(on_route > 0.5))


def _mean(sums: Floats, counts: Floats) -> Floats:
    return sums / np.where(counts > 0, counts, np.nan)


def _change(first: Floats, second: Floats) -> float:
    """Between patterns [links, D + 1], in squared tolerances. It is 0 if they share no link."""
    squares = (first[:, :-1] - second[:, :-1]) ** 2
    squares = squares[np.isfinite(squares)]
    return float(squares.mean()) if len(squares) else 0.0
