from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from signals import clean_codes, lone_link, stream_of

from driftloc import read_capture
from driftloc.physics.forensics import examine
from driftloc.steps.repair import Repair, RepairParams
from driftloc.surveys.simulator.radio import quantise, stick_bins

K = np.r_[-28:0, 1:29]


def fit_repair(streams):
    return Repair.fit(lone_link(list(streams)), "ap", RepairParams())


def recover(stream, repair):
    return repair(stream), repair.tally(stream, repair.measure(stream)).repaired


@pytest.fixture(scope="module")
def reference():
    return [stream_of(clean_codes(seed, 60)) for seed in range(12)]


@pytest.fixture(scope="module")
def repair(reference):
    return fit_repair(reference)


def test_sound_packets_pass_unchanged_without_their_null_bins(repair):
    codes = clean_codes(50)
    packets, faults = recover(stream_of(codes), repair)
    np.testing.assert_array_equal(packets.csi[:, 0], codes[:, K])
    assert faults.total() == 0


@pytest.mark.parametrize("bins", [[1], [1, 2], [-28], [28], [-5, 9]])
def test_stuck_bins_are_restored_to_near_the_noise(repair, bins):
    codes = clean_codes(51)
    stuck = np.zeros(codes.shape, bool)
    stuck[::3, bins] = True
    packets, faults = recover(stream_of(stick_bins(codes, stuck)), repair)
    error = (packets.csi[:, 0] - codes[:, K])[stuck[:, K]]
    assert faults["stuck_bin"] == 100
    assert np.sqrt(np.mean(np.abs(error) ** 2)) < 0.1 * 580


def test_clipped_bins_come_back_closer_than_the_rail(repair):
    true = clean_codes(52)
    true[:, K] *= 1.3 * 8191 / np.abs(true[:, K]).max(axis=1, keepdims=True)
    clipped = quantise(true)
    packets, faults = recover(stream_of(clipped), repair)
    assert faults["clipped"] > 200
    assert np.linalg.norm(packets.csi[:, 0] - true[:, K]) < 0.5 * np.linalg.norm(clipped[:, K] - true[:, K])


def test_frozen_and_silent_bins_are_not_usable(reference):
    def damaged(stream):
        csi = stream.csi.copy()
        csi[..., 5] = 128
        csi[..., -9] *= 0.01
        return replace(stream, csi=csi)

    assert set(K) - set(fit_repair(map(damaged, reference)).subcarriers) == {5, -9}


@pytest.mark.parametrize("step", [10, 40])
def test_equal_neighbours_are_no_fault_in_coarse_codes(reference, step):
    coarse = [replace(stream, csi=np.round(stream.csi / step)) for stream in reference]
    repair = fit_repair(coarse)
    assert any((np.diff(stream.csi[..., 1:29]) == 0).any() for stream in coarse)
    assert sum(recover(stream, repair)[1].total() for stream in coarse) == 0


def test_forensics_tells_pinned_from_clipped(reference):
    quiet = examine(reference)
    assert (quiet.pinned, quiet.clipped, quiet.rail_codes) == (True, False, 0)
    assert quiet.retrieval > 5 * quiet.retrieval_chance
    loud = examine(replace(stream, csi=quantise(stream.csi * 14 * (np.arange(64) > 0))) for stream in reference)
    assert (loud.pinned, loud.clipped, loud.dc_levels) == (False, True, {"0": 1.0})


@pytest.mark.parametrize(
    ("ap", "dc", "papr", "coherence"),
    [
        (1, 58.0, 4.49, 0.927),
        (2, 95.9, 4.55, 0.938),
        (3, 63.2, 4.38, 0.936),
        (4, 99.8, 4.89, 0.933),
        (5, 99.7, 3.93, 0.936),
        (6, 99.7, 3.98, 0.935),
    ],
)
@pytest.mark.slow
def test_forensics_reproduces_the_published_table(shared, ap, dc, papr, coherence):
    files = pd.read_csv(shared / "datasets" / "csu-points.csv").query(f"role == 'ref' and ap == {ap}")["file"]
    found = examine(read_capture(shared / "datasets" / "csu" / file).streams()[0] for file in files)
    assert 100 * found.dc_is_maximum == pytest.approx(dc, abs=1)
    assert found.papr_p95 == pytest.approx(papr, abs=0.05)
    assert found.coherence == pytest.approx(coherence, abs=0.01)
    assert (found.pinned, found.clipped) == (ap >= 4, False)
