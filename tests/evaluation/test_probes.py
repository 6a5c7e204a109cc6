"""Each probe fires on a survey built to have its fault, and on no other."""

import numpy as np
import pandas as pd
import pytest

from driftloc.captures.reader import decode_capture
from driftloc.evaluation.probes import examine_rows, findings
from driftloc.evaluation.traces import Trace, trace
from driftloc.surveys.simulator.pcap import pcap_bytes

START_S, DAY_S, POINTS = 1.7e9, 86_400, 24
AP = "02:00:00:00:00:01"


def probe(
    delay_s=DAY_S, offset_m=0.4, null=lambda x: 1.0, channel=lambda x: 36, copied=(), roles=("reference", "test")
):
    """A corridor surveyed in walking order, ten minutes and a metre to each point."""
    rng, rows, traces = np.random.default_rng(0), [], {}
    for role in roles:
        for x in range(POINTS):
            test, name = role == "test", f"{role}{x}"
            start = START_S + 600 * x + test * delay_s
            packets = traces[f"reference{x}"].packets[:20] if test and x in copied else rng.integers(2**32, size=50)
            traces[name] = Trace((start, start + 30), channel(x), {AP: np.array([null(x)])}, AP, packets)
            rows.append({"take": name, "file": f"{name}.pcap", "role": role, "x": x + test * offset_m, "y": 0.0})
    survey = pd.DataFrame(rows).assign(room="")
    return findings(survey, traces, examine_rows(survey, traces))


@pytest.mark.parametrize(
    ("fault", "warnings"),
    [
        ({}, set()),
        ({"delay_s": 60}, {"clock", "soon_after"}),
        ({"null": lambda x: x // 3}, {"null_bins"}),
        ({"channel": lambda x: 36 if x < 12 else 52}, {"channel"}),
        ({"offset_m": 0}, {"on_reference_points"}),
        ({"copied": [3]}, {"copied"}),
        ({"delay_s": np.nan, "channel": lambda x: np.nan}, set()),
    ],
)
def test_warnings(fault, warnings):
    assert set(probe(**fault)["warnings"]) == warnings


def test_the_clock_finds_the_reference_just_before():
    found = probe(delay_s=500)
    assert found["localizers"]["clock"]["mde_m"] == pytest.approx(0.4)
    assert found["test"]["median_gap_s"] == pytest.approx(70)


def test_timing_is_left_unjudged_without_a_clock():
    found = probe(delay_s=np.nan)
    assert "clock" not in found["localizers"]
    assert np.isnan(found["test"]["soon_after"])


def test_a_copied_capture_is_named():
    assert "test3.pcap" in probe(copied=[3])["warnings"]["copied"]


def test_without_test_captures_no_reference_is_set_against_its_own_point():
    found = probe(roles=["reference"])
    assert found["localizers"]["clock"]["mde_m"] == pytest.approx(1.0)
    assert "test" not in found


def test_a_trace_sees_the_null_bins_and_not_the_channel():
    def traced(csi, start_s):
        capture = decode_capture(pcap_bytes(csi, AP, time_s=start_s + np.arange(len(csi))), "made")
        return trace(capture, {AP: capture.streams()[0]})

    csi = np.random.default_rng(0).integers(100, 900, (20, 64)).astype(complex)
    elsewhere, restarted = csi.copy(), csi.copy()
    elsewhere[:, 1:20] += 50
    restarted[:, 0] += 50
    first = traced(csi, START_S)
    assert first.clock == pytest.approx((START_S, START_S + 19), abs=1e-3)
    assert np.isnan(traced(csi, 5.0).clock).all()
    assert np.array_equal(traced(elsewhere, START_S).null_bins[AP], first.null_bins[AP])
    assert not np.array_equal(traced(restarted, START_S).null_bins[AP], first.null_bins[AP])
    assert set(traced(csi[5:], 0.0).packets) < set(first.packets)
    assert not set(traced(elsewhere, START_S).packets) & set(first.packets)
