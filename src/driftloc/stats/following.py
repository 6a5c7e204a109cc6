"""Moves a radio map towards what has been seen since its survey, as far as that is more than the map's own scatter."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from driftloc.arrays import Bools, Floats
from driftloc.options import option
from driftloc.physics.spectra import evenly_sampled
from driftloc.schema import stored
from driftloc.stats.kriging import distances, matern
from driftloc.stats.matching import unit
from driftloc.stats.radio_map import RadioMap

MOST_ANCHORS = 200
SAME_PLACE_POWER = 400  # On the cosine between two posteriors.
RATIOS = np.geomspace(0.25, 64, 9)  # Of a change's variance to the map's.


@dataclass(frozen=True)
class FollowingParams:
    most_sightings: int = option(96, "Retaken points, and as many visits, that each link's map remembers.", ge=1)
    change_length: float = option(0.35, "Over which a change is smooth, as a share of the link's extent.", gt=0)
    change_nats: tuple[float, float] = option(
        (2.0, 4.0), "By which a change must beat none, if retaken points show it, and if only traffic does."
    )


@stored("posteriors", "labelled", "values", "expected", "doubt")
@dataclass(frozen=True)
class Sightings:
    """posteriors: where each was, over a sample of the link's cells [n, m]. labelled: whether it was retaken [n].

    values [n, D]: along the map's directions. expected, doubt [n, D]: their mean and its variance by the survey's map.
    """

    posteriors: Floats
    labelled: Bools
    values: Floats
    expected: Floats
    doubt: Floats

    @classmethod
    def of(cls, radio_map: RadioMap, cells: Floats, features: Floats, posteriors: Floats, labelled: Bools) -> Self:
        """From features [n, width] and posteriors [n, c] over cells [c, 3]."""
        anchors = _anchors(cells)
        nearest = distances(cells, anchors).argmin(axis=1)
        coarse = np.array([np.bincount(nearest, own, len(anchors)) for own in posteriors], np.float32)
        expected = posteriors @ radio_map.mean
        doubt = np.maximum(posteriors @ radio_map.mean**2 - expected**2, 0)
        return cls(coarse, labelled, (features - radio_map.centre) @ radio_map.projection, expected, doubt)

    @classmethod
    def latest(cls, parts: Sequence[Self], most: int) -> Self:
        """The last `most` retaken points of them all, and the last `most` visits."""
        labelled = np.concatenate([own.labelled for own in parts])
        rows = np.concatenate([np.flatnonzero(labelled)[-most:], np.flatnonzero(~labelled)[-most:]])
        return cls(*(np.concatenate([getattr(own, each.name) for own in parts])[rows] for each in fields(cls)))


def followed(
    surveyed: RadioMap, seen: Sightings, cells: Floats, afresh: Floats | None, params: FollowingParams
) -> RadioMap | None:
    """The map over cells [c, 3], or None if nothing has clearly changed.

    afresh: if the survey's map may be worthless, the variance [D] over the site of a field that is as yet unknown.
    """
    length = params.change_length * max(float(np.linalg.norm(np.ptp(cells[:, :2], axis=0))), 1e-3)
    anchors, where = _anchors(cells), seen.posteriors.astype(float)
    # The field's correlation, averaged over where each sighting may have been.
    across = matern(distances(cells, anchors) / length) @ where.T
    among = where @ matern(distances(anchors, anchors) / length) @ where.T
    np.fill_diagonal(among, 1)
    # Sightings at one place share its fading, so that many are worth little more than one.
    crowd = ((unit(where) @ unit(where).T) ** SAME_PLACE_POWER).sum(axis=1)
    needed = params.change_nats[not seen.labelled.any()]
    mean, variance, moved = surveyed.mean.astype(float), surveyed.variance.astype(float), False
    for direction, own in enumerate(surveyed.variance.mean(axis=0)):
        values, noise = seen.values[:, direction], crowd * own + seen.doubt[:, direction]
        residual, base = values - seen.expected[:, direction], mean[:, direction]
        unchanged = _nats(residual, np.diag(noise))
        nats, field = max((_nats(residual, ratio * own * among + np.diag(noise)), ratio * own) for ratio in RATIOS)
        restarted = False
        if afresh is not None:
            level, wide = values.mean(), max(afresh[direction], own)
            if (anew := _nats(values - level, wide * among + np.diag(crowd * own))) > nats:
                nats, field, residual, noise, base, restarted = anew, wide, values - level, crowd * own, level, True
        # The map of a link that has changed gets less benefit of the doubt.
        if nats - unchanged > needed / (2 if afresh is not None and np.ptp(surveyed.mean) else 1):
            gain = field * across @ np.linalg.inv(field * among + np.diag(noise))
            doubt = field * np.maximum(1 - (gain * across).sum(axis=1), 0)
            mean[:, direction], moved = base + gain @ residual, True
            # A variance that is least where the traffic was would draw answers there.
            variance[:, direction] += doubt if restarted else doubt.mean()
    return replace(surveyed, mean=mean, variance=variance) if moved else None


def _anchors(cells: Floats) -> Floats:
    """A sample of cells [c, 3] that is the same every time."""
    return evenly_sampled(cells, MOST_ANCHORS)


def _nats(values: Floats, covariance: Floats) -> float:
    """The Gaussian log density, up to a constant."""
    return float(-(values @ np.linalg.solve(covariance, values) + np.linalg.slogdet(covariance)[1]) / 2)
