"""Scores an outside model and the baselines on the very takes that ours answered, and probes it for leaks."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from driftloc.arrays import Floats, plain
from driftloc.comparison.baselines import BASELINES
from driftloc.comparison.outside import Localizer, answers_of, blaming
from driftloc.comparison.trials import Trial, on_folds, on_test
from driftloc.errors import DriftlocError
from driftloc.evaluation.probes import LEAKING
from driftloc.evaluation.scores import METHODS, interval, interval_words, mde, summary, take_errors, with_errors
from driftloc.fitting import Fitted, assess
from driftloc.parallel import one_thread, parallel_map
from driftloc.params import Params

OURS = {"default": "driftloc", "afterwards": "driftloc, afterwards", "untracked": "driftloc, each window alone"}
PLAIN = ("rssi_only", "amplitude_nn", "scan_nn", "centroid")
FIGURES = ("mde_m", "mde_low_m", "mde_high_m", "median_m", "p90_m", "accuracy")


def compare(fitted: Fitted, params: Params, outside: type[Localizer], file: str) -> dict[str, Any]:
    """`methods` by name, each with its paired difference from ours; `warnings`; and what was scored."""
    name, adapted = outside.__name__, f"{outside.__name__}_afterwards"
    if not fitted.model.area.placed:
        raise DriftlocError("The survey names rooms alone, and a comparison is in metres. Give x and y.")
    if name in {*OURS, *PLAIN, *BASELINES}:
        raise DriftlocError(f"{file}: {name} is the name of one of driftloc's own methods. Rename the class.")
    found = assess(fitted, params)
    # An outside model names no floor, so every method's right point is judged without one.
    points = fitted.prepared.survey.points
    by_method = with_errors(found.scores.scored.assign(true_floor=""), points).groupby("method")
    scored = {method: own.reset_index(drop=True) for method, own in by_method}
    ours, warnings = scored["default"], found.probes["warnings"]
    with one_thread():
        trials = (on_test if found.scores.on_test else on_folds)(fitted, ours)

    def beside(positions: Floats) -> pd.DataFrame:
        return with_errors(ours.assign(x=positions[:, 0], y=positions[:, 1]), points)

    with blaming(file):
        theirs = answers_of(outside, trials, len(ours))
        misled = beside(answers_of(outside, list(map(_mislabelled, trials)), len(ours), adapting=False).live)
    simple = parallel_map(lambda own: answers_of(own[1], trials, len(ours)).live, [*BASELINES.values()], "baselines")
    scored |= dict(zip([name, *BASELINES], map(beside, [theirs.live, *simple]), strict=True))
    scored |= {} if theirs.afterwards is None else {adapted: beside(theirs.afterwards)}
    titles = {name: name, adapted: f"{name}, afterwards", **OURS}
    titles |= {key: title for key, (title, _) in BASELINES.items()} | {key: METHODS[key] for key in PLAIN}
    return plain(
        {
            "scored_on": found.scores.metrics["scored_on"],
            "captures": ours["take"].nunique(),
            "methods": {key: _figures(title, scored[key], ours) for key, title in titles.items() if key in scored},
            "warnings": warnings | dict(_model_warnings(name, theirs.peeked, misled, scored["centroid"])),
        }
    )


def table(compared: dict[str, Any]) -> Iterator[str]:
    """The lines of a Markdown table, with its caption."""
    yield f"Blind errors in metres on {compared['captures']} {compared['scored_on']}, with 95 % intervals.\n"
    yield "| Method | Mean | Median | 90th percentile | Right point | Mean less driftloc's, paired |"
    yield "|---|---|---|---|---|---|"
    for key, own in compared["methods"].items():
        paired = {end: own[end.replace("mde", "difference")] for end in ("mde_low_m", "mde_high_m")}
        difference = "" if key == "default" else f"{own['difference_m']:+.2f} ({interval_words(paired)})"
        spread = f"{own['median_m']:.2f} | {own['p90_m']:.2f} | {100 * own['accuracy']:.0f} %"
        yield f"| {own['title']} | {own['mde_m']:.2f} ({interval_words(own)}) | {spread} | {difference} |"


def _figures(title: str, scored: pd.DataFrame, ours: pd.DataFrame) -> dict[str, Any]:
    figures, paired = summary(scored), (take_errors(scored) - take_errors(ours)).dropna()
    low, high = interval(paired)
    difference = {"difference_m": mde(paired), "difference_low_m": low, "difference_high_m": high}
    return {"title": title, **{key: figures[key] for key in FIGURES}, **difference}


def _mislabelled(trial: Trial) -> Trial:
    return replace(trial, positions=np.random.default_rng(0).permutation(trial.positions))


def _model_warnings(name: str, peeked: bool, misled: pd.DataFrame, centroid: pd.DataFrame) -> Iterator[tuple[str, str]]:
    if peeked:
        yield (
            "not_live",
            f"{name} answers a take differently when it is asked with others, so each was asked alone. "
            "Learn from a session in adapt(takes), and keep predict free of state and chance.",
        )
    errors, guess = take_errors(misled), take_errors(centroid)
    if mde(errors) < LEAKING * mde(guess) and interval(errors - guess)[1] < 0:
        yield (
            "outside_knowledge",
            f"Fitted to shuffled positions, {name} still errs by only {mde(errors):.2f} m, where the centroid gives "
            f"{mde(guess):.2f} m. It knows the site from elsewhere, so its score is not blind. Learn in fit alone.",
        )
