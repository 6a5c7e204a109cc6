from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftloc.captures.stream import Layout
from driftloc.errors import DriftlocError
from driftloc.physics.frontend import equalise, fit_front_end
from driftloc.physics.multipath import NOISE_FLOOR_BLOCKS, MultipathParams, burst_features
from driftloc.steps.estimates import Estimates
from driftloc.steps.features import Features, FeaturesParams

HT20 = np.r_[-28:0, 1:29]
VHT80 = np.r_[-122:-1, 2:123]
GRIDS = {
    "ht20": (HT20, 64),
    "holes": (np.setdiff1d(HT20, [-28, -27, 1, 9, 28]), 64),
    "one side": (np.arange(3, 27), 64),
    "fewest": (np.arange(1, 9), 64),
    "intel20": (np.r_[-28:0:2, -1:28:2, 28], 64),
    "intel40": (np.arange(-58, 59, 4), 128),
    "vht80": (np.setdiff1d(VHT80, [-103, -75, -39, -11, 11, 39, 75, 103]), 256),
}


def gaussian(rng, *shape):
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)) / np.sqrt(2)


def burst(rng, packets=100, grid=GRIDS["ht20"], chains=1, decay=1.5, snr_db=35, offset=3.0):
    """A still receiver under an exponential delay profile, with a fresh phase and timing jitter in each packet."""
    k, size = grid
    delays = np.arange(0, 10, 0.25)
    paths = np.exp(-2j * np.pi * np.outer(delays, k) / size)
    channel = (gaussian(rng, chains, len(delays)) * np.exp(-delays / decay / 2)) @ paths
    channel /= np.sqrt(np.mean(np.abs(channel) ** 2))
    timing = offset + rng.uniform(-0.5, 0.5, (packets, 1, 1))
    csi = channel * np.exp(2j * np.pi * (rng.random((packets, 1, 1)) - timing * k / size))
    return (500 * (csi + gaussian(rng, *csi.shape) * 10 ** (-snr_db / 20))).astype(np.complex64)


def survey(captures=40, **settings):
    rng = np.random.default_rng(0)
    return [burst(rng, 10, **settings) for _ in range(captures)]


def features(csi, front_end):
    blocks = burst_features(csi[None], np.ones((1, len(csi))), front_end, MultipathParams())
    return {name: block[0] for name, block in blocks.items()}


def swap(csi):
    return csi.imag + 1j * csi.real


def assert_alike(first, second, tolerance=0.02):
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_allclose(first[name], second[name], atol=tolerance, err_msg=name)


@pytest.fixture(scope="module")
def front_end():
    return fit_front_end(survey(), HT20, 64)


@pytest.mark.parametrize("chains", [1, 3])
@pytest.mark.parametrize("grid", GRIDS.values(), ids=GRIDS)
def test_every_grid_gives_finite_features_of_one_shape_for_any_burst(grid, chains):
    front_end = fit_front_end(survey(6, grid=grid, chains=chains), *grid)
    csi = burst(np.random.default_rng(1), 45, grid, chains)
    shapes = {name: block.shape for name, block in features(csi, front_end).items()}
    for odd in (csi[:1], csi[:2], csi[:21], csi * 0, np.ones_like(csi), csi * 1e6):
        blocks = features(odd, front_end)
        assert {name: block.shape for name, block in blocks.items()} == shapes
        assert np.isfinite(np.concatenate(list(blocks.values()))).all()
    assert set(NOISE_FLOOR_BLOCKS) < set(shapes)
    assert ("balance" in shapes) == (chains > 1)


def test_the_front_end_recovers_the_filters():
    filters = (1 - 0.6 * np.exp(-((HT20 / 4) ** 2))) * np.exp(0.5j * np.sin(HT20 / 5))
    plain, filtered = (fit_front_end([csi * gain for csi in survey(400)], HT20, 64) for gain in (1, filters))
    np.testing.assert_allclose(np.abs(plain.response), np.abs(plain.response).mean(), rtol=0.15)
    ratio = filtered.response / plain.response / filters
    np.testing.assert_allclose(ratio / ratio.mean(), 1, atol=0.1)


def test_equalising_measures_and_removes_gain_and_delay(front_end):
    csi = burst(np.random.default_rng(1))
    channel, power, timing = equalise(csi, front_end)
    moved, moved_power, moved_timing = equalise(2 * csi * np.exp(-2j * np.pi * 1.5 * HT20 / 64), front_end)
    np.testing.assert_allclose(moved, channel, atol=1e-4)
    np.testing.assert_allclose(moved_power, 4 * power, rtol=1e-4)
    np.testing.assert_allclose(moved_timing, timing + 1.5, atol=1e-4)


@pytest.mark.parametrize("offset", [3.0, -1.5], ids=["early window", "centred window"])
def test_a_site_recorded_in_the_other_iq_order_has_the_same_features(offset):
    reference, csi = survey(offset=offset), burst(np.random.default_rng(1), offset=offset)
    straight = features(csi, fit_front_end(reference, HT20, 64))
    assert_alike(straight, features(swap(csi), fit_front_end(map(swap, reference), HT20, 64)))
    assert straight["profile"][6 + 5] > straight["profile"][6 - 5] + 5  # Echoes trail.


