"""From posteriors over cells to a floor, a position in the area and a radius."""

from dataclasses import dataclass

import numpy as np

from driftloc.arrays import Floats, Ints
from driftloc.model.params import FusionParams
from driftloc.stats.kriging import distances
from driftloc.stats.posterior import credible_radius, geometric_median
from driftloc.surveys.area import Area

TRIED_CELLS = 32


@dataclass(frozen=True)
class Estimate:
    """floors: indices into the area's [n]. positions: metres [n, 2]. cells: the nearest candidate to each [n]."""

    floors: Ints
    positions: Floats
    cells: Ints


def estimate(posteriors: Floats, cells: Ints, area: Area, params: FusionParams) -> Estimate:
    """From posteriors [n, c] over the candidate `cells`: the likeliest floor, and the least expected error."""
    floor, places = area.floor[cells], area.cells[cells]
    floors = (posteriors @ (floor[:, None] == np.arange(len(area.floors)))).argmax(axis=1)
    elsewhere = floor != floors[:, None]
    own = np.where(elsewhere, 0, posteriors)
    own /= own.sum(axis=1, keepdims=True)
    positions = geometric_median(posteriors, places, params.median_steps, params.median_boost)
    gaps = np.where(elsewhere, np.inf, distances(positions, places))
    nearest = gaps.argmin(axis=1)
    for row in np.flatnonzero(gaps.min(axis=1) > area.spacing):
        # With no evidence, the middle of a ring of corridors errs least, though nobody can be there.
        if own[row] @ np.log(own[row] * np.sum(~elsewhere[row]) + 1e-300) > params.flat:
            tried = np.argsort(gaps[row], kind="stable")[: min(TRIED_CELLS, np.sum(~elsewhere[row]))]
            nearest[row] = tried[np.argmin(distances(places[tried], places) @ own[row])]
            positions[row] = places[nearest[row]]
    return Estimate(floors, positions, cells[nearest])


def radius(posteriors: Floats, places: Floats, positions: Floats, spacing: float, scale: float) -> Floats:
    """Metres [n] about positions [n, 2], from posteriors [n, c] over places [c, 2], stretched by `scale`.

    A cell's own size is added, since a posterior on one cell is still not a point.
    """
    distance = distances(positions, places)
    scaled = scale * (credible_radius(posteriors, distance) + spacing / 2)
    # A survey of a few points can give a scale that reaches far beyond the site.
    return np.minimum(scaled, distance.max(axis=-1) + spacing)
