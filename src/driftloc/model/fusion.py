"""Gathers what the terms say of each cell, and weighs that into a posterior."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median

import numpy as np

from driftloc.arrays import Floats, Ints
from driftloc.captures.stream import STRANGERS
from driftloc.model.params import FusionParams
from driftloc.physics.multipath import motion
from driftloc.schema import stored
from driftloc.stats.posterior import softmax
from driftloc.steps.bursts import Heard, with_csi
from driftloc.surveys.area import Area
from driftloc.terms.spots import Spots
from driftloc.terms.term import Term


@dataclass(frozen=True)
class Evidence:
    """For n positions at once, over the c candidate `cells` that any of the links supports.

    prior: log prior [n, c]. terms: log-likelihoods [n, c], summed over links, of the terms that can judge any.
    own_answers: metres [n, 2] from the terms that name a position themselves.
    misfits: by term, how badly even the best cell explains the links that it judged itself [n], in nats per link.
    """

    cells: Ints
    prior: Floats
    terms: dict[str, Floats]
    own_answers: dict[str, Floats]
    misfits: dict[str, Floats]


@dataclass(frozen=True)
class SpotEvidence:
    """points: the cells that are spots [s]. odds: their log Bayes factors [n, s]. share: the prior of being on one."""

    points: Ints
    odds: Floats
    share: float


def gather(
    heard: Heard, terms: Mapping[str, Term], area: Area, params: FusionParams, pooled: bool, ignored: Collection[str]
) -> Evidence:
    """Evidence for one position from all bursts if `pooled`, else for one position per burst.

    Bursts of one take share their errors, so their log-likelihoods are averaged and not summed.
    """
    heard, count = with_common_motion(heard), _positions(heard, pooled)

    def per_position(values: Floats) -> Floats:
        return values.mean(axis=0, keepdims=True) if pooled and len(values) > 1 else _cycled(values, count)

    cells = _union([area.support[link] for link in heard if link != STRANGERS])
    prior = np.tile(area.log_prior[cells], (count, 1))
    judged: dict[str, list[Floats]] = {}
    stood_in: dict[str, list[Floats]] = {}
    answers: dict[str, list[Floats]] = {}
    for link, bursts in heard.items():
        everywhere = link == STRANGERS or len(area.support[link]) == len(cells)
        own = cells if everywhere else np.searchsorted(cells, area.support[link])
        if not everywhere:
            prior[:, own] += params.unsurveyed_penalty
        said = {}
        for name, term in terms.items():
            if not term.reads(link):
                continue
            if (values := term.log_likelihood(link, bursts)) is not None:
                values = values[:, cells] if link == STRANGERS else values
                said[name] = _spread(per_position(values), own, len(cells))
                judged.setdefault(name, []).append(said[name])
            if (answer := term.own_answer(bursts)) is not None:
                answers.setdefault(name, []).append(per_position(answer))
        for name, term in terms.items():
            if name not in said and term.stand_in in said:
                stood_in.setdefault(name, []).append(said[term.stand_in])
    totals = {name: sum(each[1:], each[0]) for name, each in judged.items()}
    joint = {name: own[cells] for name, term in terms.items() if (own := term.jointly(heard, ignored)) is not None}
    whole = {name: np.broadcast_to(own, prior.shape) for name, own in joint.items()} | totals
    return Evidence(
        cells,
        prior,
        whole | {name: totals.get(name, 0) + np.sum(each, axis=0) for name, each in stood_in.items()},
        {name: np.mean(each, axis=0) for name, each in answers.items()},
        {name: -total.max(axis=1) / len(judged[name]) for name, total in totals.items()},
    )


def with_common_motion(heard: Heard) -> Heard:
    """Adds the block `motion`, in dB: the median over the links. Somebody who passes disturbs only some."""
    csi = with_csi(heard)
    if len(csi) < 2:
        return heard
    usual = median(float(motion(own.blocks["variation"]).mean()) for own in csi.values())
    return {**heard, **{link: own.with_blocks(motion=np.full((len(own), 1), usual)) for link, own in csi.items()}}


def gather_spots(heard: Heard, spots: Spots, pooled: bool = True) -> SpotEvidence:
    points = _union([spots.links[link].points for link in heard])
    odds = np.zeros((_positions(heard, pooled), len(points)))
    for link, bursts in heard.items():
        own = _cycled(spots.log_likelihood(link, bursts, pooled), len(odds))
        odds += _spread(own, np.searchsorted(points, spots.links[link].points), len(points))
    return SpotEvidence(points, odds, fmean(spots.links[link].share for link in heard))


@stored("weights", "spots", "radius_scale")
@dataclass(frozen=True)
class Fusion:
    """weights: of each term's log-likelihood. spots: whether fingerprints of surveyed spots count.

    radius_scale: stretches the posterior's 90 % radius until it holds 90 % of held-out takes.
    """

    weights: dict[str, float]
    spots: bool
    radius_scale: float = 1.0

    @property
    def lone_term(self) -> str | None:
        """The name of the term, if one is all that it draws on."""
        return next(iter(self.weights)) if len(self.weights) == 1 and not self.spots else None

    def has_say(self, term: str) -> bool:
        return self.weights.get(term, 0) > 0 or term == self.lone_term

    def log_posterior(self, evidence: Evidence) -> Floats:
        """Nats [n, candidate cells], not normalised, of a device anywhere in the area."""
        anywhere = evidence.prior.copy()
        for name, weight in self.weights.items():
            if weight and name in evidence.terms:
                anywhere += weight * evidence.terms[name]
        return anywhere

    def posterior(self, evidence: Evidence, spots: SpotEvidence | None, params: FusionParams) -> Floats:
        """[n, candidate cells]: the device is anywhere in the area, or else back on a surveyed spot."""
        anywhere = self.log_posterior(evidence)
        smooth = softmax(anywhere)
        if spots is None:
            return smooth
        # The maps also rank the spots, so that odds which say nothing move nothing far.
        columns = np.searchsorted(evidence.cells, spots.points)
        on_spot = np.log(softmax(params.map_say * anywhere[:, columns]) + 1e-300) + spots.odds
        top = np.maximum(on_spot.max(axis=1, keepdims=True), 0)
        mixture = (1 - spots.share) * np.exp(-top) * smooth
        mixture[:, columns] += spots.share * np.exp(on_spot - top)
        return mixture / mixture.sum(axis=1, keepdims=True)


def _union(sets: Sequence[Ints]) -> Ints:
    """Of ascending indices."""
    return sets[0] if len(sets) == 1 else np.flatnonzero(np.bincount(np.concatenate(sets)))


def _positions(heard: Heard, pooled: bool) -> int:
    return 1 if pooled else max(map(len, heard.values()))


def _cycled(values: Floats, count: int) -> Floats:
    """A link with fewer bursts than another repeats them."""
    return values if len(values) == count else values[np.arange(count) % len(values)]


def _spread(values: Floats, own: Ints, width: int) -> Floats:
    """[n, width] from values [n, own]. Where a link has no map, it counts as an average cell that it has."""
    if len(own) == width:
        return values
    spread = np.repeat(values.mean(axis=1, keepdims=True), width, axis=1)
    spread[:, own] = values
    return spread
