"""Scores an outside model and the baselines on the very takes that ours answered, and probes it for leaks."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from driftloc.arrays import plain
from driftloc.comparison.baselines import BASELINES
from driftloc.comparison.contest import Contest, paired_figures
from driftloc.comparison.outside import Localizer, answers_of, blaming
from driftloc.comparison.trials import Trial
from driftloc.errors import DriftlocError
from driftloc.evaluation.probes import LEAKING, probe
from driftloc.evaluation.scores import METHODS, interval, interval_words, mde, take_errors
from driftloc.fitting import Fitted
from driftloc.parallel import one_thread
from driftloc.params import Params
from driftloc.surveys.links import DecodeParams

OURS = {
    "default": "driftloc",
    "afterwards": "driftloc, afterwards",
    "frozen": "driftloc, frozen",
    "untracked": "driftloc, each window alone",
}
PLAIN = ("rssi_only", "amplitude_nn", "scan_nn", "centroid")
SIMPLE = {key: title for key, (title, _) in BASELINES.items()} | {key: METHODS[key] for key in PLAIN}


def compare(fitted: Fitted, params: Params, outside: type[Localizer] | None = None, file: str = "") -> dict[str, Any]:
    """`methods` by name, each with its paired difference from ours; `warnings`; and what was scored."""
    if outside and outside.__name__ in OURS | SIMPLE:
        raise DriftlocError(f"{file}: {outside.__name__} is the name of one of driftloc's methods. Rename the class.")
    contest = Contest.of(fitted)
    with blaming(file):
        theirs, warnings = _outside_answers(outside, contest) if outside else ({}, {})
    with one_thread():
        warnings = probe(fitted.table, fitted.decoded.links, params[DecodeParams])[0]["warnings"] | warnings
    scored, ours = contest.ours | contest.baselines() | theirs, contest.ours["default"]
    titles = {key: re.sub("_(afterwards|frozen)$", r", \1", key) for key in theirs} | OURS | SIMPLE
    methods = {key: {"title": own, **paired_figures(scored[key], ours)} for key, own in titles.items() if key in scored}
    scored_on = "test captures" if contest.on_test else "held-out reference captures"
    return plain({"scored_on": scored_on, "captures": ours["take"].nunique(), "methods": methods, "warnings": warnings})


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


def _outside_answers(outside: type[Localizer], contest: Contest) -> tuple[dict[str, pd.DataFrame], dict[str, str]]:
    """Its answers in each protocol, and what the probes say of it."""
    name, trials, rows = outside.__name__, contest.trials, len(contest)
    found = answers_of(outside, trials, rows)
    positions = {name: found.live}
    if found.afterwards is not None:
        frozen = answers_of(outside, trials, rows, adapting=False).live
        positions |= {f"{name}_afterwards": found.afterwards, f"{name}_frozen": frozen}
    misled = contest.scored(answers_of(outside, list(map(_mislabelled, trials)), rows, adapting=False).live)
    warnings = dict(_model_warnings(name, found.peeked, misled, contest.ours["centroid"]))
    return {key: contest.scored(own) for key, own in positions.items()}, warnings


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
