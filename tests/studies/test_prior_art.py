import numpy as np
import pandas as pd
import pytest
import torch
from signals import bursts_of, lone_link

from driftloc.evaluation.scores import with_errors
from driftloc.model.params import TrainParams
from driftloc.steps.windows import AugmentParams
from studies import baselines
from studies.baselines import (
    TITLES,
    BaselinesParams,
    rival_answers,
    rival_windows,
    standings,
    train_rival,
)
from studies.prior_art import RIVALS, CsiLoc, GroupedAutoencoders

POINTS = np.array([(0.0, 0.0), (4.0, 0.0), (0.0, 4.0), (4.0, 4.0)])
INPUTS = AugmentParams(8, ("physical",))
TRAIN = TrainParams(batch=16, device="cpu")


def visit(point, seed, rssi=-50.0):
    """Two chains of eight subcarriers, with a pattern that belongs to the point."""
    spectra = np.random.default_rng(point).normal(40, 3, 16) + np.random.default_rng(seed).normal(0, 0.5, (32, 16))
    blocks = {"rssi": np.float32([[rssi]]), "physical": np.zeros((1, 1), np.float32)}
    return bursts_of(spectra.astype(np.float32), **blocks)


def survey(rival, sessions):
    visits = [(point, day) for point in range(len(POINTS)) for day in range(sessions)]
    windows = [rival_windows(rival, visit(point, 10 + row), INPUTS) for row, (point, _) in enumerate(visits)]
    return lone_link(windows, np.unique(POINTS, axis=0).repeat(sessions, axis=0), [day for _, day in visits])


@pytest.mark.parametrize("rival", RIVALS.values())
@pytest.mark.slow
def test_each_rival_learns_fingerprints_that_repeat(rival):
    reference = survey(rival, sessions=4)
    network, training = train_rival(rival, reference, 2, TRAIN, BaselinesParams(patience=2, most_epochs=8))
    truth = np.unique(POINTS, axis=0)
    found = rival_answers(
        network, training["readout"], [rival_windows(rival, visit(point, 99), INPUTS) for point in range(4)]
    )
    assert np.linalg.norm(found - truth, axis=1).max() < 0.6  # The centroid is 2.8 m off.
    assert training["validation_m"] < 0.6


@pytest.mark.parametrize(("sessions", "unit"), [(4, "session"), (1, "position")])
def test_validation_holds_out_whole_units_and_the_final_network_sees_all(sessions, unit, monkeypatch):
    trained_on, stack = [], baselines.stack_examples

    def spy(part, link):
        trained_on.append([getattr(label, unit) for label in part.labels.values()])
        return stack(part, link)

    monkeypatch.setattr(baselines, "stack_examples", spy)
    train_rival(CsiLoc, survey(CsiLoc, sessions), 2, TRAIN, BaselinesParams(most_epochs=1))
    assert [(len(set(units)), len(units)) for units in trained_on] == [(3, 3 * sessions), (4, 4 * sessions)]


def test_grouped_autoencoders_share_nothing():
    group = GroupedAutoencoders(3, (6, 4, 2))
    group(torch.randn(2, 5, 6), torch.tensor([2, 0])).sum().backward()
    for weights in group.parameters():
        assert weights.grad.flatten(1).any(dim=1).tolist() == [True, False, True]


def test_rssi_sets_each_packets_power_and_is_optional():
    scaled = CsiLoc.amplitudes(visit(0, 0, rssi=-61))
    assert 10 * np.log10((10 ** (scaled / 10)).sum(axis=1)) == pytest.approx(-61, abs=1e-3)
    assert np.array_equal(CsiLoc.amplitudes(visit(0, 0, rssi=np.nan)), visit(0, 0).spectra)


def test_standings_say_where_the_default_does_not_win():
    errors = {("default", "a"): 1, ("default", "b"): 1, ("confi", "a"): 0.5, ("csiloc", "b"): 1}
    rows = [
        (f"{ap}{capture}", method, ap, errors.get((method, ap), 3), 0.0, np.nan, 0.0, 0.0)
        for method in TITLES
        for ap in "ab"
        for capture in range(5)
    ]
    answers = pd.DataFrame(rows, columns=["take", "method", "ap", "x", "y", "radius_90", "true_x", "true_y"])
    figures = standings(with_errors(answers, POINTS), {})
    assert figures["methods"]["confi"]["versus_default"]["difference_m"] == 0.75
    assert figures["not_beaten"] == [
        "The default is worse than “ConFi-style 2D CNN” at a.",
        "The default is not clearly better than “CSILoc-style 1D CNN” at b.",
    ]
