"""Which subcarriers the network's answer rests on, and two checks of that claim.

Convolution runs along time, so the last layer that has a subcarrier axis is the normalised input.
Activations there are measured from the reference's mean: the radio's fixed response earns no credit.
"""

from dataclasses import dataclass
from statistics import correlation

import numpy as np
import torch
from torch import Tensor

from driftloc.arrays import Floats
from driftloc.network.descent import Examples
from driftloc.network.resnet import PositionNetwork
from driftloc.options import option, section


@section("gradcam")
class GradcamParams:
    windows: int = option(512, "Reference windows to explain for each link.", ge=8)
    deleted_share: float = option(0.2, "Share of subcarriers that the deletion check masks.", gt=0, lt=1)
    random_masks: int = option(20, "Random masks to compare the top-ranked one with.", ge=2)


@dataclass(frozen=True)
class Explanation:
    """attribution, untrained: shares [K] for the trained network and for one with random weights.

    Errors are in metres on the explained windows: intact, without the top subcarriers, and without random ones.
    expert_use: each expert's share of the windows' routes.
    """

    attribution: Floats
    untrained: Floats
    untrained_correlation: float
    error_m: float
    top_deleted_m: float
    random_deleted_m: float
    beats_random_masks: float
    expert_use: Floats


def attribute(network: PositionNetwork, activation: Tensor, side: Tensor, chains: int) -> Floats:
    """Shares [K] from normalised windows [n, W, chains x K]: |gradient x activation| over time, for both x and y."""
    activation = activation.detach().requires_grad_()
    position, _ = network.from_normalised(activation, side)
    departure = (activation - activation.mean(dim=(0, 1))).detach()
    gradients = [torch.autograd.grad(position[:, axis].sum(), activation, retain_graph=True)[0] for axis in (0, 1)]
    effect = torch.stack([(gradient * departure).sum(dim=1) for gradient in gradients]).norm(dim=0)
    importance = effect.mean(dim=0).reshape(chains, -1).sum(dim=0).numpy()
    return importance / max(importance.sum(), 1e-12)


def explain(network: PositionNetwork, examples: Examples, chains: int, params: GradcamParams) -> Explanation:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    sample = examples[rng.permutation(len(examples.spectra))[: params.windows]]
    activation, side = network.normalise(torch.as_tensor(sample.spectra)), torch.as_tensor(sample.side)
    attribution = attribute(network, activation, side, chains)
    random_weights = PositionNetwork(activation.shape[2], side.shape[1], network.params).eval()
    random_weights.side_level, random_weights.output = network.side_level, network.output
    untrained = attribute(random_weights, activation, side, chains)

    @torch.no_grad()
    def error_without(subcarriers: np.ndarray) -> float:
        masked = torch.as_tensor(np.tile(np.isin(np.arange(len(attribution)), subcarriers), chains))
        position, _ = network.from_normalised(torch.where(masked, activation.mean(dim=(0, 1)), activation), side)
        return float(np.linalg.norm(position.numpy() - sample.positions, axis=1).mean())

    count = max(1, round(params.deleted_share * len(attribution)))
    top = error_without(np.argsort(-attribution)[:count])
    random = np.array([error_without(rng.permutation(len(attribution))[:count]) for _ in range(params.random_masks)])
    with torch.no_grad():
        _, _, chosen = network.experts.route(network.embed(activation, network.normalise_side(side)))
    return Explanation(
        attribution,
        untrained,
        correlation(*(np.argsort(np.argsort(shares)).tolist() for shares in (attribution, untrained))),
        error_without(np.array([])),
        top,
        float(random.mean()),
        float((top > random).mean()),
        np.bincount(chosen.ravel(), minlength=network.params.experts) / chosen.numel(),
    )
