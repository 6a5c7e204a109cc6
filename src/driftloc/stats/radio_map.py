"""Radio maps: what a link's bursts are expected to look like in each cell.

All links are fitted at once, so that each learns from the others which features matter.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from driftloc.arrays import Floats, Ints
from driftloc.options import option
from driftloc.schema import stored
from driftloc.stats.kriging import Kernel, KrigingParams, distances, fit_kernel, krige


@dataclass(frozen=True)
class RadioMapParams(KrigingParams):
    directions: int = option(8, "Linear combinations of the features that are mapped.", ge=1)
    neighbours: int = option(4, "Points that a direction must be smooth across.", ge=1)
    burst_penalty: float = option(4.0, "How much more the scatter of bursts counts than that of points.", ge=0)
    ridge: float = option(0.01, "The least regularisation of the directions. A survey of few bursts gets more.", ge=0)
    selection_discount: float = option(
        0.5, "Of the field's variance: directions picked for looking smooth at the points are less so elsewhere.", gt=0
    )
    degrees: float = option(15.0, "Of freedom of the Student t. Few make the map tolerant of outliers.", gt=0)


@dataclass(frozen=True)
class RssiMapParams(KrigingParams):
    degrees: float = option(4.0, "Of freedom of the Student t. Few make the map tolerant of outliers.", gt=0)
    step_db: float = option(1.0, "The step in which radios report RSSI.", gt=0)


@stored("centre", "projection", "mean", "variance", "degrees")
@dataclass(frozen=True)
class RadioMap:
    """A Student t distribution of projected features in each cell that the link's reference supports.

    centre [width], projection [width, D]: take features to the D directions that vary smoothly in space.
    mean, variance: of a burst along those directions [cells, D].
    degrees: of freedom. Few make the map tolerant of outliers.
    """

    centre: Floats
    projection: Floats
    mean: Floats
    variance: Floats
    degrees: float

    def log_likelihood(self, features: Floats) -> Floats:
        """Of bursts [B, width] in each cell [B, cells], up to a constant per burst.

        A direction that depends on a NaN is left out, so a burst with no known feature gives zeros.
        """
        missing, centred = ~np.isfinite(features), features - self.centre
        centred[missing] = 0
        known = (missing @ np.abs(self.projection) == 0).astype(np.float64)
        values, (quadratic, normaliser) = centred @ self.projection * known, self._coefficients
        distance = np.concatenate([values**2, values, known], axis=1) @ quadratic
        exponent = (self.degrees + known.sum(axis=1, keepdims=True)) / 2
        return known @ normaliser - exponent * np.log1p(np.maximum(distance, 0))

    @cached_property
    def _coefficients(self) -> tuple[Floats, Floats]:
        """Of the squared distance over `degrees` [3 D, cells], and of the log density at the mean [D, cells]."""
        precision, mean = 1 / self.variance.T.astype(np.float64), self.mean.T
        return np.vstack([precision, -2 * mean * precision, mean**2 * precision]) / self.degrees, np.log(precision) / 2


@dataclass(frozen=True)
class MapData:
    """One link's reference bursts: features [B, width] at positions [B, 3], and the cells [C, 3] to map.

    The third coordinate sets floors apart, as `Area.apart` does. trust: in each position [B], from 0 to 1.
    """

    features: Floats
    positions: Floats
    cells: Floats
    trust: Floats


@dataclass(frozen=True)
class _Points:
    """Per distinct position [n, 3], the mean [n, width] about `centre`; and the bursts' covariance about those."""

    positions: Floats
    centre: Floats
    means: Floats
    within: Floats
    bursts: int
    trust: Floats

    def level(self, at: Floats) -> Floats:
        """The mean [m, width] of the floor that each of the positions `at` [m, 3] is on. 0 where it has no point."""
        floors, floor = np.unique(at[:, 2], return_inverse=True)
        same = np.abs(floors[:, None] - self.positions[:, 2]) < 1
        return (same @ self.means / np.maximum(same.sum(axis=1, keepdims=True), 1))[floor]

    @cached_property
    def field(self) -> Floats:
        """The means [n, width] about their floor's level."""
        return self.means - self.level(self.positions)

    def kriged(self, projection: Floats, cells: Floats, kernel: Kernel) -> tuple[Floats, Floats]:
        """The mean and variance [C, D] of a burst along the directions of `projection` [width, D].

        The variance is the same in every cell. Kriging's own is largest where points are held out, so in validation
        it would point to the truth even with no signal at all.
        """
        mean, variance = krige(self.positions, self.field @ projection, cells, kernel, self.trust)
        variance = np.tile(variance.mean(axis=0), (len(cells), 1))
        return mean + self.level(cells) @ projection, variance + np.diag(projection.T @ self.within @ projection)


