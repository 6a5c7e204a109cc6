"""Arithmetic on probability distributions over cells."""

import numpy as np

from driftloc.arrays import Floats


def softmax(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def geometric_median(posterior: Floats, cells: Floats, steps: int) -> Floats:
    """The positions [..., 2] of least expected distance, under posterior [..., c] over cells [c, 2] in metres.

    Weiszfeld's iteration runs for `steps`, from the mean.
    """
    x, y = np.ascontiguousarray(cells.T)
    median = posterior @ cells
    for _ in range(steps):
        pull = posterior / (np.sqrt((x - median[..., :1]) ** 2 + (y - median[..., 1:]) ** 2) + 1e-6)
        median = pull @ cells / pull.sum(axis=-1, keepdims=True)
    return median


def credible_radius(posterior: Floats, distance: Floats, mass: float = 0.9) -> Floats:
    """Metres [...] that hold `mass` of posterior [..., c], given each cell's `distance` [..., c] from the centre."""
    order = np.argsort(distance, axis=-1)
    inside = np.cumsum(np.take_along_axis(posterior, order, axis=-1), axis=-1) < mass
    return np.take_along_axis(distance, np.take_along_axis(order, inside.sum(-1, keepdims=True), -1), -1)[..., 0]
