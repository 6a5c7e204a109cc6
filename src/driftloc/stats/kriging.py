"""Gaussian-process regression over a floor, with settings shared by several links."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from driftloc.arrays import Floats, Ints
from driftloc.options import option


@dataclass(frozen=True)
class KrigingParams:
    lengths: tuple[float, ...] = option(
        (0.0625, 0.125, 0.25, 0.5, 1.0, 2.0),
        "Candidate length scales, as multiples of the usual extent of a link's points.",
        min_length=1,
    )
    ratios: tuple[float, float, int] = option(
        (0.01, 10000.0, 25), "Least, greatest and number of candidate ratios of a field's variance to a point's own."
    )
    most_points: int = option(
        300, "Per link. Kriging is cubic in them, so a denser survey has close ones merged.", ge=3
    )


@dataclass(frozen=True)
class Kernel:
    """Per column [D]: the length scale in metres, the variance ratio, and the variance of a point's own scatter."""

    length: Floats
    ratio: Floats
    scatter: Floats


def distances(first: Floats, second: Floats) -> Floats:
    """Metres [n, m] between positions [n, d] and [m, d]."""
    return np.sqrt(sum((own[:, None] - other) ** 2 for own, other in zip(first.T, second.T, strict=True)))


def near_groups(points: Floats, radius: float) -> Ints:
    """A group for each of points [n, d]. In their order, each one that has none yet takes all within `radius`."""
    from scipy.spatial import KDTree  # A device lacks SciPy, and fits nothing.

    group, tree = np.full(len(points), -1), KDTree(points)
    for index, point in enumerate(points):
        if group[index] < 0:
            near = np.array(tree.query_ball_point(point, radius))
            group[near[group[near] < 0]] = index
    return group


def nearest(points: Floats, places: Floats, count: int) -> tuple[Floats, Ints]:
    """For each of places [m, d], the metres to its `count` nearest points [n, d] and their indices, each [m, k]."""
    from scipy.spatial import KDTree

    return KDTree(points).query(places, k=list(range(1, min(count, len(points)) + 1)))


def matern(distance: Floats) -> Floats:
    """The Matérn 3/2 correlation at distances in length scales."""
    scaled = np.sqrt(3) * distance
    return (1 + scaled) * np.exp(-scaled)


def fit_kernel(points: Sequence[Floats], values: Sequence[Floats], params: KrigingParams) -> Kernel:
    """Maximises the marginal likelihood of each column of centred values [n, D] at points [n, 3], over all links."""
    lengths, ratios = np.array(params.lengths), np.geomspace(*params.ratios)
    extent = max(float(np.median([np.linalg.norm(np.ptp(own[:, :2], axis=0)) for own in points])), 1e-3)
    count = sum(len(own) for own in points)
    misfit = np.zeros((len(lengths), len(ratios), values[0].shape[1]))
    volume = np.zeros((len(lengths), len(ratios), 1))
    for own, columns in zip(points, values, strict=True):
        spectrum, basis = np.linalg.eigh(matern(distances(own, own) / (extent * lengths[:, None, None])))
        variance = 1 + ratios[:, None] * np.maximum(spectrum, 0)[:, None]
        misfit += (1 / variance) @ (basis.transpose(0, 2, 1) @ columns) ** 2
        volume += np.log(variance).sum(axis=2, keepdims=True)
    scatter = misfit / count + 1e-6
    cost = count * np.log(scatter) + volume
    length, ratio = np.unravel_index(cost.reshape(-1, cost.shape[2]).argmin(axis=0), cost.shape[:2])
    return Kernel(extent * lengths[length], ratios[ratio], scatter[length, ratio, np.arange(len(length))])


def krige(points: Floats, values: Floats, cells: Floats, kernel: Kernel, trust: Floats) -> tuple[Floats, Floats]:
    """The mean and variance [C, D] of a new point at each of cells [C, 3], given centred values [n, D].

    Each point's own scatter is divided by its `trust` [n].
    """
    root = np.sqrt(trust)[:, None]
    mean, variance = np.empty((2, len(cells), values.shape[1]))
    among, across = distances(points, points), distances(cells, points)
    for length in np.unique(kernel.length):
        columns = kernel.length == length
        ratio = kernel.ratio[columns]
        spectrum, basis = np.linalg.eigh(root * matern(among / length) * root.T)
        basis *= root
        gain = ratio / (1 + ratio * np.maximum(spectrum, 0)[:, None])
        loading = matern(across / length) @ basis
        mean[:, columns] = loading @ (gain * (basis.T @ values[:, columns]))
        variance[:, columns] = kernel.scatter[columns] * (1 + ratio * np.maximum(1 - loading**2 @ gain, 0))
    return mean, variance
