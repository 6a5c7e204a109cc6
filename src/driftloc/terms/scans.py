"""Scans as evidence: which access points are heard, which are not, and how loudly."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from driftloc.arrays import Floats
from driftloc.captures.stream import SCANS
from driftloc.options import option, section
from driftloc.physics.spectra import evenly_sampled
from driftloc.schema import stored
from driftloc.stats.scan_learning import (
    LearningParams,
    Located,
    absorb,
    device_offset,
    judge,
    labelled,
    locate,
    refined,
    surveyed,
)
from driftloc.stats.scan_map import Nodes, ScanMap
from driftloc.stats.scan_sets import ScanSet
from driftloc.steps.bursts import Bursts, scan_set
from driftloc.surveys.area import Area
from driftloc.surveys.survey import Survey
from driftloc.terms.term import Session, Term

BELOW_WEAKEST_DB = 3.0


@section("terms.scans")
class ScansParams(LearningParams):
    boldness: float = option(2.0, "The factor, up to a weight of 1, on the weight that validation gives.", ge=1)
    most_scans: int = option(4000, "Of a session, that are learnt from.", ge=1)
    remembered: int = option(128, "Scans kept from earlier sessions, to know a device that has not moved.", ge=2)
    most_changed: float = option(
        0.33, "If a larger share of the access points seem changed at once, nothing is learnt.", gt=0, le=1
    )


@stored("scan_map", "params", "recent", "unexplained")
@dataclass(frozen=True)
class Scans(Term):
    """recent: a sample of the scans learnt from. unexplained: the latest session's visits that fit nowhere, and all."""

    name = "scans"
    source = "rssi"
    usual_weight = 0.5
    judges_familiarity = True

    scan_map: ScanMap
    params: ScansParams
    recent: ScanSet = field(default_factory=lambda: ScanSet.joined([]))
    unexplained: tuple[float, float] = (0.0, 0.0)

    @staticmethod
    def reads(link: str) -> bool:
        return link == SCANS

    @classmethod
    def fit(cls, survey: Survey[Bursts], area: Area, params: ScansParams) -> Self:
        nodes = Nodes.among(area.cells_apart, area.reach, params.node_spacing, params.node_budget)
        cell, takes = area.point_numbers(), survey.links.get(SCANS, {})
        scans = scan_set(list(takes.values()))
        sizes = list(map(len, takes.values()))
        at = np.repeat([cell[survey.place(take)] for take in takes], sizes).astype(int)
        trust = np.repeat([survey.labels[take].trust for take in takes], sizes)
        floor = float(np.nanquantile(scans.rssi, 0.005)) - BELOW_WEAKEST_DB if scans.names else 0.0
        return cls(surveyed(ScanMap(nodes, {}, floor, np.zeros(0)), scans, nodes.of_cell[at], trust, params), params)

    def needs(self) -> Collection[str]:
        return ["scan"]

    def log_likelihood(self, link: str, bursts: Bursts) -> Floats | None:
        """Each scan's best cell has minus its misfit, which access points that have gone do not add to."""
        matches = [self.scan_map.match(bursts.aps, rssi, self.params) for rssi in bursts.blocks["scan"]]
        if not any(matches):
            return None
        nothing = np.zeros(len(self.scan_map.nodes))
        nats = [own.log_likelihood - own.log_likelihood.max() - own.misfit if own else nothing for own in matches]
        return self.scan_map.nodes.at_cells(np.array(nats))

    def weight(self, validated: float) -> float:
        """A held-out block leaves a wider hole in the map than a device finds, and traffic fills even that."""
        return max(validated, min(1.0, self.params.boldness * validated))

    def check(self, session: Session) -> Self:
        return self._checked(session)[0]

    def update(self, session: Session) -> Self:
        term, found = self._retaken(session)._checked(session)
        if found is None:
            return term
        params, scans = self.params, found.scans
        fresh = [
            name for name, (rows, _) in scans.readings.items() if found.weights[rows].sum() >= params.fewest_visits
        ]
        kept = (own[evenly_sampled(np.arange(len(own)), params.remembered // 2)] for own in (self.recent, scans))
        recent = ScanSet.joined((own.names, own.rssi) for own in kept)
        return replace(term, scan_map=absorb(term.scan_map, found, params, 1, fresh), recent=recent)

    def _checked(self, session: Session) -> tuple[Self, Located | None]:
        """With its access points judged, and the scans as that map locates them, if they are fit to learn from."""
        params, limit = self.params, session.misfit_limits.get(self.name, np.inf)
        scans = scan_set([heard[SCANS] for heard in session.takes if SCANS in heard])
        if not len(scans):
            return self, None
        scans = scans[evenly_sampled(np.arange(len(scans)), params.most_scans)]
        visits = 1 / np.maximum(scans.repeats(scans, params.repeat_db), 1)
        # A device that sits where it sat before would pass off the fading of that one spot as the site's.
        weights = visits / (1 + scans.repeats(self.recent, params.repeat_db))

        def explained(found: Located) -> float:
            return float(visits @ (found.misfits <= limit))

        def without_junk(found: Located) -> Located:
            return replace(found, weights=found.weights * (found.misfits <= limit))

        found, total = locate(self.scan_map, scans, weights, params), float(visits.sum())
        found = without_junk(found) if explained(found) > total / 2 else found
        scan_map = replace(self.scan_map, device_db=device_offset(self.scan_map, found, params))
        if scan_map.device_db != self.scan_map.device_db:
            found = locate(scan_map, scans, found.weights, params)
        before, scan_map = scan_map.aps, judge(scan_map, found.about(scan_map.device_db), params)
        heard = [name for name in scans.names if name in before and name in scan_map.aps and len(before[name].nodes)]
        changed = sum(not len(scan_map.aps[name].nodes) for name in heard)
        if altered := [name for name in heard if scan_map.aps[name].table is not before[name].table]:
            found = locate(scan_map, scans, weights, params)
            scan_map = refined(scan_map, without_junk(found).about(scan_map.device_db), altered, params)
        if changed > params.most_changed * len(heard) + 1 or explained(found) <= total / 2:
            return replace(self, unexplained=(total, total)), None
        term = replace(self, scan_map=scan_map, unexplained=(total - explained(found), total))
        return term, without_junk(found).about(scan_map.device_db)

    def _retaken(self, session: Session) -> Self:
        takes = [(cell, heard[SCANS]) for cell, heard in session.retaken if SCANS in heard]
        if not takes:
            return self
        params, sizes = self.params, np.array([len(bursts) for _, bursts in takes])
        scans = scan_set([bursts for _, bursts in takes])
        nodes = np.repeat(self.scan_map.nodes.of_cell[[cell for cell, _ in takes]], sizes)
        # A point's scans repeat its fading, so together they are worth a few visits at most.
        weights = np.repeat(np.minimum(1, params.fewest_visits / 2 / sizes), sizes)
        found = labelled(self.scan_map, scans, nodes, weights)
        scan_map = replace(self.scan_map, device_db=device_offset(self.scan_map, found, params))
        found = found.about(scan_map.device_db)
        scan_map, found = judge(scan_map, found, params), replace(found, weights=weights * params.retake_weight)
        fresh = [name for name, (rows, _) in scans.readings.items() if weights[rows].sum() >= 1]
        return replace(
            self, scan_map=absorb(scan_map, found, params, 0, fresh), unexplained=(0.0, float(weights.sum()))
        )
