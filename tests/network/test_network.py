from functools import partial

import numpy as np
import pytest
import torch
from signals import lone_link

from driftloc import DriftlocError
from driftloc.model.params import NetworkParams, TrainParams
from driftloc.network.descent import Examples, answers, descend, mean_error
from driftloc.network.export import trace, with_weights
from driftloc.network.gradcam import GradcamParams, explain
from driftloc.network.outputs import Posterior
from driftloc.network.resnet import PositionNetwork, SparseExperts
from driftloc.network.training import train_networks
from driftloc.network.variation import Variation
from driftloc.params import Params
from driftloc.steps.features import decibel_spectra
from driftloc.steps.windows import AugmentParams, Contents, Windows
from driftloc.terms.network import GraphRunner

BAND = slice(20, 28)
SHAPE = NetworkParams(channels=16, blocks=2)
BUILD = partial(PositionNetwork, 56, 3, SHAPE)


def banded(seed, count=600):
    """Every subcarrier varies as much as any other, but only those in BAND follow the position."""
    rng = np.random.default_rng(seed)
    positions = rng.uniform(0, 10, (count, 2))
    levels = rng.uniform(0, 10, (count, 56))
    levels[:, BAND] = np.tile(positions, 4)
    spectra = 50 + levels[:, None] + rng.normal(0, 1, (count, 16, 56))
    return Examples(spectra.astype(np.float32), rng.normal(size=(count, 3)).astype(np.float32), positions)


@pytest.fixture(scope="module")
def network():
    return descend(BUILD, banded(0), TrainParams(epochs=12, batch=32))[0]


def test_it_learns_what_generalises(network):
    assert mean_error(network, banded(1)) < 1.2  # The centroid gives 3.8 m.


def test_gradcam_finds_the_planted_band(network):
    found = explain(network, banded(1), 1, GradcamParams())
    assert set(np.argsort(-found.attribution)[:8]) == set(range(56)[BAND])
    assert found.untrained[BAND].sum() < 0.3 < found.attribution[BAND].sum()
    assert found.top_deleted_m > 2 * found.random_deleted_m
    assert found.expert_use.min() > 0.1


@pytest.mark.parametrize("gain", [0.05, 30])
def test_a_change_of_gain_leaves_the_answer_alone(network, gain):
    examples = banded(2, 20)
    csi = (10 ** (examples.spectra / 20)).astype(np.complex64).reshape(-1, 1, 56)
    before, after = (
        Examples(decibel_spectra(csi * factor, 1e-4).reshape(20, 16, 56), examples.side, examples.positions)
        for factor in (1, gain)
    )
    np.testing.assert_allclose(answers(network, after), answers(network, before), atol=1e-3)


@pytest.mark.slow
def test_onnx_agrees_with_pytorch_for_any_window_and_holds_no_path(network):
    graph = with_weights(trace(56, 3, SHAPE), {name: tensor.numpy() for name, tensor in network.state_dict().items()})
    examples = banded(3, 300)
    for count, length in ((300, 16), (1, 4), (2, 11)):
        part = Examples(examples.spectra[:count, :length], examples.side[:count], examples.positions[:count])
        np.testing.assert_allclose(GraphRunner(graph)(part.spectra, part.side), answers(network, part), atol=1e-3)
    assert b"site-packages" not in graph
    assert b"resnet.py" not in graph


@pytest.mark.parametrize("active", [1, 2, 3])
def test_experts_match_a_plain_loop_over_the_chosen_ones(active):
    torch.manual_seed(0)
    experts, embedding = SparseExperts(5, 4, 3, active, 2).eval(), torch.randn(6, 5)
    for row, found in zip(embedding, experts(embedding)[0], strict=True):
        gate = experts.gate(row[None])[0].softmax(0)
        hidden = [torch.relu(experts.first[e] @ row + experts.first_bias[e, :, 0]) for e in range(3)]
        outputs = [gate[e] * (experts.second[e] @ hidden[e] + experts.second_bias[e, :, 0]) for e in range(3)]
        torch.testing.assert_close(found, sum(outputs[e] for e in gate.argsort(descending=True)[:active]))