def fit_radio_maps(links: Mapping[str, MapData], params: RadioMapParams) -> dict[str, RadioMap]:
    """Maps of finite features. Links whose features have the same width share their directions and length scales."""
    maps = {}
    for width in {data.features.shape[1] for data in links.values()}:
        group = {name: _summarise(data, params) for name, data in links.items() if data.features.shape[1] == width}
        projection = _smooth_directions(list(group.values()), params)
        kernel = fit_kernel(
            [p.positions for p in group.values()], [p.field @ projection for p in group.values()], params
        )
        kernel = replace(kernel, ratio=kernel.ratio * params.selection_discount)
        for name, points in group.items():
            mean, variance = points.kriged(projection, links[name].cells, kernel)
            maps[name] = RadioMap(points.centre, projection, mean, variance, params.degrees)
    return {name: maps[name] for name in links}


def fit_rssi_maps(links: Mapping[str, MapData], params: RssiMapParams) -> dict[str, RadioMap]:
    """Maps of RSSI in dBm, a column per antenna. NaN marks an unknown value; a column without any is ignored."""
    columns = {}
    for name, data in links.items():
        for column, rssi in enumerate(data.features.T):
            if (known := np.isfinite(rssi)).any():
                columns[name, column] = _summarise(
                    MapData(rssi[known, None], data.positions[known], data.cells, data.trust[known]), params
                )
    if columns:
        kernel = fit_kernel([p.positions for p in columns.values()], [p.field for p in columns.values()], params)
    maps = {}
    for name, data in links.items():
        centre = np.zeros(data.features.shape[1])
        heard = [column for column in range(len(centre)) if (name, column) in columns]
        mean, variance = np.empty((2, len(data.cells), len(heard)))
        for index, column in enumerate(heard):
            points = columns[name, column]
            centre[column] = points.centre[0]
            mean[:, [index]], variance[:, [index]] = points.kriged(np.eye(1), data.cells, kernel)
            variance[:, index] += params.step_db**2 / 12
        maps[name] = RadioMap(centre, np.eye(len(centre))[:, heard], mean, variance, params.degrees)
    return maps


def _summarise(data: MapData, params: KrigingParams) -> _Points:
    point = _group_positions(data.positions, params.most_points)
    counts = np.bincount(point)
    rows, trust = np.column_stack([data.positions, data.features]) * data.trust[:, None], np.bincount(point, data.trust)
    averages = np.add.reduceat(rows[np.argsort(point)], np.cumsum(counts) - counts) / trust[:, None]
    positions, means = averages[:, :3], averages[:, 3:]
    residual = (data.features - means[point]) / np.sqrt(counts[point, None] * len(counts))
    centre = means.mean(axis=0)
    return _Points(positions, centre, means - centre, residual.T @ residual, len(residual), trust / counts)


def _group_positions(positions: Floats, most: int) -> Ints:
    """A group for each of positions [B, 3]: its square in the finest grid that leaves at most `most`."""
    places = positions @ np.array([1, 1j, 1])  # Complex numbers sort far faster than rows do.
    side = 1e-3
    while len((groups := np.unique_inverse(np.round(places / side))).values) > most:
        side *= 1.4
    return groups.inverse_indices


def _smooth_directions(links: list[_Points], params: RadioMapParams) -> Floats:
    """The projection [width, D] that best separates what a point shares with its neighbours from what it does not."""
    from scipy.linalg import eigh  # A device lacks SciPy, and fits nothing.

    means = np.concatenate([link.means for link in links])
    around = np.concatenate([_neighbour_weights(link.positions, params.neighbours) @ link.means for link in links])
    within = sum(link.within * len(link.means) for link in links)
    rough = (means - around).T @ (means - around) + params.burst_penalty * within
    # With few bursts for this many features, some direction would look smooth by chance.
    ridge = params.ridge + (means.shape[1] / sum(link.bursts for link in links)) ** 2
    rough += np.diag(ridge * np.diag(means.T @ means + within) + 1e-6)
    _, directions = eigh(around.T @ around / len(means), rough / len(means))
    return directions[:, ::-1][:, : params.directions].copy()


def _neighbour_weights(positions: Floats, count: int) -> Floats:
    """Row-stochastic weights [n, n] that average each point's few nearest neighbours, without the point itself."""
    if len(positions) == 1:
        return np.ones((1, 1))
    distance = distances(positions, positions)
    np.fill_diagonal(distance, np.inf)
    radius = np.sort(distance, axis=1)[:, min(count, len(positions) - 1) - 1, None]
    weights = np.exp(-0.5 * (distance / radius) ** 2)
    return weights / weights.sum(axis=1, keepdims=True)
