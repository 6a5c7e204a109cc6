import numpy as np
import ot
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import fractional_matrix_power
from signals import bursts_of, lone_link
from sklearn.covariance import shrunk_covariance

from driftloc.stats.alignment import Moments, coral, sinkhorn
from driftloc.steps.coral import Alignment, Coral, CoralParams


def cloud(seed, rows=200, width=5):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, width)) @ rng.normal(size=(width, width)) + rng.normal(0, 10, width)


def observation(spectra, rssi=-50.0):
    return bursts_of(spectra, fading=spectra.mean(axis=0, keepdims=True), rssi=np.array([[rssi]]))


@pytest.mark.parametrize("shrinkage", [0, 0.3])
def test_coral_matches_scipy_and_scikit_learn(shrinkage):
    source, target = cloud(0), cloud(1)
    of_source, of_target = (
        shrunk_covariance(np.cov(rows.T), shrinkage) + 1e-3 * np.eye(5) for rows in (source, target)
    )
    matrix = fractional_matrix_power(of_target, -0.5) @ fractional_matrix_power(of_source, 0.5)
    expected = (target - target.mean(axis=0)) @ matrix + source.mean(axis=0)
    np.testing.assert_allclose(coral(Moments.of(target), Moments.of(source), shrinkage)(target), expected, atol=1e-8)


@given(st.sets(st.integers(1, 199), max_size=8), st.sampled_from([0, 1e8]))
def test_running_moments_equal_the_batch(cuts, offset):
    rows = cloud(2) + offset
    first, *rest = map(Moments.of, np.split(rows, sorted(cuts)))
    total = sum(rest, first)
    np.testing.assert_allclose(total.mean, rows.mean(axis=0))
    np.testing.assert_allclose(total.covariance, np.cov(rows.T), atol=1e-6)


@pytest.mark.parametrize("forgetting", [0, 0.4])
def test_online_coral_holds_the_weighted_statistics_of_all_sessions(forgetting):
    step = Coral.fit(lone_link([observation(cloud(0))]), "ap", CoralParams("online_coral", forgetting=forgetting))
    learnt = Alignment()
    sessions = [cloud(seed) for seed in (1, 2, 3)]
    for rows in sessions:
        learnt = step.update(learnt, [observation(half) for half in np.split(rows, 2)])
    weights = np.repeat((1 - forgetting) ** np.array([2, 1, 0]), 200)
    moments = learnt.traffic["spectra.0"].moments
    np.testing.assert_allclose(moments.mean, np.average(np.vstack(sessions), axis=0, weights=weights))
    np.testing.assert_allclose(moments.scatter / moments.count, np.cov(np.vstack(sessions).T, aweights=weights, ddof=0))


def test_sinkhorn_matches_pot():
    cost = np.random.default_rng(0).uniform(size=(6, 9))
    expected = ot.sinkhorn(ot.unif(6), ot.unif(9), cost, 0.1, stopThr=1e-12)
    np.testing.assert_allclose(sinkhorn(cost, 0.1, 200), expected, atol=1e-8)


@pytest.mark.parametrize("method", ["mean", "coral", "transport"])
def test_an_aligner_undoes_a_shift_of_the_whole_site(method):
    rng = np.random.default_rng(0)
    survey = [rng.normal(0, 5, 300) + rng.normal(0, 0.1, (20, 300)) for _ in range(4)]  # Wide enough to be cut up.
    before = [observation(rows, -50 - 9 * index) for index, rows in enumerate(survey)]
    after = [observation(rows + 3, -54 - 9 * index) for index, rows in enumerate(survey)]
    step = Coral.fit(lone_link(before), "ap", CoralParams(method))
    correction = step.update(Alignment(), after).correction
    for drifted, original in zip(after, before, strict=True):
        np.testing.assert_allclose(step.correct(drifted, correction).spectra, original.spectra, atol=0.3)
        np.testing.assert_allclose(step.correct(drifted, correction).blocks["rssi"], original.blocks["rssi"], atol=1)
    assert np.isnan(step.correct(observation(survey[0], np.nan), correction).blocks["rssi"]).all()


def test_only_sessions_that_cover_the_site_are_aligned():
    visits = [(0, 0, 0), (0, 1, 0), (1, 0, 6), (1, 1, 6), (2, 0, 3)]
    sessions, points, shifts = zip(*visits, strict=True)
    takes = [observation(cloud(point) + shift) for point, shift in zip(points, shifts, strict=True)]
    survey = lone_link(takes, [(point, 0) for point in points], sessions)
    step, measurements = Coral.fit_measure(survey, "ap", CoralParams("mean"))
    aligned = [step.apply(bursts, measured).spectra for _, bursts, measured in measurements]
    np.testing.assert_allclose(aligned[0], aligned[2], atol=1e-4)
    np.testing.assert_array_equal(aligned[4], takes[4].spectra)
