"""The strong simple baselines, written as outside models are."""

import warnings
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from driftloc.arrays import Floats
from driftloc.comparison.features import Features, examples
from driftloc.comparison.outside import Localizer
from driftloc.comparison.trials import Take
from driftloc.evaluation.baselines import UNHEARD_DBM
from driftloc.physics.spectra import evenly_sampled
from driftloc.stats.posterior import softmax

MOST_TRIED = 500  # Examples by which a setting is chosen, each answered without its own place.
HELD_ONE_IN = 4


class _OnLevels(ABC):
    """Weighs the surveyed places by RSSI alone, with the one of its `settings` that best places the survey itself."""

    settings: tuple[float, ...]

    def fit(self, takes: list[Take], positions: Floats) -> None:
        self._features, (parts, positions) = Features(takes), examples(takes, positions)
        levels = self._features.levels(parts)
        self._places = self._learn(levels, positions)
        levels, positions = evenly_sampled(levels, MOST_TRIED), evenly_sampled(positions, MOST_TRIED)
        misfits = self._misfits(levels)
        misfits[(positions[:, None] == self._places).all(axis=2)] = misfits.max() + 1e3
        self._setting = min(
            self.settings, key=lambda own: np.linalg.norm(self._answers(misfits, own) - positions, axis=1).mean()
        )

    def predict(self, takes: list[Take]) -> Floats:
        return self._answers(self._misfits(self._features.levels(takes)), self._setting)

    @abstractmethod
    def _learn(self, levels: Floats, positions: Floats) -> Floats:
        """The positions [places, 2] that it will weigh."""

    @abstractmethod
    def _misfits(self, levels: Floats) -> Floats:
        """[takes, places]."""

    @abstractmethod
    def _answers(self, misfits: Floats, setting: float) -> Floats: ...


class WeightedNeighbours(_OnLevels):
    """By the Sørensen distance between exponential levels. The setting is their number."""

    settings = (1, 3, 5, 9, 15, 25, 45)
    DECIBELS = 24.0  # In which a level grows by e.

    def _learn(self, levels: Floats, positions: Floats) -> Floats:
        self._known = self._exponential(levels)
        return positions

    def _misfits(self, levels: Floats) -> Floats:
        asked = self._exponential(levels)
        return pairwise_distances(asked, self._known, "manhattan") / (asked.sum(1)[:, None] + self._known.sum(1))

    def _answers(self, misfits: Floats, setting: float) -> Floats:
        nearest = np.argsort(misfits, axis=1, kind="stable")[:, : int(setting)]
        weights = 1 / (np.take_along_axis(misfits, nearest, axis=1) + 1e-4)
        return np.einsum("tn,tnd->td", weights / weights.sum(axis=1, keepdims=True), self._places[nearest])

    def _exponential(self, levels: Floats) -> Floats:
        return np.exp(levels.astype(float) / self.DECIBELS)


class Horus(_OnLevels):
    """At each place, a chance of hearing each access point and a Gaussian level. The setting tempers the posterior."""

    settings = (1, 2, 4, 8, 16, 32)
    PRIOR_DB, PRIOR_WEIGHT = 4.0, 3.0

    def _learn(self, levels: Floats, positions: Floats) -> Floats:
        places, place = np.unique(positions, axis=0, return_inverse=True)
        above = levels.astype(float) - UNHEARD_DBM
        heard, sums, squares = np.zeros((3, len(places), levels.shape[1]))
        for total, values in ((heard, above > 0), (sums, above), (squares, above**2)):
            np.add.at(total, place, values)
        mean, chance = sums / np.maximum(heard, 1), (heard + 0.1) / (np.bincount(place)[:, None] + 0.2)
        variance = (squares - mean * sums + self.PRIOR_WEIGHT * self.PRIOR_DB**2) / (heard + self.PRIOR_WEIGHT)
        # The misfit is linear in being heard, in the level and in its square.
        if_heard = np.log(2 * np.pi * variance) / 2 + mean**2 / (2 * variance) - np.log(chance / (1 - chance))
        self._slopes = np.hstack([if_heard, -mean / variance, 1 / (2 * variance)]).T
        self._silence = -np.log1p(-chance).sum(axis=1)
        return places

    def _misfits(self, levels: Floats) -> Floats:
        above = levels.astype(float) - UNHEARD_DBM
        return np.hstack([above > 0, above, above**2]) @ self._slopes + self._silence

    def _answers(self, misfits: Floats, setting: float) -> Floats:
        return softmax(-misfits / setting) @ self._places


class _OnFeatures(ABC):
    """A regressor on the levels, and on the spectra too if those help at places that are held out."""

    def fit(self, takes: list[Take], positions: Floats) -> None:
        self._features, (parts, positions) = Features(takes), examples(takes, positions)
        rows, place = self._features(parts), np.unique(positions, axis=0, return_inverse=True)[1]
        held = place % HELD_ONE_IN == 1

        def error(width: int) -> float:
            found = self._regressor().fit(rows[~held, :width], positions[~held]).predict(rows[held, :width])
            return np.linalg.norm(found - positions[held], axis=1).mean()

        widths = sorted({self._features.access_points, rows.shape[1]})
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self._width = min(widths, key=error) if len(widths) > 1 and held.any() else widths[0]
            self._fitted = self._regressor().fit(rows[:, : self._width], positions)

    def predict(self, takes: list[Take]) -> Floats:
        return self._fitted.predict(self._features(takes)[:, : self._width])

    @abstractmethod
    def _regressor(self) -> Any: ...


class ExtraTrees(_OnFeatures):
    def _regressor(self) -> Any:
        return ExtraTreesRegressor(100, max_features=0.33, random_state=0)


class Perceptron(_OnFeatures):
    def _regressor(self) -> Any:
        network = MLPRegressor(hidden_layer_sizes=(128, 64), alpha=1.0, max_iter=100, random_state=0)
        return TransformedTargetRegressor(make_pipeline(StandardScaler(), network), transformer=StandardScaler())


BASELINES: dict[str, tuple[str, type[Localizer]]] = {
    "weighted_nn": ("Weighted neighbours on exponential RSSI", WeightedNeighbours),
    "horus": ("Horus", Horus),
    "extra_trees": ("Extra trees", ExtraTrees),
    "mlp": ("MLP", Perceptron),
}
"""Each one's title and class."""
