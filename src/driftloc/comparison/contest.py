"""Our answers on a survey, and those of any other model to the very same takes."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from driftloc.arrays import Floats
from driftloc.comparison.baselines import BASELINES
from driftloc.comparison.outside import answers_of
from driftloc.comparison.trials import Trial, on_folds, on_test
from driftloc.errors import DriftlocError
from driftloc.evaluation.answers import PROTOCOLS, predict
from driftloc.evaluation.baselines import Baselines
from driftloc.evaluation.scores import interval, mde, summary, take_errors, with_errors
from driftloc.evaluation.sessions import follow_sessions
from driftloc.evaluation.truths import beside_truth
from driftloc.fitting import Fitted
from driftloc.parallel import one_thread, parallel_map

FIGURES = ("mde_m", "mde_low_m", "mde_high_m", "median_m", "p90_m", "accuracy")


@dataclass(frozen=True)
class Contest:
    """ours: by method, the answers with their errors. Those of `default` are the rows that `trials` ask for.

    on_test: whether they are of test takes, or of the reference's held-out ones. points: the surveyed ones [n, 2].
    """

    ours: dict[str, pd.DataFrame]
    trials: list[Trial]
    on_test: bool
    points: Floats

    @classmethod
    @one_thread()
    def of(cls, fitted: Fitted, protocols: Collection[str] = PROTOCOLS) -> Contest:
        model, decoded, reference = fitted.model, fitted.decoded, fitted.prepared.survey
        if not model.area.placed:
            raise DriftlocError("The survey names rooms alone, and a comparison is in metres. Give x and y.")
        learnt = len(decoded.test_sessions) - ("afterwards" not in protocols)
        states = follow_sessions(model, decoded.test, decoded.strangers, learnt)
        found = predict(model, decoded.test, decoded.strangers, states, Baselines(reference), None, protocols).takes
        found = beside_truth(found, decoded.truth, decoded.walls).dropna(subset=["x", "true_x"])
        # An outside model names no floor, so every method's right point is judged without one.
        scored = with_errors((found if len(found) else fitted.held_out).assign(true_floor=""), reference.points)
        ours = {str(method): own.reset_index(drop=True) for method, own in scored.groupby("method")}
        return cls(
            ours, (on_test if len(found) else on_folds)(fitted, ours["default"]), len(found) > 0, reference.points
        )

    def __len__(self) -> int:
        return len(self.ours["default"])

    def scored(self, positions: Floats) -> pd.DataFrame:
        """Another model's answers [rows, 2] with their errors."""
        return with_errors(
            self.ours["default"].assign(x=positions[:, 0], y=positions[:, 1], radius_90=np.nan), self.points
        )

    def baselines(self) -> dict[str, pd.DataFrame]:
        """The strong ones, by name."""
        classes = [own for _, own in BASELINES.values()]
        found = parallel_map(lambda own: answers_of(own, self.trials, len(self)).live, classes, "baselines")
        return dict(zip(BASELINES, map(self.scored, found), strict=True))


def paired_figures(scored: pd.DataFrame, ours: pd.DataFrame) -> dict[str, Any]:
    """One method's errors, and its mean error less ours, take by take."""
    figures, paired = summary(scored), (take_errors(scored) - take_errors(ours)).dropna()
    low, high = interval(paired)
    difference = {"difference_m": mde(paired), "difference_low_m": low, "difference_high_m": high}
    return {key: figures[key] for key in FIGURES} | difference
