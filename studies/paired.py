"""Paired comparisons of two ways to answer the same takes."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from driftloc.evaluation.scores import interval, mde

EFFECTS = ("hurts", "no clear effect", "helps")


def paired(differences: pd.Series) -> dict[str, Any]:
    """The difference in MDE with its 95 % interval, from differences in metres by (ap, take)."""
    low, high = interval(differences)
    return {"difference_m": mde(differences), "low_m": low, "high_m": high}


def over_seeds(values: pd.Series) -> pd.Series:
    """The mean by (ap, take) of values by (seed, ap, take)."""
    return values.groupby(["ap", "take"]).mean()


def paired_over_seeds(differences: pd.Series) -> dict[str, Any]:
    """`paired` for differences by (seed, ap, take).

    Resampling takes cannot see the luck of a seed, so the interval also covers Student's interval over seeds.
    """
    figures = paired(over_seeds(differences))
    by_seed = [mde(own) for _, own in differences.groupby("seed")]
    if len(by_seed) > 1:
        half = stats.t.ppf(0.975, len(by_seed) - 1) * np.std(by_seed, ddof=1) / np.sqrt(len(by_seed))
        figures["low_m"] = min(figures["low_m"], figures["difference_m"] - half)
        figures["high_m"] = max(figures["high_m"], figures["difference_m"] + half)
    return {**figures, "seed_differences_m": by_seed}


def judged(figures: dict[str, Any], words: tuple[str, str, str] = EFFECTS) -> dict[str, Any]:
    """Adds a verdict: `words` are for an interval that lies below zero, reaches it, and lies above it."""
    below, unclear, above = words
    return {**figures, "verdict": below if figures["high_m"] < 0 else above if figures["low_m"] > 0 else unclear}


def seeded_errors(scored: pd.DataFrame) -> pd.Series:
    """One method's mean error by (seed, ap, take)."""
    return scored.groupby(["seed", "ap", "take"])["error"].mean()


def seeded_mde(errors: pd.Series) -> dict[str, float]:
    """The MDE and its interval over takes, from errors by (seed, ap, take)."""
    means = over_seeds(errors)
    return dict(zip(("mde_m", "mde_low_m", "mde_high_m"), (mde(means), *interval(means)), strict=True))