def test_the_seed_settles_the_weights():
    examples = banded(0, 40)
    first, again, other = (
        answers(descend(BUILD, examples, TrainParams(epochs=1, batch=8, seed=seed))[0], examples) for seed in (0, 0, 1)
    )
    np.testing.assert_array_equal(first, again)
    assert np.abs(first - other).max() > 0.01


@pytest.mark.slow
def test_validation_is_not_fooled_by_memorised_takes():
    rng = np.random.default_rng(0)
    takes, positions = [], rng.uniform(0, 10, (12, 2))
    for _ in positions:
        spectra = (rng.normal(0, 5, 56) + rng.normal(size=(8, 8, 56))).astype(np.float32)
        windows = Windows(spectra, np.zeros((8, 3), np.float32), np.arange(8), Contents(1, {"timing": 3}))
        takes += [windows, windows]
    twins = lone_link(takes, positions.repeat(2, axis=0))
    params = Params({"network": {"channels": 16, "blocks": 2}, "train": {"epochs": 5, "batch": 16, "network_folds": 2}})
    last = train_networks(twins, params)["ap"].history[-1]
    assert last["held_out_m"] > 2 * last["training_m"]


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")
def test_asking_for_a_missing_gpu_gives_the_remedy():
    with pytest.raises(DriftlocError, match="Set it to auto"):
        descend(BUILD, banded(0, 8), TrainParams(device="cuda"))


def test_a_posterior_answers_its_median_and_never_a_spare_cell():
    (output := Posterior(8, 0.5)).spread_over(torch.tensor([[0.0, 0], [1, 0], [4, 0], [1, 0]]))
    odds = torch.full((1, 8), 5.0)
    odds[0, :3] = torch.tensor([0.05, 0.15, 0.8]).log()  # The furthest point is the second to get a cell.
    torch.testing.assert_close(output(odds), torch.tensor([[1.0, 0]]), atol=0.005, rtol=0)


def drawn(side, positions, **options):
    none = {"mixing": 0, "gain_db": 0, "timing": 0, "dropped": 0}
    contents, spectra = Contents(2, {"power": 2, "timing": 2}), torch.zeros(len(side), 3, 10)
    torch.manual_seed(0)
    return Variation(contents, AugmentParams(**none | options), spectra, side, positions)(torch.zeros(4000, dtype=int))


def test_each_variation_moves_only_what_it_names():
    side, positions = torch.tensor([[1.0, 1, 1, 1], [3, 3, 3, 3]]), torch.eye(2)
    spectra, same = drawn(side, positions, gain_db=2)
    gains = spectra[:, 0].unflatten(1, (2, 5)).mean(dim=2)
    torch.testing.assert_close(gains.T.cov(), 4 * torch.eye(2), atol=0.3, rtol=0)
    assert (same == 1).all()
    timed = drawn(side, positions, timing=0.5)[1]
    assert timed.std(dim=0).tolist() == pytest.approx([0, 0, 0.5, 0.5], abs=0.02)
    assert (timed[:, 2] == timed[:, 3]).all()
    assert drawn(side, positions, dropped=0.5)[1].unique(dim=0)[:, ::2].tolist() == [[1, 1], [1, 2], [2, 1], [2, 2]]


def test_mixing_adds_what_differs_at_one_place_and_not_what_differs_between_places():
    side = torch.tensor([[0.0, 0, 0, 0], [9, 0, 0, 0], [9, 2, 0, 0]])
    spread = drawn(side, torch.tensor([[0.0, 0], [5, 0], [5, 0]]), mixing=1)[1].std(dim=0)
    assert spread.tolist() == pytest.approx([0, 2 / 3**0.5, 0, 0], abs=0.05)
