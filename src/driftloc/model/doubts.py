"""Finds the reference takes whose coordinates may be mistyped, from how far validation missed them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from driftloc.surveys.area import Area
from driftloc.surveys.survey import Place, Survey

INTRUDER_RADII = 1.5


def mistyped(missed: Mapping[str, tuple[float, float]], survey: Survey[Any], area: Area, radii: float) -> Iterator[str]:
    """From each held-out take's error and 90 % radius, in metres. A miss by many `radii` is enough.

    Less will do for a take that lies beyond the reach of all others, or on a point whose other takes fit it well.
    """
    gaps, visits = _gaps(survey, area), defaultdict(list)
    for take, (error, _) in missed.items():
        visits[survey.place(take), survey.labels[take].session].append(error)
    for take, (error, radius) in missed.items():
        place = survey.place(take)
        stray = area.reach < gaps[place] < 2 * error
        intruder = (
            error > INTRUDER_RADII * radius and error - min(visits[place, survey.labels[take].session]) > area.reach
        )
        if stray or intruder or error > max(radii * radius, area.reach):
            yield take


def _gaps(survey: Survey[Any], area: Area) -> dict[Place, float]:
    """Metres to the nearest other point on the floor. A floor's only point has none."""
    points = area.apart(survey.places)
    gaps = KDTree(points).query(points, k=2)[0][:, 1]
    return dict(zip(survey.places, np.asarray(gaps).tolist(), strict=True))
