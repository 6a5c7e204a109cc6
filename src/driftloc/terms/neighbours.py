"""The reference takes whose levels are most like a take's, over all links with CSI at once.

It needs no smooth field, as the maps do, and it counts a link that is not heard.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np

from driftloc.arrays import Floats, Ints
from driftloc.options import option, section
from driftloc.schema import stored
from driftloc.stats.kriging import nearest
from driftloc.stats.posterior import softmax
from driftloc.steps.bursts import Bursts, Heard
from driftloc.surveys.area import Area
from driftloc.surveys.survey import Survey
from driftloc.terms.term import Term

AROUND, DEGREES = 8, 4.0
STRAY = 1e-3  # The chance that a take is like none near it.
NO_RSSI = np.inf  # The level of a link that is heard without one.


@section("terms.neighbours")
class NeighboursParams:
    scatter_db: float = option(4.0, "Of a link's level between takes near each other.", gt=0)
    mismatch: float = option(3.3, "Nats for a link that only one of two takes hears.", ge=0)
    width: float = option(0.25, "Over which a point speaks for cells, as a share of the area's reach.", gt=0)


@stored("params", "links", "levels", "points", "around", "shares")
@dataclass(frozen=True)
class Neighbours(Term):
    """levels: dBm [links, takes], NaN where not heard. points: each take's number among the surveyed ones [takes].

    around, shares [C, k]: the points that speak for each cell.
    """

    name = "neighbours"
    source = "rssi"

    params: NeighboursParams
    links: tuple[str, ...]
    levels: Floats
    points: Ints
    around: Ints
    shares: Floats

    @classmethod
    def fit(cls, survey: Survey[Bursts], area: Area, params: NeighboursParams) -> Self:
        if len(survey.links) < 2:  # Of one link, its map says all that there is.
            return cls(params, (), np.zeros((0, 0)), np.zeros(0, int), np.zeros((0, 0), int), np.zeros((0, 0)))
        levels = np.column_stack([_levels(heard, survey.links) for heard in survey.values()])
        number = {place: number for number, place in enumerate(survey.places)}
        points = np.array([number[survey.place(take)] for take in survey])
        gaps, around = nearest(area.apart(survey.places), area.cells_apart, AROUND)
        shares = softmax(-0.5 * (gaps / (params.width * area.reach)) ** 2) / np.bincount(points)[around]
        return cls(params, tuple(survey.links), levels, points, around.astype(np.int32), shares.astype(np.float32))

    def needs(self) -> Collection[str]:
        return ["rssi"]

    def log_likelihood(self, link: str, bursts: Bursts) -> Floats | None:
        return None

    def jointly(self, heard: Heard, ignored: Collection[str]) -> Floats | None:
        if heard.keys().isdisjoint(self.links):
            return None
        rows = [row for row, link in enumerate(self.links) if link not in ignored]
        known, own = self.levels[rows], _levels(heard, self.links)[rows, None]
        both = np.isfinite(known) & np.isfinite(own)
        apart = np.subtract(known, own, out=np.zeros_like(known), where=both) / self.params.scatter_db
        misfits = (DEGREES + 1) / 2 * np.log1p(apart**2 / DEGREES)
        alike = softmax(-(misfits + self.params.mismatch * (np.isnan(known) != np.isnan(own))).sum(axis=0))
        at_cells = np.einsum("ck,ck->c", np.bincount(self.points, alike)[self.around], self.shares)
        return np.log(at_cells + STRAY / len(alike))


def _levels(heard: Heard, links: Collection[str]) -> Floats:
    """dBm [links]."""

    def level(rssi: Floats) -> float:
        return known.sum() / len(known) if len(known := rssi[np.isfinite(rssi)]) else NO_RSSI

    return np.array([level(heard[link].blocks["rssi"]) if link in heard else np.nan for link in links], np.float32)
