"""Scores the drift study's answers."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from driftloc.arrays import Floats
from driftloc.comparison.baselines import BASELINES
from driftloc.evaluation.scores import METHODS
from studies.drift_trials import AFTERWARDS, PARTIAL, RECORDED
from studies.paired import EFFECTS, judged

RESAMPLES = 2000
TITLES = {
    "default": METHODS["default"],
    "none": "No adaptation",
    "mean": "Mean alignment",
    "coral": "CORAL",
    "online_coral": "Online CORAL",
    "transport": "Optimal transport",
    "network": "Network alone, no adversary",
    "dann": "Network alone, adversarial (DANN)",
    **{name: title for name, (title, _) in BASELINES.items()},
    "amplitude_rssi_nn": "Amplitude and RSSI nearest neighbour",
    "amplitude_nn": METHODS["amplitude_nn"],
    "centroid": METHODS["centroid"],
}
SURVEYS = {"one_day": "One-session survey", "whole_survey": "Whole survey"}
KEYS = ["survey", "draw", "ap", "take"]
AGE_BINS = 10


def score_study(scored: pd.DataFrame, surveyed: Collection[int], days: Mapping[int, int] | None) -> dict[str, Any]:
    """From `run_trial`'s rows with their errors. `surveyed` numbers the reference sessions, and `days` dates all."""
    recorded = dict(tuple(scored[scored["case"] == RECORDED].groupby("protocol")))
    if len(surveyed) == 1:
        recorded["one_day"] = recorded["whole_survey"]
    pairs = recorded.get("one_day", recorded["whole_survey"])
    if "one_day" in recorded:
        recorded["one_day_to_reference"] = pairs[pairs["session"].isin(surveyed)]
        recorded["one_day_to_test"] = pairs[~pairs["session"].isin(surveyed)]
    cases = dict(tuple(scored.groupby(["protocol", "case"])))
    centroids = scored[scored["method"] == "centroid"]
    return {
        "pairs": len(pairs.groupby(["survey", "session"])) if "one_day" in recorded else 0,
        **{protocol: method_table(own) for protocol, own in recorded.items() if len(own)},
        "guard": {
            f"{title}, {case}": method_table(_beside(cases[protocol, case], centroids))
            for protocol, title in SURVEYS.items()
            for case in PARTIAL
            if (protocol, case) in cases
        },
        "afterwards": {
            protocol: method_table(_beside(own, centroids))
            for (protocol, case), own in cases.items()
            if case == AFTERWARDS
        },
        "by_age": _by_age(pairs, days),
    }


def method_table(scored: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Each method's accuracy and error, and how both differ from no adaptation on the same takes."""
    means = {method: own.groupby(KEYS)[["error", "right"]].mean() for method, own in scored.groupby("method")}
    table = {}
    for method in (method for method in TITLES if method in means):
        error, right = estimate(means[method])
        table[method] = {
            "title": TITLES[method],
            **_accuracy(right),
            **dict(zip(("mde_m", "mde_low_m", "mde_high_m"), error, strict=True)),
            "captures": len(means[method]),
        }
        if method != "none":
            error, right = estimate((means[method] - means["none"]).dropna())
            difference = dict(zip(("difference_m", "low_m", "high_m"), error, strict=True))
            # In whole centimetres: a steady gain of a millimetre is no effect.
            verdict = judged({key: round(value, 2) for key, value in difference.items()}, EFFECTS[::-1])["verdict"]
            table[method]["versus_none"] = {**difference, "verdict": verdict, **_accuracy(right)}
    return table


def estimate(values: pd.DataFrame) -> list[list[float]]:
    """For each column, indexed by KEYS: the mean over APs of each one's mean, and its 95 % interval.

    One take is answered under many surveys, and one survey answers many takes, so both are resampled.
    """
    rng = np.random.default_rng(0)

    def resampled(size: int) -> Floats:
        return np.vstack([np.ones(size), rng.multinomial(size, np.full(size, 1 / size), RESAMPLES)])

    by_ap = []
    for _, own in values.groupby("ap"):
        grids = [own[column].droplevel("ap").unstack("take").to_numpy(float) for column in own]
        surveys, takes = map(resampled, grids[0].shape)
        count, *sums = (
            ((surveys @ np.nan_to_num(grid)) * takes).sum(axis=1) for grid in (np.isfinite(grids[0]), *grids)
        )
        by_ap.append(np.array(sums) / np.where(count > 0, count, np.nan))
    return [
        [float(means[0]), *np.nanquantile(means[1:], [0.025, 0.975])]
        for means in np.ma.masked_invalid(by_ap).mean(axis=0).filled(np.nan)
    ]


def _accuracy(figures: list[float]) -> dict[str, float]:
    return dict(zip(("accuracy", "accuracy_low", "accuracy_high"), figures, strict=True))


def _beside(scored: pd.DataFrame, centroids: pd.DataFrame) -> pd.DataFrame:
    """Adds the centroid's answers to the same takes."""
    asked = scored.loc[scored["method"] == "default", ["protocol", *KEYS]].drop_duplicates()
    same = asked.merge(centroids.drop(columns=["draw", "ap"]), on=["protocol", "survey", "take"])
    return pd.concat([scored[scored["method"] != "centroid"], same])


def _by_age(pairs: pd.DataFrame, days: Mapping[int, int] | None) -> dict[str, Any]:
    """Means in bins that hold about equally many answers."""
    age = pairs["session"].map(days) - pairs["survey"].map(days) if days else pairs["session"] - pairs["survey"]
    edges = np.unique(age) if age.nunique() <= AGE_BINS else np.quantile(age, np.arange(AGE_BINS) / AGE_BINS)
    binned = pairs.assign(age=age, bin=np.digitize(age, edges))
    means = binned.groupby(["method", "bin", "ap"])[["age", "right", "error"]].mean().groupby(["method", "bin"]).mean()
    means = means.rename(columns={"right": "accuracy", "error": "mde_m"})
    curves = {method: means.loc[method].to_dict("list") for method in TITLES if method in means.index}
    return {"unit": "days" if days else "sessions", "methods": curves}
