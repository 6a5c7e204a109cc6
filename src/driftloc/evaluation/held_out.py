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
from driftloc.surveys.area import Area
from driftloc.surveys.survey import Position, Survey


def held_out_answers(held_out: Sequence[HeldOut], survey: Survey[Bursts], model: Model) -> pd.DataFrame:
    """A table of answers with a row per burst and method, and true_x, true_y, true_floor and true_room.

    Nearest neighbours get the same folds. The centroid is the whole survey's: without a fold, it would lean away
    from that fold, and flatter everything else.
    """
    names, numbers, places, whole, area = [], [], [], Baselines(survey), model.area
    cell = area.point_numbers()
    for fold in sorted({answer.fold for answer in held_out}):
        own = [answer for answer in held_out if answer.fold == fold]
        baselines = Baselines(survey.without(own[0].with_it))
        for answer in own:
            true_floor, *truth = place = survey.place(answer.take)
            simple = baselines.answer(survey[answer.take], pooled=False)
            simple["centroid"] = whole.centroid(answer.link, len(answer.errors["default"]))
            for method, found in (answer.positions | {name: each[0] for name, each in simple.items()}).items():
                radii = answer.radii.get(method, np.full(len(found), np.nan))
                true_room = area.room_name(area.room[cell[place]]) or ""
                names.append((answer.take, method, model.links[answer.link].name, true_floor, true_room))
                numbers.append(np.column_stack([found, radii, np.broadcast_to(truth, found.shape)]))
                if method in simple:
                    places += [(on, area.room_at((on, x, y)) or "") for (x, y), on in zip(*simple[method], strict=True)]
                else:
                    both = zip(answer.floors[method], answer.rooms[method], strict=True)
                    places += [(area.floors[floor], area.room_name(room) or "") for floor, room in both]
    table = pd.DataFrame(names, columns=["take", "method", "ap", "true_floor", "true_room"])
    table = table.loc[table.index.repeat(list(map(len, numbers)))].reset_index(drop=True)
    table = table.join(pd.DataFrame(places, columns=["floor", "room"]))
    return table.join(pd.DataFrame(np.vstack(numbers), columns=["x", "y", "radius_90", "true_x", "true_y"]))


def doubt_words(position: Position, metres: float) -> str:
    return (
        f"is said to be at ({position[0]:g}, {position[1]:g}), but its signal fits a place {metres:.0f} m from there. "
        "Check its x and y. Answers near it count as guesses."
    )


def score_validation(validated: Validated, survey: Survey[Bursts]) -> tuple[Model, pd.DataFrame]:
    """The model with its `validation` and `point_errors`, and the held-out answers with their errors."""
    model, points = validated.model, survey.points
    scored = with_errors(held_out_answers(validated.held_out, survey, model), points)
    scores = {**scorecard(scored), "weights": model.fusions["default"].weights}
    if model.area.placed:
        scores["in_area_m"] = _in_area(scores["mde_m"], scores["centroid_mde_m"], model.area)
    if validated.doubted:
        doubted = validated.doubted.items()
        scores["doubts"] = [f"A reference capture {doubt_words(survey.position(take), far)}" for take, far in doubted]
    if validated.revisits:
        revisits = held_out_answers(validated.revisits, survey, model)
        # Networks are validated across points, so here they have seen the held-out session.
        scores["revisits"] = scorecard(with_errors(revisits[revisits["method"] != "network"], points))
    errors = scored[scored["method"] == "default"].groupby(["true_floor", "true_x", "true_y"])["error"].mean()
    at_points = errors.reindex(pd.MultiIndex.from_tuples(survey.places)).to_numpy()
    return replace(model, validation=plain(scores), point_errors=at_points), scored


def _in_area(error: float, centroid_error: float, area: Area) -> float:
    """The held-out `error` carried over to a device anywhere in the area, in metres.

    A small survey's points lie on its rim, where a guess errs more than it does inside. So the share of the error
    that is the centroid's is scaled as the centroid's would be.
    """
    points = area.cells[: area.points]
    inside, at_points = (np.linalg.norm(own - points.mean(axis=0), axis=1).mean() for own in (area.cells, points))
    return float(error * (1 + (inside / at_points - 1) * min(1, error / centroid_error)))
