"""Scores the tracker on real walks: along surveyed routes, played in other ways, and between the routes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from driftloc.captures.stream import Stream
from driftloc.comparison.contest import Contest
from driftloc.comparison.trials import on_test
from driftloc.errors import DriftlocError
from driftloc.evaluation.answers import Row, answer_table, row_of
from driftloc.evaluation.baselines import Baselines
from driftloc.evaluation.scores import summary, with_errors
from driftloc.evaluation.truths import beside_truth
from driftloc.fitting import Fitted, fit_rows
from driftloc.live.replay import followed
from driftloc.model.state import State
from driftloc.options import option, section
from driftloc.parallel import parallel_map
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.truth import read_rows
from driftloc.surveys.sessions import natural_key
from studies.inputs import study_params

RETRACED, BETWEEN = "retraced", "between routes"


@section("tracking")
class TrackingParams:
    speeds: tuple[float, ...] = option((-1.0, 0.5, 2.0), "At which the walks are also played. Below 0 is backwards.")


def played(streams: list[Stream], speed: float) -> list[Stream]:
    """A quicker device sends no more frames a second, so some are left out."""
    step = round(speed) if abs(speed) > 1 else int(np.sign(speed))
    return [replace(own, time_ns=np.rint(own.times / speed).astype(np.int64))[::step] for own in streams]


def track(fitted: Fitted, speed: float = 1.0, links: slice = slice(None)) -> pd.DataFrame:
    """The test walks' answers with their errors, frozen and on the move."""
    model, test, baselines = fitted.model, fitted.decoded.test, Baselines(fitted.prepared.survey)

    def rows(take: str) -> Iterator[Row]:
        for time_s, found in followed(model, played(list(test[take].values())[links], speed), State()):
            fixes = {"default": found.tracked, "no_routes": found.on_map, "untracked": found.single}
            own = [row_of(take, method, "", fix) for method, fix in fixes.items()]
            own += [
                Row(take, name, "", x, y, floor=on)
                for name, (((x, y),), (on,)) in baselines.answer(found.heard).items()
            ]
            yield from (row._replace(time_s=speed * time_s) for row in own)

    walks = [take for take in test if test.labels[take].walk]
    if not walks:
        raise DriftlocError(
            "This study needs test rows with a path. Take the site off its list in studies/params.yaml."
        )
    answers = answer_table(row for own in parallel_map(lambda take: list(rows(take)), walks, "walks") for row in own)
    return beside_truth(answers, fitted.decoded.truth).dropna(subset="true_x")


def with_baselines(fitted: Fitted) -> pd.DataFrame:
    """The answers of `track`, and those of the strong baselines to the same windows."""
    answers = track(fitted)
    ours = answers[answers["method"] == "default"].reset_index(drop=True)
    strong = Contest({"default": ours}, on_test(fitted, ours), True, fitted.prepared.survey.points).baselines()
    return pd.concat([answers, *(own[answers.columns].assign(method=name) for name, own in strong.items())])


def scores(answers: pd.DataFrame) -> dict[str, Any]:
    """By method. Walks are the samples."""
    scored, default = with_errors(answers, np.zeros((1, 2))), answers[answers["method"] == "default"]
    found = {str(method): summary(own) for method, own in scored.groupby("method")}
    within = (scored["error"][scored["method"] == "default"] <= 0.05).mean()
    return found | {"walks": default["take"].nunique(), "answered": default["x"].notna().mean(), "within_5_cm": within}


def between(rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Every other route is surveyed and the rest are tested, and then the other way round."""
    names = sorted(set(rows["point"]), key=natural_key)
    for surveyed in (names[::2], names[1::2]):
        yield rows[rows["point"].isin(surveyed) == (rows["role"] == "reference")]


def main(site: Site) -> None:
    params, rows = study_params(site, TrackingParams), read_rows(site)
    fitted = fit_rows(rows, site.params)
    answers = {RETRACED: with_baselines(fitted)}
    for speed in params.speeds:
        answers["backwards" if speed == -1 else f"at {speed:g} times the speed"] = track(fitted, speed)
    answers["without the first link"] = track(fitted, links=slice(1, None))
    halves = [with_baselines(fit_rows(own, site.params)) for own in between(rows)]
    found = {name: scores(own) for name, own in (answers | {BETWEEN: pd.concat(halves)}).items()}
    found[BETWEEN]["coverage_by_half"] = [scores(own)["default"]["coverage_90"] for own in halves]
    site.write_metrics("tracking", {"protocols": found})
    for name, own in found.items():
        print(f"{site.label}, {name}: {own['default']['mde_m']:.3f} m, centroid {own['centroid']['mde_m']:.3f} m")


if __name__ == "__main__":
    run_stage(main)
