"""Is the antenna back on a surveyed spot, where the fading pattern itself repeats, and on which?

The spots learn how they drift by self-training, from the unlabelled traffic that they recognise. Nothing assumes
that traffic covers the site or visits spots equally. A spot's template moves only when a take is recognised as
that spot, and no visit is ever judged by a model that has seen its own session.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from driftloc.arrays import Floats, Ints
from driftloc.options import option, section
from driftloc.schema import stored
from driftloc.stats.matching import (
    Chance,
    Matcher,
    MatchingParams,
    fit_chance,
    fit_damping,
    fit_matcher,
    reranked,
    unit,
)
from driftloc.steps.bursts import Bursts
from driftloc.surveys.area import Area
from driftloc.surveys.survey import Survey
from driftloc.terms.term import Session, Term

FEWEST_SPOTS, STAND_INS = 3, 32


@section("terms.spots")
class SpotsParams(MatchingParams):
    blocks: dict[str, float] = option(
        {
            "fading": 0.5,
            "echoes": 2.0,
            "antenna_phase": 1.0,
            "stream_phase": 1.0,
            "stream_echoes": 1.0,
            "crossed_phase": 0.6,
            "rssi": 1.0,
        },
        "The blocks of a fingerprint, each with its share of the variance.",
    )
    full_width: int = option(3, "A block with fewer numbers than this gets a smaller share.", ge=1)
    same_visit: float = option(0.9, "Fingerprints that correlate this well are of an antenna left alone.", gt=0, lt=1)
    most_evidence: float = option(10.0, "Nats for or against a spot, so that no one link overrules all else.", gt=0)
    most_visits: int = option(256, "Unlabelled visits that each link remembers.", ge=1)
    most_labelled: int = option(32, "Earlier labelled visits that a spot keeps when it is retaken.", ge=1)
    revised_sessions: int = option(24, "The latest sessions that are judged again after each new one.", ge=1)
    sweeps: int = option(4, "How many times they are judged.", ge=1)
    elsewhere: float = option(0.2, "Below this correlation, two visits of one session are to different places.")
    same_place: float = option(0.6, "Above this one, they may well be to one place.")
    revisit: float = option(0.1, "The odds that two unlike visits are to one spot all the same.", gt=0)
    share_prior_visits: int = option(48, "How many visits the prior share of takes on a spot is worth.", ge=1)


@stored("centres", "scales")
@dataclass(frozen=True)
class Embedding:
    """Turns blocks into fingerprints, which have zero mean and unit mean square over the survey."""

    centres: dict[str, Floats]
    scales: dict[str, float]

    def __call__(self, bursts: Bursts, pooled: bool = True) -> Floats:
        """[1, d] from all bursts if `pooled`, else [bursts, d]. Unknown RSSI counts as average."""
        centred = {name: bursts.blocks[name] - centre for name, centre in self.centres.items()}
        parts = [(rows.mean(axis=0)[None] if pooled else rows) * self.scales[name] for name, rows in centred.items()]
        vectors = np.hstack(parts)
        return np.where(np.isnan(vectors), 0.0, vectors)


def fit_embedding(takes: Sequence[Bursts], params: SpotsParams) -> Embedding:
    centres, variances, weights = {}, {}, {}
    for name in (name for name in params.blocks if name in takes[0].blocks):
        means = np.array([bursts.blocks[name].mean(axis=0, dtype=float) for bursts in takes])
        means = means[np.isfinite(means).all(axis=1)]
        if len(means):
            centres[name], variances[name] = means.mean(axis=0), means.var(axis=0).sum()
            weights[name] = params.blocks[name] * min(1, means.shape[1] / params.full_width) ** 2
    total = sum(weights.values())
    scales = {
        name: (weights[name] / total / variances[name]) ** 0.5 if variances[name] > 1e-9 else 0 for name in centres
    }
    return Embedding(centres, {name: float(scale) for name, scale in scales.items()})


@stored("vectors", "sessions", "odds")
@dataclass(frozen=True)
class Visits:
    """Stays at one place in one session: vectors [n, d], sessions [n], and the log odds of each spot [n, spots]."""

    vectors: Floats
    sessions: Ints
    odds: Floats

    def __getitem__(self, rows: Ints) -> Visits:
        return Visits(self.vectors[rows], self.sessions[rows], self.odds[rows])

    def find(self, vectors: Floats, least: float) -> Ints:
        """The visit that each of `vectors` [n, d] is part of, or -1 if none correlates by more than `least`."""
        alike = np.hstack([np.full((len(vectors), 1), least), unit(vectors) @ unit(self.vectors).T])
        return alike.argmax(axis=1) - 1


@stored("points", "share", "embedding", "surveyed", "labels", "traffic", "matcher", "chance")
@dataclass(frozen=True)
class LinkSpots:
    """One link's fingerprints.

    points: the cells of the points that it was surveyed at, ascending.
    share: the prior that a take is at one of them.
    surveyed [n, d], labels [n, points]: the survey's visits, one for each point and session.
    traffic: the unlabelled visits that it has learnt from.
    """

    points: Ints
    share: float
    embedding: Embedding
    surveyed: Floats
    labels: Floats
    traffic: Visits
    matcher: Matcher
    chance: Chance

    def vectors(self, takes: Sequence[Bursts]) -> Floats:
        return np.vstack([self.embedding(bursts) for bursts in takes])


@stored("links", "params")
@dataclass(frozen=True)
class Spots(Term):
    """Unlike other terms it has no weight: being on a spot is a hypothesis of its own, with a prior `share`."""

    name = "spots"

    links: dict[str, LinkSpots]
    params: SpotsParams

    @classmethod
    def fit(cls, survey: Survey[Bursts], area: Area, params: SpotsParams) -> Self:
        cell, links = area.point_numbers(), {}
        for link, by_take in survey.links.items():
            takes = survey.by_point(link)
            still = [take for take in takes if not survey.labels[take].moving]
            # A piece of a walk is no spot. A few stand in for a link that has none, to tell its visits apart.
            takes = still if len(still) >= min(len(takes), FEWEST_SPOTS) else takes[:: -(-len(takes) // STAND_INS)]
            embedding = fit_embedding([by_take[take] for take in takes], params)
            visits = defaultdict(list)
            for take in takes:
                visits[cell[survey.place(take)], survey.labels[take].session].append(embedding(by_take[take])[0])
            vectors = np.array([np.mean(each, axis=0) for each in visits.values()])
            points, spot = np.unique([point for point, _ in visits], return_inverse=True)
            labels = np.eye(len(points))[spot]
            nothing = Visits(vectors[:0], spot[:0], labels[:0])
            matcher = fit_matcher(vectors, labels, fit_damping(vectors, params.ridge), params.nearest_visit)
            chance = fit_chance(vectors, labels, params)
            share = chance.prior_share(len(points), params)
            links[link] = LinkSpots(points, share, embedding, vectors, labels, nothing, matcher, chance)
        return cls(links, params)

    def needs(self) -> Collection[str]:
        return self.params.blocks

    def log_likelihood(self, link: str, bursts: Bursts, pooled: bool = False) -> Floats:
        """The log Bayes factor [bursts, or 1 if pooled; the link's points] of each point against none of them."""
        own, most = self.links[link], self.params.most_evidence
        vectors = own.embedding(bursts, pooled)
        odds = own.chance.log_odds(own.matcher(vectors), self.params)
        # The templates contain a visit that was learnt from and would only confirm it, so its earlier verdict stands.
        if len(own.traffic.odds):
            visit = own.traffic.find(vectors, self.params.same_visit)
            odds[visit >= 0] = own.traffic.odds[visit[visit >= 0]]
        return np.maximum(odds - np.maximum(0, odds.max(axis=1, keepdims=True) - most), -most)

    def update(self, session: Session) -> Self:
        learnt = {}
        for link, spots in self.links.items():
            if retaken := [(cell, own[link]) for cell, own in session.retaken if link in own and cell in spots.points]:
                spots = learnt[link] = _retaken(spots, retaken, link in session.changed, self.params)
            if takes := [heard[link] for heard in session.takes if link in heard]:
                learnt[link] = _learn(spots, takes, self.params)
        return replace(self, links=self.links | learnt) if learnt else self

    def stays(self, link: str, takes: Sequence[Bursts]) -> list[Ints]:
        """The indices of the takes, in groups that look as if the antenna had not moved."""
        return _stays(self.links[link].vectors(takes), self.params)

    def familiarity(self, link: str, bursts: Bursts) -> float:
        """The Bayes factor that a take is on some spot. It is 1 until spots are seen to repeat across sessions."""
        own = self.links[link]
        repeats = 1 - len(own.points) / (len(own.surveyed) + _confident(own.traffic.odds, own.share).sum())
        return float(repeats * np.exp(self.log_likelihood(link, bursts, pooled=True)).mean() + 1 - repeats)


def _learn(spots: LinkSpots, takes: Sequence[Bursts], params: SpotsParams) -> LinkSpots:
    vectors = spots.vectors(takes)
    visits = np.array([vectors[rows].mean(axis=0) for rows in _stays(vectors, params)])
    traffic = _remember(spots.traffic, visits, len(spots.points), params)
    everything = np.vstack([spots.surveyed, traffic.vectors])
    sessions = np.concatenate([np.full(len(spots.surveyed), -1), traffic.sessions])
    # Later sessions can show that an earlier answer was wrong, so those are asked again too.
    revised = np.unique(traffic.sessions)[::-1][: params.revised_sessions]
    dampings = [fit_damping(everything[sessions != session], params.ridge) for session in revised]
    odds, share = traffic.odds.copy(), spots.share
    labels = np.vstack([spots.labels, _confident(odds, share)])
    for _ in range(params.sweeps):
        for session, damping in zip(revised, dampings, strict=True):
            own = sessions == session
            matcher = fit_matcher(everything[~own], labels[~own], damping, params.nearest_visit)
            judged = _exclusive(spots.chance.log_odds(matcher(everything[own]), params), everything[own], share, params)
            odds[traffic.sessions == session], labels[own] = judged, _confident(judged, share)
        share = _share(odds, spots.chance.prior_share(len(spots.points), params), params.share_prior_visits)
    return _refitted(replace(spots, share=share, traffic=replace(traffic, odds=odds)), everything, labels, params)


def _retaken(spots: LinkSpots, takes: Sequence[tuple[int, Bursts]], changed: bool, params: SpotsParams) -> LinkSpots:
    """With a labelled visit for each take at a spot's cell. If the link has `changed`, that spot's others go."""
    surveyed, labels = spots.surveyed, spots.labels
    for cell, bursts in takes:
        spot = spots.points == cell
        stale = np.flatnonzero(labels[:, spot])[: None if changed else -params.most_labelled]
        surveyed = np.vstack([np.delete(surveyed, stale, axis=0), spots.embedding(bursts)])
        labels = np.vstack([np.delete(labels, stale, axis=0), spot])
    traffic = spots.traffic[np.arange(0 if changed else len(spots.traffic.odds))]
    everything = np.vstack([surveyed, traffic.vectors]), np.vstack([labels, _confident(traffic.odds, spots.share)])
    return _refitted(replace(spots, surveyed=surveyed, labels=labels, traffic=traffic), *everything, params)


def _refitted(spots: LinkSpots, vectors: Floats, labels: Floats, params: SpotsParams) -> LinkSpots:
    matcher = fit_matcher(vectors, labels, fit_damping(vectors, params.ridge), params.nearest_visit)
    return replace(spots, matcher=matcher, chance=fit_chance(vectors, labels, params))


def _posterior(odds: Floats, share: float) -> Floats:
    """The probability of each spot [n, spots], from its log odds. What a row lacks of 1 is for none of them."""
    logits = odds + np.log(share / odds.shape[1])
    return np.exp(logits - np.logaddexp(np.logaddexp.reduce(logits, axis=1, keepdims=True), np.log1p(-share)))


def _confident(odds: Floats, share: float) -> Floats:
    """An answer teaches nothing unless it is likelier than all others together."""
    return np.maximum(2 * _posterior(odds, share) - 1, 0)


def _share(odds: Floats, prior: float, prior_visits: int) -> float:
    """The share of visits that are to a surveyed spot, by expectation maximisation."""
    share = prior
    for _ in range(20):
        share = (_posterior(odds, share).sum() + prior * prior_visits) / (len(odds) + prior_visits)
    return float(share)


def _exclusive(odds: Floats, vectors: Floats, share: float, params: SpotsParams) -> Floats:
    """Log odds [n, spots] of one session's visits, given that two unlike fingerprints are seldom the same spot."""
    unlike = np.clip(
        (params.same_place - unit(vectors) @ unit(vectors).T) / (params.same_place - params.elsewhere), 0, 1
    )
    belief = _posterior(odds, share)
    for _ in range(8):
        vacant = np.exp(unlike @ np.log1p(-0.999 * belief))
        revised = reranked(odds, odds + np.log(params.revisit + vacant))
        belief = (belief + _posterior(revised, share)) / 2
    return revised


def _stays(vectors: Floats, params: SpotsParams) -> list[Ints]:
    """The rows of `vectors` [n, d] by stay, so that an hour at one spot counts no more than a moment at another."""
    directions, left = unit(vectors), np.arange(len(vectors))
    stays: list[Ints] = []
    while len(left) and len(stays) < params.most_visits:
        same = (directions[left] @ directions[left[0]] > params.same_visit) | (left == left[0])
        stays.append(left[same])
        left = left[~same]
    return stays


def _remember(traffic: Visits, vectors: Floats, spots: int, params: SpotsParams) -> Visits:
    """Adds a session. A stay that goes on from an earlier session replaces its older record."""
    session = traffic.sessions.max(initial=-1) + 1
    traffic = traffic[np.flatnonzero((unit(traffic.vectors) @ unit(vectors).T).max(axis=1) <= params.same_visit)]
    traffic = traffic[_worth_keeping(traffic.odds.argmax(axis=1), params.most_visits - len(vectors))]
    return Visits(
        np.vstack([traffic.vectors, vectors]),
        np.concatenate([traffic.sessions, np.full(len(vectors), session)]),
        np.vstack([traffic.odds, np.full((len(vectors), spots), -np.inf)]),
    )


def _worth_keeping(spot: Ints, room: int) -> Ints:
    """The latest visits to each spot in turn, so that a busy spot cannot push the others out."""
    later = np.triu(spot[:, None] == spot, 1).sum(axis=1)
    return np.sort(np.lexsort((-np.arange(len(spot)), later))[:room])
