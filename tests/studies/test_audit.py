"""The protocols on captures whose right answers are known."""

import numpy as np
import pandas as pd
import pytest
from signals import bursts_of

from driftloc.model.params import NetworkParams, TrainParams
from driftloc.network.descent import Examples
from driftloc.steps.windows import AugmentParams
from driftloc.surveys.survey import Label, Survey
from studies.audit import AuditParams, Setup, audit_link, with_redealt
from studies.audit_scores import audit_scores

POINTS = 6
SETUP = Setup(
    AugmentParams(10, ("position",)),
    NetworkParams(blocks=1),
    TrainParams(batch=16, device="cpu"),
    AuditParams(channels=16, epochs=10),
)


def audited(repeats, relabel=lambda point: point):
    """Mean error by protocol. A test capture has its point's pattern under a drift if it `repeats`, else a new one."""
    rng, rows, observed = np.random.default_rng(0), [], {}
    patterns, drift = rng.normal(0, 4, (2, POINTS, 4)), rng.normal(0, 12, 4)
    for point in range(POINTS):
        test = patterns[0, point] + drift if repeats else patterns[1, point]
        for role, pattern, name in (("reference", patterns[0, point], point), ("test", test, relabel(point))):
            spectra = (pattern + rng.normal(0, 0.3, (100, 4))).astype(np.float32)
            blocks = {"position": np.full((1, 1), point, np.float32)}  # The published network must not see this.
            observed[f"{role}{point}"] = bursts_of(spectra, **blocks)
            rows.append((f"{role}{point}", role, role, str(name), 2.0 * point, 0.0))
    survey = pd.DataFrame(rows, columns=["take", "role", "session", "point", "x", "y"])
    reference = Survey({f"reference{point}": Label((2.0 * point, 0.0)) for point in range(POINTS)}, {"ap": observed})
    return audit_link(survey, reference, observed, "ap", SETUP).groupby("protocol")["error"].mean()


@pytest.mark.slow
def test_leaky_protocols_find_positions_that_the_captures_do_not_hold():
    errors = audited(repeats=False)
    assert errors[["paired", "paired_noise", "random_split"]].max() < 1
    assert errors[["blind", "unaligned"]].min() > 2


@pytest.mark.slow
def test_the_blind_protocol_removes_a_real_drift_and_ignores_point_names():
    errors, misnamed = audited(repeats=True), audited(repeats=True, relabel=lambda point: (point + 3) % POINTS)
    assert errors["blind"] < 1 < 2 < errors["unaligned"]
    assert misnamed["blind"] == errors["blind"]
    assert misnamed["paired"] == pytest.approx(6, abs=1)


def test_scores_weigh_access_points_equally_and_show_pinned_ones_apart():
    index = pd.MultiIndex.from_tuples([("A", "1"), ("A", "2"), ("B", "3")], names=["ap", "take"])
    errors = pd.Series([1.0, 3.0, 8.0], index)
    scores = audit_scores(dict.fromkeys(["centroid", "unaligned", "blind", "paired", "paired_noise"], errors), ["B"])
    blind = scores["blind"]
    assert (blind["mde_m"], blind["unpinned"]["mde_m"], blind["pinned"]["mde_m"]) == (5, 2, 8)
    assert [name for name, score in scores.items() if score["leaky"]] == ["paired", "paired_noise"]


def test_redealing_keeps_every_packet_in_its_own_capture():
    spectra, owner = np.arange(40.0).reshape(4, 10, 1), np.array([0, 0, 1, 1])
    doubled = with_redealt(Examples(spectra, np.zeros((4, 1)), np.c_[owner, owner]), owner, np.random.default_rng(0))
    assert np.array_equal(doubled.spectra[:4], spectra)
    assert not np.array_equal(doubled.spectra[4:], spectra)
    assert np.array_equal(np.sort(doubled.spectra[4:].reshape(2, 20)), spectra.reshape(2, 20))
    assert doubled.positions[:, 0].tolist() == [0, 0, 1, 1] * 2
