import numpy as np
import ot
import pytest
from driftloc.alignment.aligners import AlignOptions, align, correct, merge, summarise
from driftloc.alignment.coral import coral
from driftloc.alignment.frame import fit_frame
from driftloc.alignment.moments import Moments
from driftloc.alignment.spots import fit_spots
from driftloc.alignment.transport import sinkhorn
from driftloc.physics.observation import Observation
from driftloc.runtime.adaptation import Anchor, adapt
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import fractional_matrix_power
from sklearn.covariance import shrunk_covariance


def cloud(seed, rows=200, width=5):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, width)) @ rng.normal(size=(width, width)) + rng.normal(0, 10, width)


def observation(spectra, rssi=-50.0):
    blocks = {"fading": spectra.mean(axis=0, keepdims=True), "rssi": np.array([[rssi]])}
    return Observation(spectra, np.zeros(len(spectra), int), blocks)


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
    survey = observation(cloud(0))
    options = AlignOptions("online_coral", forgetting=forgetting)
    anchor, state = Anchor(options, {"ap": summarise(survey)}, {"ap": fit_spots([(survey.blocks, 0, 0)])}), None
    sessions = [cloud(seed) for seed in (1, 2, 3)]
    for rows in sessions:
        state = adapt(anchor, state, [{"ap": observation(half)} for half in np.split(rows, 2)])
    weights = np.repeat((1 - forgetting) ** np.array([2, 1, 0]), 200)
    moments = state.aps["ap"].traffic["spectra.0"].moments
    np.testing.assert_allclose(moments.mean, np.average(np.vstack(sessions), axis=0, weights=weights))
    np.testing.assert_allclose(moments.scatter / moments.count, np.cov(np.vstack(sessions).T, aweights=weights, ddof=0))


def test_sinkhorn_matches_pot():
    cost = np.random.default_rng(0).uniform(size=(6, 9))
    expected = ot.sinkhorn(ot.unif(6), ot.unif(9), cost, 0.1, stopThr=1e-12)
    np.testing.assert_allclose(sinkhorn(cost, 0.1), expected, atol=1e-8)


@pytest.mark.parametrize("method", ["mean", "coral", "transport"])
def test_an_aligner_undoes_a_shift_of_the_whole_site(method):
    rng = np.random.default_rng(0)
    survey = [rng.normal(0, 5, 300) + rng.normal(0, 0.1, (20, 300)) for _ in range(4)]  # Wide enough to be cut up.
    before = [observation(rows, -50 - 9 * index) for index, rows in enumerate(survey)]
    after = [observation(rows + 3, -54 - 9 * index) for index, rows in enumerate(survey)]
    correction = align(merge(map(summarise, after)), merge(map(summarise, before)), AlignOptions(method))
    for drifted, original in zip(after, before, strict=True):
        np.testing.assert_allclose(correct(drifted, correction).spectra, original.spectra, atol=0.3)
        np.testing.assert_allclose(correct(drifted, correction).blocks["rssi"], original.blocks["rssi"], atol=1)
    assert np.isnan(correct(observation(survey[0], np.nan), correction).blocks["rssi"]).all()


def test_only_sessions_that_cover_the_site_are_brought_into_the_frame():
    visits = [("monday", 0, 0), ("monday", 1, 0), ("friday", 0, 6), ("friday", 1, 6), ("retake", 0, 3)]
    reference = [("ap", session, point, observation(cloud(point) + shift)) for session, point, shift in visits]
    frame = fit_frame(reference, AlignOptions("mean"))
    aligned = [frame.correct(ap, session, seen).spectra for ap, session, _, seen in reference]
    np.testing.assert_allclose(aligned[0], aligned[2], atol=1e-4)
    np.testing.assert_array_equal(aligned[4], reference[4][3].spectra)