def test_captures_may_differ_in_iq_order(front_end):
    mixed = fit_front_end([swap(csi) if index % 2 else csi for index, csi in enumerate(survey())], HT20, 64)
    csi = burst(np.random.default_rng(1))
    assert_alike(features(swap(csi), mixed), features(csi, front_end))


@given(st.floats(-20, 20), st.integers(0, 1000))
def test_gain_moves_only_the_power_and_phase_moves_nothing(front_end, gain_db, seed):
    rng = np.random.default_rng(seed)
    csi = burst(rng, 30)
    expected = features(csi, front_end)
    expected["power"] += gain_db
    assert_alike(features(csi * 10 ** (gain_db / 20) * np.exp(6j * rng.random((30, 1, 1))), front_end), expected)


def test_the_noise_floor_follows_the_noise_and_the_other_blocks_do_not(front_end):
    quiet, loud = (features(burst(np.random.default_rng(1), snr_db=snr), front_end) for snr in (45, 35))
    np.testing.assert_allclose(loud["noise"] - quiet["noise"], 10, atol=0.5)
    assert loud["variation"][-1] - quiet["variation"][-1] == pytest.approx(10, abs=0.5)
    np.testing.assert_allclose(loud["paths"][:5], quiet["paths"][:5], atol=0.2)


@pytest.mark.parametrize("name", ["ht20", "intel20", "intel40", "vht80"])
def test_longer_echoes_show_in_the_profile_and_the_paths(name):
    grid, rng = GRIDS[name], np.random.default_rng(1)
    front_end = fit_front_end(survey(grid=grid), *grid)
    near, far = ([features(burst(rng, 20, grid, decay=decay), front_end) for _ in range(6)] for decay in (0.4, 3))
    tail = len(near[0]["profile"]) // 3 + 5
    for block, index in (("profile", tail), ("paths", 3), ("half_band_paths", 2)):
        assert np.mean([b[block][index] for b in far]) > np.mean([b[block][index] for b in near]) + 5


def test_two_equal_paths_give_two_equal_eigenvalues():
    lone = np.exp(-2j * np.pi * 3 * HT20 / 64)[None, None]
    paths = features(lone * (1 + np.exp(-2j * np.pi * 7 * HT20 / 64)), fit_front_end([lone], HT20, 64))["paths"]
    np.testing.assert_allclose(paths[:2], -3, atol=0.3)
    assert paths[2] < -40


def test_a_short_burst_reads_like_a_long_one(front_end):
    rng = np.random.default_rng(1)
    pairs = [(features(csi[:40], front_end), features(csi, front_end)) for csi in (burst(rng) for _ in range(30))]
    bias = {name: np.mean([short[name] - long[name] for short, long in pairs], axis=0) for name in pairs[0][0]}
    assert max(np.abs(bias[name]).max() for name in (*NOISE_FLOOR_BLOCKS, "timing", "power")) < 0.5
    assert np.abs(bias["profile"]).max() < 1.5


def test_a_spur_on_one_side_of_dc_stays_out_of_the_noise_floor(front_end):
    rng = np.random.default_rng(1)
    csi = burst(rng, 400)
    spurred = csi + 30 * gaussian(rng, *csi.shape) * (HT20 == -13)  # 10 dB above the noise.
    np.testing.assert_allclose(features(spurred, front_end)["noise"], features(csi, front_end)["noise"], atol=1.5)


def test_rejected_packets_count_for_nothing(front_end):
    rng = np.random.default_rng(1)
    csi = burst(rng, 30)
    spoilt = np.concatenate([1e4 * gaussian(rng, 10, 1, 56), csi]).astype(np.complex64)
    estimates = Estimates.unfiltered(Layout(64, (), ()), HT20, spoilt, np.zeros((40, 1)), np.zeros(40))
    blocks = Features(FeaturesParams(), front_end)(replace(estimates, keep=np.arange(40) >= 10)).blocks
    expected = features(csi, front_end)
    assert_alike({name: blocks[name][0] for name in expected}, expected)


@pytest.mark.parametrize("chains", [1, 2])
def test_bursts_described_together_are_described_as_they_are_alone(chains):
    rng, front_end = np.random.default_rng(1), fit_front_end(survey(chains=chains), HT20, 64)
    bursts = np.array(
        [burst(rng, 30, chains=chains), swap(burst(rng, 30, chains=chains)), burst(rng, 30, chains=chains)]
    )
    together = burst_features(bursts, np.ones((3, 30)), front_end, MultipathParams())
    for index, csi in enumerate(bursts):
        assert_alike({name: block[index] for name, block in together.items()}, features(csi, front_end), 1e-3)


def test_too_little_to_fit_is_refused():
    with pytest.raises(DriftlocError, match="no reference capture"):
        fit_front_end([np.empty((0, 1, 56), complex)], HT20, 64)
    with pytest.raises(DriftlocError, match="only 3 subcarriers"):
        fit_front_end([np.ones((5, 1, 3), complex)], [1, 2, 3], 64)
