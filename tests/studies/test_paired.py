import numpy as np
import pandas as pd
import pytest
from scipy import stats

from studies.paired import judged, paired, paired_over_seeds


def by_seed(values):
    """From [seeds, captures] of one AP."""
    index = pd.MultiIndex.from_product([range(len(values)), ["a"], range(len(values[0]))], names=["seed", "ap", "take"])
    return pd.Series(np.ravel(values), index)


def test_each_ap_has_an_equal_say():
    index = pd.MultiIndex.from_tuples([("a", 0), ("a", 1), ("a", 2), ("b", 3)], names=["ap", "take"])
    figures = paired(pd.Series([1.0, 1.0, 1.0, 3.0], index))
    assert figures["difference_m"] == 2.0 == pytest.approx((figures["low_m"] + figures["high_m"]) / 2)
    assert figures["low_m"] < 1, "one capture cannot vouch for its access point"


def test_seeds_that_agree_leave_the_interval_of_the_captures():
    differences = np.random.default_rng(0).normal(0.3, 1, 400)
    figures = paired_over_seeds(by_seed([differences] * 3))
    expected = stats.ttest_1samp(differences, 0).confidence_interval()
    assert (figures["low_m"], figures["high_m"]) == pytest.approx(expected, abs=0.015)


def test_one_lucky_seed_is_no_effect_however_many_captures_agree():
    figures = paired_over_seeds(by_seed([[value] * 100 for value in (0.9, 0.0, -0.1)]))
    assert (figures["low_m"], figures["high_m"]) == pytest.approx(
        stats.ttest_1samp([0.9, 0, -0.1], 0).confidence_interval()
    )
    assert judged(figures)["verdict"] == "no clear effect"


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [(0.1, 0.2, "helps"), (-0.2, -0.1, "hurts"), (-0.1, 0.2, "no clear effect"), (0, 0, "no clear effect")],
)
def test_a_verdict_needs_the_interval_clear_of_zero(low, high, verdict):
    assert judged({"low_m": low, "high_m": high})["verdict"] == verdict
