"""Arithmetic on probability distributions over cells."""

import numpy as np

from driftloc.arrays import Floats

SETTLED_M = 2e-5


def softmax(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def geometric_median(posterior: Floats, cells: Floats, steps: int, boost: float = 2.0) -> Floats:
    """The positions [..., 2] of least expected distance, under posterior [..., c] over cells [c, 2] in metres.

    Weiszfeld's iteration runs from the mean until it settles, or for `steps`. It creeps along a corridor and towards
    a heavy cell, so its stride grows by `boost` for as long as that lowers the expected distance.
    """
    x, y = np.ascontiguousarray(cells.T)
    weights = posterior.reshape(-1, len(cells))
    median = weights @ cells
    best, step = median.copy(), np.zeros_like(median)
    least, stride, rows = np.full(len(median), np.inf), np.ones(len(median)), np.arange(len(median))
    for _ in range(steps):
        distance = np.sqrt((x - median[rows, :1]) ** 2 + (y - median[rows, 1:]) ** 2)
        pull = weights / (distance + 1e-6)
        expected = np.einsum("nc,nc->n", weights, distance)
        better = (expected <= least[rows]) | (stride[rows] == 1)  # Weiszfeld's own step never does harm.
        kept = rows[better]
        stride[rows] = np.where(better, stride[rows] * boost, np.maximum(stride[rows] / boost**2, 1))
        best[kept], least[kept] = median[kept], expected[better]
        step[kept] = (pull @ cells / pull.sum(axis=-1, keepdims=True))[better] - best[kept]
        median[rows] = best[rows] + stride[rows, None] * step[rows]
        moving = np.abs(step[rows]).max(axis=1) * stride[rows] > SETTLED_M
        if not moving.all():
            rows, weights = rows[moving], weights[moving]
            if not len(rows):
                break
    return (best + step).reshape(*posterior.shape[:-1], 2)


def credible_radius(posterior: Floats, distance: Floats, mass: float = 0.9) -> Floats:
    """Metres [...] that hold `mass` of posterior [..., c], given each cell's `distance` [..., c] from the centre."""
    order = np.argsort(distance, axis=-1)
    inside = np.cumsum(np.take_along_axis(posterior, order, axis=-1), axis=-1) < mass
    return np.take_along_axis(distance, np.take_along_axis(order, inside.sum(-1, keepdims=True), -1), -1)[..., 0]
