"""Follows a moving device, with a causal filter over the whole posterior.

A fix errs mostly because of the multipath at the very spot, so more fixes from one spot repeat the error. The
belief is therefore the latest fix, counted once, times a context that holds what earlier places said. A place
joins the context only as far as the fixes show that the device has left it.
"""

import numpy as np
from numpy.polynomial.chebyshev import chebinterpolate

from driftloc.arrays import Floats
from driftloc.model.params import TrackerParams
from driftloc.stats.posterior import softmax
from driftloc.surveys.area import Area

LEAST_S = 0.01
FIX_FLOOR = 1e-6  # Of a flat distribution. A fix is zero wherever the links that it heard have no map.
HOP_VARIANCE = 0.75  # Along one axis, in squared cells: six of a cell's eight neighbours lie a step along it.
MOST_HOPS = 2500.0  # Some 40 cells in every direction. It bounds the time that a long gap takes.


class Diffusion:
    """Where a walker may have got to: the heat kernel of the cells. It leaves a flat distribution flat."""

    def __init__(self, area: Area) -> None:
        self._spacing = area.spacing
        self._source, self._target = np.concatenate([area.neighbours, area.neighbours[:, ::-1]]).T.copy()
        degree = np.bincount(self._source, minlength=len(area.cells))
        self._rate = 1 / np.maximum(degree[self._source], degree[self._target])
        self._stay = 1 - np.bincount(self._source, self._rate, len(area.cells))

    def spread(self, probability: Floats, metres: float) -> Floats:
        """`probability` [C] after a random step with a standard deviation of `metres` along each axis."""
        hops = min((metres / self._spacing) ** 2 / HOP_VARIANCE, MOST_HOPS)
        # A Chebyshev series needs only about the square root of the hops that it stands for.
        degree = int(5 * np.sqrt(hops)) + 4
        series = chebinterpolate(lambda x: np.exp(hops * (x - 1)), degree)
        previous, current = probability, self._hop(probability)
        total = series[0] * previous + series[1] * current
        for coefficient in series[2:]:
            previous, current = current, 2 * self._hop(current) - previous
            total += coefficient * current
        return np.maximum(total, 0)

    def _hop(self, values: Floats) -> Floats:
        return self._stay * values + np.bincount(self._target, self._rate * values[self._source], len(values))


class Tracker:
    def __init__(self, area: Area, params: TrackerParams) -> None:
        self._params = params
        self._diffusion = Diffusion(area)
        self._flat = np.full(len(area.cells), 1 / len(area.cells))
        self._context: Floats = self._flat
        self._place: Floats | None = None  # The fix that has yet to join the context.
        self._recent_log: Floats = np.zeros(len(area.cells))
        self._waited_s = 0.0
        self._moving: bool | None = None
        self._motion: set[bool | None] = set()  # What has been known of it meanwhile.

    def update(self, posterior: Floats, elapsed_s: float, moving: bool | None = None) -> Floats:
        """The belief [C], given one more fix's posterior [C] and the seconds since the previous one.

        Every fix counts for a little time, so that a clock that stalls or steps back freezes nothing.
        Unless it is known whether the device is `moving`, the fixes must show it.
        """
        elapsed_s = max(elapsed_s, LEAST_S)
        share = 1.0 if self._place is None else min(1.0, elapsed_s / self._params.smoothing)
        self._recent_log += share * (np.log(posterior + FIX_FLOOR * self._flat) - self._recent_log)
        recent = softmax(self._recent_log)
        self._waited_s += elapsed_s
        # One that has just come to rest did so about where its latest fix on the move was.
        stopped, self._moving = moving is False and self._moving is True, moving
        self._motion.add(stopped or moving)
        if self._place is None:
            self._place, self._waited_s = recent, 0.0
        elif stopped or self._waited_s >= (self._params.new_fading if moving else self._params.new_place):
            shown = _chance_moved(self._place, recent, self._params) if None in self._motion else 0.0
            moved, resting, self._motion = 1.0 if True in self._motion else shown, self._motion == {False}, set()
            memory = self._params.rest_memory if resting else self._params.memory
            self._context = self._next_context(self._place, moved, memory)
            self._place, self._waited_s = self._place + moved * (recent - self._place), 0.0
        # On the move a fix averages over fading, and so is better than its map knows.
        return _product(self._context**self._params.moving_say if moving else self._context, recent)

    def _next_context(self, place: Floats, moved: float, memory_s: float) -> Floats:
        kept = np.exp(-self._waited_s / memory_s)
        context = self._context
        if moved > 0:
            # A walker keeps a direction for a while, so short steps must add up to as much as one long step.
            seconds = np.sqrt(self._waited_s * max(self._waited_s, self._params.new_place))
            walked = self._diffusion.spread(_product(context, place), self._params.speed * seconds)
            context = context + moved * (walked - context)
        return kept * context + (1 - kept) * self._flat


def _chance_moved(before: Floats, after: Floats, params: TrackerParams) -> float:
    return float(np.interp(1 - np.sqrt(before * after).sum(), [params.still, params.moved], [0, 1]))


def _product(first: Floats, second: Floats) -> Floats:
    joint = first * second
    return joint / joint.sum()
