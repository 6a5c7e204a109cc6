"""MFSD and ESC on planted faults. Run with -s to see recall and false rejections."""

import numpy as np
import pytest
from signals import clean_codes, lone_link

from driftloc.physics.spectra import leading_pattern, unit_amplitudes
from driftloc.steps.esc import Esc, EscParams
from driftloc.steps.estimates import REASONS, Estimates
from driftloc.steps.mfsd import Mfsd, MfsdParams

K = np.r_[-28:0, 1:29]


def packets_of(csi):
    return Estimates.unfiltered(None, K, csi[:, None].astype(np.complex64), np.zeros((len(csi), 1)), np.zeros(len(csi)))


def noise(shape, rng):
    return 580 * (rng.normal(size=shape) + 1j * rng.normal(size=shape)) / np.sqrt(2)


FAULTS = {
    "collision": lambda csi, rng: csi + noise(csi.shape, rng),
    "spike": lambda csi, rng: csi + 5000 * np.eye(56)[rng.integers(56, size=len(csi))],
    "hole": lambda csi, rng: csi * (np.abs(K - rng.integers(-20, 20, (len(csi), 1))) > 6),
    "scrambled phase": lambda csi, rng: csi * np.exp(2j * np.pi * rng.random(csi.shape)),
}


@pytest.fixture(scope="module")
def depth():
    """Fitted on a reference in which one packet in twenty is junk, which a robust fit must ignore."""
    reference = [clean_codes(seed, 100)[:, K] for seed in range(30)]
    for csi in reference:
        csi[::20] = noise(csi[::20].shape, np.random.default_rng(0))
    return Mfsd.fit(lone_link(list(map(packets_of, reference))), "ap", MfsdParams())


def rates(name, reject, plant):
    rng, verdicts = np.random.default_rng(1), []
    for seed in range(100, 120):
        csi = clean_codes(seed)[:, K]
        faulty = rng.random(len(csi)) < 0.05
        csi[faulty] = plant(csi[faulty], rng)
        verdicts.append((faulty, ~reject(packets_of(csi)).keep))
    faulty, rejected = np.concatenate(verdicts, axis=1)
    print(f"{name}: recall {rejected[faulty].mean():.3f}, false rejections {rejected[~faulty].mean():.4f}")
    return rejected[faulty].mean(), rejected[~faulty].mean()


@pytest.mark.parametrize("fault", FAULTS)
def test_mfsd_finds_planted_faults_at_new_places(depth, fault):
    recall, false = rates(f"MFSD, {fault}", depth, FAULTS[fault])
    assert recall > 0.95
    assert false < 0.01


# Two nearly flat channels have the same amplitudes, so not every stray packet can be found.
@pytest.mark.parametrize(("fault", "least"), [("another channel", 0.5), ("collision", 0.95), ("spike", 0.95)])
def test_esc_finds_planted_faults(fault, least):
    plant = FAULTS.get(fault, lambda csi, rng: clean_codes(rng.integers(1000), len(csi), 1)[:, K])
    recall, false = rates(f"ESC, {fault}", Esc(EscParams()), plant)
    assert recall > least
    assert false < 0.005


@pytest.mark.parametrize("jump", range(40, 52))
def test_esc_keeps_both_sides_of_a_jump_between_states(jump):
    csi = np.concatenate([clean_codes(1, jump, 1), clean_codes(2, 50, 1)])[:, K]
    assert Esc(EscParams())(packets_of(csi)).keep.all()


def test_mfsd_names_the_reason(depth):
    csi = clean_codes(100)[:, K]
    csi[7] = FAULTS["hole"](csi[7:8], np.random.default_rng(0))
    assert REASONS[depth(packets_of(csi)).reason[7]] == "flatness"


def test_depth_ignores_gain_timing_and_iq_order(depth):
    csi = clean_codes(100)[:, K]
    changed = (7 * csi * np.exp(0.3j * K)).conj().astype(np.complex64)
    np.testing.assert_allclose(
        *(depth.measure(packets_of(own))["verdicts"]["score"] for own in (changed, csi)), atol=0.02
    )


@pytest.mark.parametrize("count", [1, 2, 5, 100])
def test_a_capture_of_junk_still_keeps_packets(depth, count):
    packets = packets_of(noise((count, 56), np.random.default_rng(0)))
    filtered = Esc(EscParams())(depth(packets))
    assert filtered.keep.sum() >= count / 3
    assert (filtered.weight[filtered.keep] > 0).all()


def test_disabled_filters_reject_nothing():
    csi = clean_codes(0)[:, K]
    csi[5] = noise(56, np.random.default_rng(0))
    depth = Mfsd.fit(lone_link([packets_of(csi)]), "ap", MfsdParams(enabled=False))
    assert Esc(EscParams(enabled=False))(depth(packets_of(csi))).keep.all()


def test_the_pattern_is_the_leading_singular_vector():
    unit = unit_amplitudes(clean_codes(3)[:, None, K])
    np.testing.assert_allclose(leading_pattern(unit), np.abs(np.linalg.svd(unit)[2][0]), atol=1e-4)


def test_projection_leaves_rank_one_amplitudes_and_the_phase():
    packets = packets_of(clean_codes(4, 12, 1)[:, K])
    projected = Esc(EscParams(project=True))(packets).csi[:, 0]
    first, second = np.linalg.svd(np.abs(projected), compute_uv=False)[:2]
    assert second < 1e-5 * first
    np.testing.assert_allclose(np.angle(projected * packets.csi[:, 0].conj()), 0, atol=1e-4)
