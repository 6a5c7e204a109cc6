"""Scores the tracker on walks assembled from takes that were each taken standing still."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import PositiveFloat

from driftloc import archive
from driftloc.arrays import Floats
from driftloc.evaluation.scores import interval, mde
from driftloc.live.tracker import Tracker
from driftloc.model.estimate import estimate
from driftloc.model.model import Model
from driftloc.model.params import TrackerParams
from driftloc.options import option, section
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.tables import read_table
from driftloc.pipeline.truth import read_truth
from studies.inputs import study_params

METHODS = ("tracking", "single", "centroid")
REFERENCE, TEST = "held-out reference captures", "test captures"
NOTE = "Walks are assembled from captures that were each taken standing still. Nobody walked them."


@section("tracking")
class TrackingParams:
    seed: int = option(0, "Seeds the walks.", ge=0)
    walks: int = option(60, "Walks per access point.", ge=1)
    captures: int = option(12, "The most captures in a walk.", ge=2)
    step: float = option(4.0, "The longest step between two captures of a walk, in metres.", gt=0)
    interval: float = option(4.0, "Seconds that a step is taken to last.", gt=0)
    speeds: tuple[PositiveFloat, ...] = option(
        (0.5, 0.8, 1.2), "Tracker speeds to try, in metres a second. The best on reference walks is used.", min_length=1
    )


@dataclass(frozen=True)
class Walk:
    """A row per step: the takes' ids, true positions [n, 2], centroid answers [n, 2] and posteriors [n, C]."""

    ap: str
    takes: list[str]
    truth: Floats
    centroid: Floats
    posteriors: list[Floats]


def random_route(positions: Floats, params: TrackingParams, rng: np.random.Generator) -> list[int]:
    """Indices into positions [n, 2]: start anywhere, and step to a random unvisited one in reach while there is one."""
    route = [int(rng.integers(len(positions)))]
    while len(route) < params.captures:
        in_reach = np.linalg.norm(positions - positions[route[-1]], axis=1) <= params.step
        in_reach[route] = False
        if not in_reach.any():
            break
        route.append(int(rng.choice(np.flatnonzero(in_reach))))
    return route


def assemble_walks(answers: pd.DataFrame, posteriors: Mapping[str, Floats], params: TrackingParams) -> list[Walk]:
    """From a table of answers with true_x and true_y, and each take's posteriors [bursts, C].

    Each visit to a take draws one of its bursts. Captures without coordinates are left out.
    """
    rng = np.random.default_rng(params.seed)
    usable = answers[answers["method"] == "centroid"].dropna(subset="true_x").drop_duplicates("take")
    walks = []
    for ap, own in usable.sort_values("take").groupby("ap"):
        ids, truth, centroid = own["take"].tolist(), own[["true_x", "true_y"]].to_numpy(), own[["x", "y"]].to_numpy()
        for _ in range(params.walks):
            route = random_route(truth, params, rng)
            takes = [ids[index] for index in route]
            drawn = [posteriors[take][rng.integers(len(posteriors[take]))] for take in takes]
            walks.append(Walk(str(ap), takes, truth[route], centroid[route], drawn))
    return walks


def follow(walks: Sequence[Walk], model: Model, motion: TrackerParams, interval_s: float) -> pd.DataFrame:
    """A row per step, counted from 1, with the error of each of METHODS in metres. Each walk starts a new tracker."""
    rows, area = [], model.area
    cells = np.arange(len(area.cells))
    for walk in walks:
        tracker = Tracker(area, motion)
        beliefs = [tracker.update(posterior, interval_s) for posterior in walk.posteriors]
        both = (estimate(np.array(own, float), cells, area, model.params.fusion) for own in (beliefs, walk.posteriors))
        found = [*(own.positions for own in both), walk.centroid]
        errors = np.linalg.norm(found - walk.truth, axis=-1).T
        rows += [(walk.ap, take, step + 1, *errors[step]) for step, take in enumerate(walk.takes)]
    return pd.DataFrame(rows, columns=["ap", "take", "step", *METHODS])


