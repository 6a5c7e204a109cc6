"""Maps that carry one set of rows onto another: correlation alignment (CORAL) and optimal transport."""

from dataclasses import dataclass

import numpy as np

from driftloc.arrays import Floats
from driftloc.schema import stored


@stored("count", "mean", "scatter")
@dataclass(frozen=True)
class Moments:
    """Of `count` rows: their mean [d] and the sum of their centred outer products [d, d]."""

    count: float
    mean: Floats
    scatter: Floats

    @classmethod
    def of(cls, rows: Floats) -> Moments:
        """The moments of `rows` [n, d], n >= 1."""
        mean = rows.mean(axis=0, dtype=float)
        centred = rows - mean
        return cls(float(len(rows)), mean, centred.T @ centred)

    @property
    def covariance(self) -> Floats:
        return self.scatter / max(self.count - 1, 1)

    def __add__(self, other: Moments) -> Moments:
        # Merging centred sums avoids the cancellation in E[xx'] - E[x]E[x]'.
        count = self.count + other.count
        step = other.mean - self.mean
        between = step[:, None] * step * (self.count * other.count / count)
        return Moments(count, self.mean + step * (other.count / count), self.scatter + other.scatter + between)

    def faded(self, keep: float) -> Moments:
        """The same rows, each counting for `keep` of what it did."""
        return Moments(self.count * keep, self.mean, self.scatter * keep)


@stored("origin", "matrix", "destination")
@dataclass(frozen=True)
class Affine:
    """rows -> (rows - origin) @ matrix + destination. No matrix means the identity."""

    origin: Floats
    matrix: Floats | None
    destination: Floats

    def __call__(self, rows: Floats) -> Floats:
        centred = rows - self.origin
        return (centred if self.matrix is None else centred @ self.matrix) + self.destination


def shrunk_power(covariance: Floats, exponent: float, shrinkage: float, ridge: float) -> Floats:
    """A matrix power of `covariance` [d, d], after moving it by `shrinkage` towards a sphere of equal trace."""
    values, vectors = np.linalg.eigh(covariance)
    values = (1 - shrinkage) * np.maximum(values, 0) + shrinkage * values.mean() + ridge
    return (vectors * values**exponent) @ vectors.T


def coral(target: Moments, source: Moments, shrinkage: float = 0.0, ridge: float = 1e-3) -> Affine:
    """X' = (X - mean_t) cov_t^(-1/2) cov_s^(1/2) + mean_s."""
    matrix = shrunk_power(target.covariance, -0.5, shrinkage, ridge) @ shrunk_power(
        source.covariance, 0.5, shrinkage, ridge
    )
    return Affine(target.mean, matrix, source.mean)


@stored("origins", "steps")
@dataclass(frozen=True)
class Transport:
    """Moves each row by the step [n, d] that the plan gave the nearest of the target's rows [n, d]."""

    origins: Floats
    steps: Floats

    def __call__(self, rows: Floats) -> Floats:
        return rows + self.steps[squared_distances(rows, self.origins).argmin(axis=1)]


def squared_distances(first: Floats, second: Floats) -> Floats:
    """[n, m], between the rows of `first` [n, d] and `second` [m, d]."""
    return np.maximum((first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1) - 2 * first @ second.T, 0)


def sinkhorn(cost: Floats, blur: float, iterations: int) -> Floats:
    """The plan [n, m] with uniform marginals that minimises cost - blur * entropy."""
    # Offsets by row or column leave the plan alone, and these keep a whole row or column from underflowing.
    cost = cost - cost.min(axis=1, keepdims=True)
    kernel = np.exp((cost.min(axis=0) - cost) / blur)
    rows, columns = np.ones(cost.shape[0]), np.ones(cost.shape[1])
    for _ in range(iterations):
        columns = 1 / (len(columns) * (rows @ kernel))
        rows = 1 / (len(rows) * (kernel @ columns))
    return rows[:, None] * kernel * columns


def transport(target: Floats, source: Floats, blur: float, iterations: int) -> Transport:
    """The barycentric map from the rows of `target` [n, d] to those of `source` [m, d]. `blur` is of the mean cost."""
    cost = squared_distances(target - target.mean(axis=0), source - source.mean(axis=0))
    plan = sinkhorn(cost, blur * float(cost.mean()) + 1e-12, iterations)
    return Transport(target, len(target) * plan @ source - target)
