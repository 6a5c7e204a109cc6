import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp

from driftloc.arrays import plain
from driftloc.evaluation.scores import error_cdf, interval, interval_words, scorecard, verdicts, with_errors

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
    assert scores["per_capture_m"] == 3.5
    assert (scores["median_m"], scores["p90_m"], scores["accuracy"], scores["coverage_90"]) == (2, 8, 0.75, 0.5)


@pytest.mark.parametrize("count", [3, 5, 80])
def test_the_interval_is_students(count):
    errors = np.random.default_rng(1).exponential(2, count)
    series = pd.Series(errors, pd.MultiIndex.from_product([["A"], range(count)], names=["ap", "take"]))
    assert interval(series) == pytest.approx(tuple(ttest_1samp(errors, 0).confidence_interval()))


def test_a_few_captures_are_too_few_to_tell():
    scored = table({"default": [1, 2, 3], "centroid": [5, 5, 5], "rssi_only": [1, 2, 3]}, "ABC")
    assert list(verdicts(scored)) == ["too_few"]
    assert scorecard(scored)["mde_high_m"] > 4, "one capture of each access point gives no narrow interval"
    assert interval_words(plain(scorecard(scored))["per_ap"]["A"]) == "too few to tell"


def test_ties_count_and_the_distribution_is_in_steps():
    answers = pd.DataFrame({"x": [5.0, 5, 0, 10, 6], "true_x": [0.0, 10, 5, 5, 4]}).assign(y=0, true_y=0)
    assert with_errors(answers, POINTS)["right"].tolist() == [True, True, True, True, False]
    assert set(error_cdf(table({"default": [1, 2, 8]}, "AAA"))["error_m"]) == {1, 2, 8}


def test_a_result_no_better_than_a_baseline_is_called_so():
    ours = np.random.default_rng(0).uniform(1, 3, 30)
    said = verdicts(table({"default": ours, "centroid": ours + 3, "rssi_only": ours[::-1] + 0.02}, "A" * 30))
    assert list(said) == ["rssi_only"]
    assert "no better than RSSI alone" in said["rssi_only"]
