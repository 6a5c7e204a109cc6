"""Matches vectors with the templates of known spots, in a metric learnt from the visits, and against chance."""

from dataclasses import dataclass

import numpy as np

from driftloc.arrays import Floats
from driftloc.options import option
from driftloc.schema import stored


@dataclass(frozen=True)
class MatchingParams:
    ridge: float = option(
        1.5, "A direction is damped once visits have spent this many fingerprints' variance on it.", gt=0
    )
    nearest_visit: float = option(
        0.1, "A spot matches as its visits do that are within about this of its best. With 0, as their mean does.", ge=0
    )
    chance_folds: int = option(8, "Folds of spots that measure how well a place matches by chance.", ge=3)
    prior_spread: float = option(0.35, "The spread of chance matches (Fisher's z) before any is measured.", gt=0)
    prior_pairs: int = option(4, "How many measured matches that prior is worth.", ge=1)
    separations: tuple[float, ...] = option(
        (0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5),
        "How far above the best chance match a true return may score, in standard deviations.",
        min_length=1,
    )
    sharpness: float = option(
        1.5, "How much more surely spots are ranked against each other than against chance.", gt=0
    )
    aged_match: float = option(0.55, "Fisher's z that a spot typically keeps with itself after days.", gt=0)
    least_share: float = option(0.0005, "The least prior that a take is at a surveyed spot.", gt=0, lt=1)
    most_share: float = option(0.98, "The greatest.", gt=0, lt=1)


@stored("members", "softness", "damping", "centre", "duals")
@dataclass(frozen=True)
class Matcher:
    """Correlates vectors with each spot's template under the metric I - damping' damping.

    damping [rank, d]. centre [d]: the mean of the templates. duals [templates, d]: unit templates times the metric.
    members: if the templates are visits, each one's share of each spot [templates, spots], and their `softness`.
    """

    damping: Floats
    centre: Floats
    duals: Floats
    members: Floats | None = None
    softness: float = 0.0

    def __call__(self, vectors: Floats) -> Floats:
        """Correlations [n, spots] of vectors [n, d]."""
        centred = vectors - self.centre
        correlations = centred @ self.duals.T / _lengths(centred, self.damping)
        if self.members is None:
            return correlations
        return self.softness * np.log(np.exp((correlations - 1) / self.softness) @ self.members + 1e-300) + 1


@stored("mean", "spread")
@dataclass(frozen=True)
class Chance:
    """How well a place matches some other spot: the mean and standard deviation of Fisher's z of the correlation."""

    mean: float
    spread: float

    def log_odds(self, correlations: Floats, params: MatchingParams) -> Floats:
        """Log Bayes factors [n, spots] of being at each spot against matching it by chance.

        How far above chance a true return scores is unknown, so it is averaged out, starting from the best that
        chance would give among this many spots. Fingerprints too poor to clear that bar never claim a spot.
        """
        score = (_fisher(correlations)[..., None] - self.mean) / self.spread
        separation = _expected_maximum(correlations.shape[-1]) + np.array(params.separations)
        prior = np.exp(-np.array(params.separations))
        odds = np.logaddexp.reduce(separation * score - separation**2 / 2 + np.log(prior / prior.sum()), axis=-1)
        return reranked(odds, params.sharpness * odds)

    def prior_share(self, spots: int, params: MatchingParams) -> float:
        """Before any traffic, spots are trusted only where a fingerprint that has aged would still beat chance."""
        margin = params.aged_match / self.spread - _expected_maximum(spots)
        return float(params.least_share + (params.most_share - params.least_share) * np.clip(margin + 0.25, 0, 1))


def fit_damping(vectors: Floats, ridge: float) -> Floats:
    """D [rank, d] such that I - D'D is proportional to the inverse of the scatter of `vectors` [n, d] plus `ridge`.

    It needs no labels. Between templates it ranks like the inverse covariance of day-to-day change, as in
    discriminant analysis, and it stays close to the plain distance while there are few visits.
    """
    centred = vectors - vectors.mean(axis=0)
    if len(centred) > centred.shape[1]:
        centred = np.linalg.qr(centred, mode="r")
    return np.linalg.inv(np.linalg.cholesky(centred @ centred.T + ridge * np.eye(len(centred)))) @ centred


def fit_matcher(vectors: Floats, labels: Floats, damping: Floats, softness: float) -> Matcher:
    """From visits [n, d] and the weight with which each belongs to each spot [n, spots].

    A spot's fading wanders and comes back, so with any `softness` its nearest visits say more than their mean.
    """
    shares = labels / labels.sum(axis=0)
    templates = shares.T @ vectors
    # Every spot counts once, however much of the traffic it has, so that dwelling somewhere cannot move the centre.
    centre, used = templates.mean(axis=0), labels.any(axis=1)
    by_visit = softness > 0 and used.sum() > len(templates)
    templates = (vectors[used] if by_visit else templates) - centre
    duals = (templates - templates @ damping.T @ damping) / _lengths(templates, damping)
    return Matcher(damping, centre, duals, *((shares[used], softness) if by_visit else ()))


def fit_chance(vectors: Floats, labels: Floats, params: MatchingParams) -> Chance:
    """Scores the visits [n, d] to some spots against a model that has never seen those spots. labels: [n, spots]."""
    folds = np.arange(labels.shape[1]) % params.chance_folds
    scores: list[Floats] = [np.zeros(0)]
    for fold in np.unique(folds) if len(folds) > 2 else ():
        out = labels[:, folds == fold].sum(axis=1) > 0.5
        damping = fit_damping(vectors[~out], params.ridge)
        matcher = fit_matcher(vectors[~out], labels[~out][:, folds != fold], damping, params.nearest_visit)
        scores.append(_fisher(matcher(vectors[out])).ravel())
    chance = np.concatenate(scores)
    count = len(chance) + params.prior_pairs
    mean = chance.sum() / count
    scatter = ((chance - mean) ** 2).sum() + params.prior_pairs * params.prior_spread**2
    return Chance(float(mean), float(np.sqrt(scatter / count)))


def reranked(odds: Floats, ranking: Floats) -> Floats:
    """Shares the total of `odds` [n, spots] out by `ranking`, so the odds of being at any spot at all stay the same."""
    return ranking + np.logaddexp.reduce(odds, 1, keepdims=True) - np.logaddexp.reduce(ranking, 1, keepdims=True)


def unit(vectors: Floats) -> Floats:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)


def _lengths(vectors: Floats, damping: Floats) -> Floats:
    squares = (vectors**2).sum(axis=1, keepdims=True) - ((vectors @ damping.T) ** 2).sum(axis=1, keepdims=True)
    return np.sqrt(np.maximum(squares, 1e-12))


def _fisher(correlations: Floats) -> Floats:
    return np.arctanh(np.clip(correlations, -0.999, 0.999))


def _expected_maximum(spots: int) -> float:
    """About the largest of this many standard normal scores."""
    return np.sqrt(2 * np.log(spots + 1))
