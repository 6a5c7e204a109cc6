"""From a posterior over cells to a floor, a position in the area and a radius."""

from typing import NamedTuple

import numpy as np

from driftloc.arrays import Floats, Ints
from driftloc.model.params import FusionParams
from driftloc.stats.kriging import distances
from driftloc.stats.posterior import credible_radius, geometric_median
from driftloc.surveys.area import Area

TRIED_CELLS = 32
NEGLIGIBLE = 1e-6  # The most probability, in all, of the cells that an answer leaves out.


class Estimate(NamedTuple):
    """floor: an index into the area's. position, radius: metres. cell: the nearest candidate."""

    floor: int
    position: Floats
    radius: float
    cell: int


def estimate(
    posterior: Floats, cells: Ints, area: Area, params: FusionParams, scale: float = 1.0, given: Floats | None = None
) -> Estimate:
    """From a posterior [c] over the candidate `cells`: the likeliest floor, and the position of least expected error.

    A `given` position stands instead. The radius is stretched by `scale`.
    """
    likely = np.flatnonzero(posterior > NEGLIGIBLE / len(posterior))
    chances, own = posterior[likely], cells[likely]
    places, floors = area.cells[own], area.floor[own]
    floor = int(np.bincount(floors, chances).argmax())
    position, here = geometric_median(chances, places, params.median_steps, params.median_boost), floors == floor
    near, gaps = own[here], np.hypot(*(places[here] - position).T)
    if gaps.min() > area.spacing / 2:
        near = cells[area.floor[cells] == floor]
        gaps = np.hypot(*(area.cells[near] - position).T)
    cell, on_floor = near[gaps.argmin()], chances[here] / chances[here].sum()
    # With no evidence, the middle of a ring of corridors errs least, though nobody can be there.
    if gaps.min() > area.spacing and on_floor @ np.log(on_floor * len(near)) > params.flat:
        tried = near[np.argsort(gaps, kind="stable")[:TRIED_CELLS]]
        cell = tried[np.argmin(distances(area.cells[tried], places[here]) @ on_floor)]
        position = area.cells[cell]
    position = position if given is None else given
    metres = np.hypot(*(places - position).T)
    # A cell's own size is added, since a posterior on one cell is still not a point.
    radius = scale * (credible_radius(chances, metres) + area.spacing / 2)
    if radius > metres.max():  # A survey of a few points can give a scale that reaches far beyond the site.
        radius = min(radius, np.hypot(*(area.cells[cells] - position).T).max() + area.spacing)
    return Estimate(floor, position, float(radius), int(cell))
