import numpy as np
import pandas as pd
import pytest
import yaml
from projects import ROOT

from driftloc import read_capture
from driftloc.evaluation.discriminator import compare, covariance_distance, discriminator, packet_features, project
from driftloc.evaluation.pairs import pair_references, pair_tests


def survey(*rows):
    return pd.DataFrame(rows, columns=["take", "role", "session", "point", "x", "y"])


def test_the_published_pair_gives_the_published_table(shared):
    files = ("ref/ref_204_1_3500.pcap", "test/test_204_1_100.pcap")
    reference, test = (
        packet_features(read_capture(shared / "datasets/csu/data" / file).streams()[0]) for file in files
    )
    measured = compare(reference, test, splits=15)
    assert reference.shape == (3500, 52)
    for name, quoted in yaml.safe_load((ROOT / "studies" / "published.yaml").read_text())["drift"].items():
        assert measured[name]["covariance_distance"] == pytest.approx(quoted["covariance_distance"], abs=0.1)
        assert measured[name]["discriminator"] == pytest.approx(quoted["discriminator"], abs=0.04)


def test_covariance_distance_agrees_with_numpy():
    first, second = np.random.default_rng(0).normal(size=(2, 50, 4)) * [[[1]], [[3]]]
    assert covariance_distance(first, second) == pytest.approx(np.linalg.norm(np.cov(first.T) - np.cov(second.T)))


def test_unequal_captures_of_one_distribution_score_chance():
    rng = np.random.default_rng(0)
    assert discriminator(rng.normal(size=(3000, 30)), rng.normal(size=(150, 30)), 10, rng) == pytest.approx(
        0.5, abs=0.06
    )


def test_each_alignment_removes_its_own_order_of_drift():
    rng = np.random.default_rng(0)
    found = compare(rng.normal(size=(400, 4)), 8 + 2 * rng.normal(size=(200, 4)), splits=3)
    assert found["none"]["discriminator"] > 0.98 > 0.6 > found["mean"]["discriminator"]
    assert found["mean"]["covariance_distance"] == pytest.approx(found["none"]["covariance_distance"])
    assert found["coral"]["covariance_distance"] < 0.01
    assert found["noise"]["covariance_distance"] < 0.01


def test_the_projection_takes_its_axes_from_the_reference_alone():
    rng = np.random.default_rng(0)
    view = project(rng.normal(size=(300, 3)) * [0.01, 5, 2], rng.normal(size=(100, 3)) * [50, 0.5, 0.5])
    assert view.reference.std(axis=0) == pytest.approx([5, 2], rel=0.15)
    assert view.target["none"].std(axis=0).max() < 1
    assert view.target["coral"].std(axis=0) == pytest.approx(view.reference.std(axis=0), rel=0.02)


def test_a_test_capture_pairs_by_name_then_by_distance():
    rows = survey(
        ("old", "reference", "day2", "A", 0.0, 0.0),
        ("new", "reference", "day10", "A", 0.0, 0.0),
        ("b", "reference", "day2", "B", 5.0, 0.0),
        ("named", "test", "day11", "A", 4.0, 0.0),
        ("near", "test", "day11", "C", 4.0, 0.0),
        ("unplaced", "test", "day11", "B", np.nan, np.nan),
        ("unknown", "test", "day11", "", np.nan, np.nan),
    )
    assert [(pair.target, pair.reference, pair.kind) for pair in pair_tests(rows)] == [
        ("named", "new", "same_name"),
        ("near", "b", "nearest"),
        ("unplaced", "b", "same_name"),
    ]
    assert [(pair.reference, pair.target, pair.kind) for pair in pair_references(rows)] == [
        ("old", "new", "sessions"),
        ("b", "b", "halves"),
    ]
