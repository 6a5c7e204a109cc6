"""Scores a model on the reference takes that validation held out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from driftloc.arrays import plain
from driftloc.evaluation.baselines import Baselines
from driftloc.evaluation.scores import scorecard, with_errors
from driftloc.model.model import Model
from driftloc.model.validation import HeldOut, Validated
from driftloc.steps.bursts import Bursts
from driftloc.surveys.survey import Survey


def held_out_answers(held_out: Sequence[HeldOut], survey: Survey[Bursts], model: Model) -> pd.DataFrame:
    """A table of answers with a row per burst and method, and true_x and true_y. Baselines get the same folds."""
    names, numbers = [], []
    for fold in sorted({answer.fold for answer in held_out}):
        baselines = Baselines(survey.select(answer.take for answer in held_out if answer.fold != fold))
        for answer in (answer for answer in held_out if answer.fold == fold):
            truth = survey.position(answer.take)
            for method, found in (answer.positions | baselines.answer(survey[answer.take], pooled=False)).items():
                radii = answer.radii.get(method, np.full(len(found), np.nan))
                names.append((answer.take, method, model.links[answer.link].name))
                numbers.append(np.column_stack([found, radii, np.broadcast_to(truth, found.shape)]))
    table = pd.DataFrame(names, columns=["take", "method", "ap"])
    table = table.loc[table.index.repeat(list(map(len, numbers)))].reset_index(drop=True)
    return table.join(pd.DataFrame(np.vstack(numbers), columns=["x", "y", "radius_90", "true_x", "true_y"]))


def score_validation(validated: Validated, survey: Survey[Bursts]) -> tuple[Model, pd.DataFrame]:
    """The model with its `validation` and `point_errors`, and the held-out answers with their errors."""
    model, points = validated.model, survey.points
    scored = with_errors(held_out_answers(validated.held_out, survey, model), points)
    scores = {**scorecard(scored), "weights": model.fusions["default"].weights}
    if validated.revisits:
        revisits = held_out_answers(validated.revisits, survey, model)
        # Networks are validated across points, so here they have seen the held-out session.
        scores["revisits"] = scorecard(with_errors(revisits[revisits["method"] != "network"], points))
    errors = scored[scored["method"] == "default"].groupby(["true_x", "true_y"])["error"].mean()
    at_points = errors.reindex(pd.MultiIndex.from_arrays(points.T)).to_numpy()
    return replace(model, validation=plain(scores), point_errors=at_points), scored
