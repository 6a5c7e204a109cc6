"""Settles how much each term counts, from evidence on held-out takes."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from driftloc.arrays import Floats
from driftloc.model.fusion import Evidence
from driftloc.model.params import FusionParams


@dataclass(frozen=True)
class Trial:
    """A held-out take's evidence, the index of the candidate cell that is right, its strongest link, fold and block."""

    evidence: Evidence
    truth: int
    link: str
    fold: int
    block: Hashable

    def centred(self, term: str) -> Floats:
        """Log-likelihoods [positions, cells] relative to the true cell's. Zero if the term cannot judge the take."""
        values = self.evidence.terms.get(term, np.zeros_like(self.evidence.prior))
        return values - values[:, self.truth, None]


def fit_weights(
    trials: Sequence[Trial], shares: Mapping[str, float], choices: Sequence[Mapping[str, float]], params: FusionParams
) -> list[dict[str, float]]:
    """For each choice of terms with their usual weights, those >= 0 that give the true cells the most posterior.

    The problem is convex. `shares` says how much a trial counts, by its link. Takes of one block err alike, so
    there are as many samples as blocks. A term that usually has no weight must earn it: its weight shrinks by the
    share of the gain that luck could give.
    """
    # Every position's candidates are laid end to end, so that one pass scores them all.
    names = {term for terms in choices for term in terms}
    centred = {term: np.concatenate([trial.centred(term).ravel() for trial in trials]) for term in names}
    prior = np.concatenate([trial.evidence.prior.ravel() for trial in trials])
    counts = [len(trial.evidence.prior) for trial in trials]
    sizes = np.repeat([len(trial.evidence.cells) for trial in trials], counts)
    share = np.repeat(np.divide([shares[trial.link] for trial in trials], counts), counts)
    share /= share.sum()
    starts = np.cumsum(sizes) - sizes
    samples = len({trial.block for trial in trials})

    def loss(weights: Floats, stacked: Floats, usual: Floats) -> tuple[float, Floats]:
        logits = weights @ stacked + prior
        peak = np.maximum.reduceat(logits, starts)
        odds = np.exp(logits - np.repeat(peak, sizes))
        total = np.add.reduceat(odds, starts)
        gradient = stacked @ (odds * np.repeat(share / total, sizes))
        cost, pull = params.sparsity * (usual == 0), (usual > 0) * (weights - usual) / params.usual_spread**2
        penalty = cost @ weights + pull @ (weights - usual) / 2
        return share @ (peak + np.log(total)) + penalty / samples, gradient + (cost + pull) / samples

    def best(terms: Mapping[str, float]) -> dict[str, float]:
        if not terms:
            return {}
        given = np.array([centred[term] for term in terms]), np.array(list(terms.values()))
        bounds, nothing = [(0, params.largest_weight)] * len(terms), np.zeros(len(terms))
        found = minimize(loss, nothing + 0.3, given, "L-BFGS-B", jac=True, bounds=bounds, tol=1e-6)
        gain = samples * (loss(nothing, given[0], nothing)[0] - found.fun)
        earned = np.where(given[1] > 0, 1, max(0.0, 1 - params.luck / max(gain, 1e-9)))
        return dict(zip(terms, (found.x * earned).tolist(), strict=True))

    solved = {key: best(terms) for key, terms in {tuple(terms): terms for terms in choices}.items()}
    return [solved[tuple(terms)] for terms in choices]
