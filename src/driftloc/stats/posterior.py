"""Arithmetic on probability distributions over cells."""

import numpy as np

from driftloc.arrays import Floats

SETTLED_M = 2e-5
LEAST_NATS = -80.0  # Far lower ones underflow, which is slow.


def softmax(log_weights: Floats) -> Floats:
    weights = np.exp(np.maximum(log_weights - log_weights.max(axis=-1, keepdims=True), LEAST_NATS))
    return weights / weights.sum(axis=-1, keepdims=True)


def geometric_median(weights: Floats, cells: Floats, steps: int, boost: float = 2.0) -> Floats:
    """The position [2] of least expected distance, under weights [c] on cells [c, 2] in metres.

    Weiszfeld's iteration runs from the mean until it settles, or for `steps`. It creeps along a corridor and towards
    a heavy cell, so its stride grows by `boost` for as long as that lowers the expected distance.
    """
    homogeneous = np.ones((len(cells), 3))
    homogeneous[:, :2] = cells
    places = homogeneous[:, :2].copy().view(complex)[:, 0]  # As complex numbers, a step takes few calls.
    x, y, total = (weights @ homogeneous).tolist()
    median = best = complex(x, y) / total
    least, stride, step = np.inf, 1.0, 0j
    for _ in range(steps):
        distance = np.abs(places - median)
        if (expected := weights.dot(distance)) <= least or stride == 1:  # Weiszfeld's own step never does harm.
            x, y, total = (weights / (distance + 1e-6)).dot(homogeneous).tolist()
            best, least, step, stride = median, expected, complex(x, y) / total - median, stride * boost
        else:
            stride = max(stride / boost**2, 1.0)
        median = best + stride * step
        if abs(step) * stride <= SETTLED_M:
            break
    return np.array([best + step]).view(float)


def credible_radius(posterior: Floats, distance: Floats, mass: float = 0.9) -> float:
    """Metres that hold `mass` of a posterior [c], given each cell's `distance` [c] from the centre."""
    order = distance.argsort()
    return float(distance[order[posterior[order[:-1]].cumsum().searchsorted(mass)]])