def by_take(steps: pd.DataFrame, values: pd.Series) -> pd.Series:
    """Each take's contribution to its AP's mean of `values` over steps, by (ap, take), with the same mean.

    Walks reuse takes, so steps are far from independent. Resampling these contributions resamples
    whole takes with all their visits.
    """
    mean = values.groupby(steps["ap"]).mean()
    excess = (values - steps["ap"].map(mean)).groupby([steps["ap"], steps["take"]])
    visits = excess.size().groupby("ap").transform("mean")
    return (excess.sum() / visits).add(mean, level="ap")


def walk_scores(steps: pd.DataFrame) -> dict[str, Any]:
    """Each method's error, and `difference`: tracking minus single fixes, paired."""
    columns = {method: steps[method] for method in METHODS} | {"difference": steps["tracking"] - steps["single"]}
    scores: dict[str, Any] = {}
    for name, values in columns.items():
        contributions = by_take(steps, values)
        low, high = interval(contributions)
        scores[name] = {"mde_m": mde(contributions), "mde_low_m": low, "mde_high_m": high}
    return {
        **scores,
        "beats_single": scores["difference"]["mde_high_m"] < 0,
        "walks": int((steps["step"] == 1).sum()),
        "steps": len(steps),
        "captures": steps["take"].nunique(),
        "per_ap": {
            ap: {method: {"mde_m": own[method].mean()} for method in METHODS} for ap, own in steps.groupby("ap")
        },
    }


def read_posteriors(path: Path, cells: int) -> dict[str, Floats]:
    """By take, each [answers, all of the area's `cells`]."""
    posteriors = {}
    for take, columns in read_table(path).items():
        posteriors[take] = np.zeros((columns["probability"].shape[1], cells), np.float32)
        posteriors[take][:, columns["cell"]] = columns["probability"].T
    return posteriors


def by_step(steps: pd.DataFrame) -> dict[str, list[float]]:
    """Each method's mean error at each step of a walk."""
    return steps.groupby(["step", "ap"])[list(METHODS)].mean().groupby("step").mean().to_dict("list")


def main(site: Site) -> None:
    params = study_params(site, TrackingParams)
    model = archive.load(site.data / "train" / "model.fit", Model)

    def tracked(walks: Sequence[Walk], speed: float) -> pd.DataFrame:
        return follow(walks, model, replace(site.params[TrackerParams], speed=speed), params.interval)

    def walks(stage: str, answers: pd.DataFrame) -> list[Walk]:
        posteriors = read_posteriors(site.data / stage / "posteriors.parquet", len(model.area.cells))
        return assemble_walks(answers, posteriors, params)

    reference = walks("train", pd.read_parquet(site.data / "train" / "held_out.parquet"))
    trials = {speed: tracked(reference, speed) for speed in params.speeds}
    validation = {speed: walk_scores(steps) for speed, steps in trials.items()}
    errors = {speed: scores["tracking"]["mde_m"] for speed, scores in validation.items()}
    speed = min(errors, key=errors.__getitem__)

    steps = {REFERENCE: trials[speed]}
    truth = read_truth(site)
    if test := walks("predict", pd.read_parquet(site.data / "predict" / "takes.parquet").merge(truth, on="take")):
        steps[TEST] = tracked(test, speed)
    scored_on = TEST if test else REFERENCE
    scores = walk_scores(steps[scored_on])
    site.write_metrics(
        "tracking",
        {
            "assembled": True,
            "notes": [NOTE],
            "scored_on": scored_on,
            "speed_m_s": speed,
            **scores,
            "validation": {**validation[speed], "mde_m_by_speed": errors},
            "by_step": {title: by_step(table) for title, table in steps.items()},
        },
    )
    tracking, single, centroid = (scores[method]["mde_m"] for method in ("tracking", "single", "centroid"))
    print(
        f"{site.label}, walks assembled from {scored_on}: tracker {tracking:.2f} m, "
        f"single fixes {single:.2f} m, centroid {centroid:.2f} m"
    )


if __name__ == "__main__":
    run_stage(main)
