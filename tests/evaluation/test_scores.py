import numpy as np
import pandas as pd
import pytest
from scipy.stats import bootstrap

from driftloc.evaluation.scores import interval, scorecard, verdicts, with_errors

POINTS = np.array([[0.0, 0.0], [10.0, 0.0]])


def table(errors_by_method, aps):
    rows = [
        (f"c{index}", method, ap, error, 0.0, 2.5, 0.0, 0.0)
        for method, errors in errors_by_method.items()
        for index, (ap, error) in enumerate(zip(aps, errors, strict=True))
    ]
    return with_errors(
        pd.DataFrame(rows, columns=["take", "method", "ap", "x", "y", "radius_90", "true_x", "true_y"]), POINTS
    )


def test_known_scores():
    scores = scorecard(table({"default": [1, 2, 3, 8], "centroid": [5, 5, 5, 5]}, "AAAB"))
    assert (scores["mde_m"], scores["centroid_mde_m"], scores["per_ap"]["A"]["mde_m"]) == (5, 5, 2)
    assert (scores["median_m"], scores["p90_m"], scores["accuracy"], scores["coverage_90"]) == (2, 8, 0.75, 0.5)


def test_the_interval_agrees_with_scipy():
    errors = np.random.default_rng(1).exponential(2, 80)
    series = pd.Series(errors, pd.MultiIndex.from_product([["A"], range(80)], names=["ap", "take"]))
    expected = bootstrap((errors,), np.mean, method="percentile", rng=0).confidence_interval
    assert interval(series) == pytest.approx(tuple(expected), abs=0.04)


def test_a_result_no_better_than_a_baseline_is_called_so():
    ours = np.random.default_rng(0).uniform(1, 3, 30)
    said = verdicts(table({"default": ours, "centroid": ours + 3, "rssi_only": ours[::-1] + 0.02}, "A" * 30))
    assert list(said) == ["rssi_only"]
    assert "no better than RSSI alone" in said["rssi_only"]
