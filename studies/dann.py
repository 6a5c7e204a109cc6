"""Domain-adversarial training (Ganin et al., 2016) of the product's network, for comparison with the aligners."""

from collections.abc import Mapping
from functools import partial
from itertools import count, islice

import numpy as np
import torch
from torch import Tensor, nn

from driftloc.arrays import Floats
from driftloc.model.params import NetworkParams, TrainParams
from driftloc.network.descent import Examples, answers
from driftloc.network.resnet import PositionNetwork
from driftloc.steps.windows import Windows
from studies.stopping import open_ended

RAMP_STEPS = 20  # The adversary is noise at first, so its pull grows over about this many steps.


class AdversarialNetwork(PositionNetwork):
    """A critic tells survey windows from traffic by their embedding, and the trunk learns to defeat it."""

    def __init__(self, bins: int, side_width: int, params: NetworkParams) -> None:
        super().__init__(bins, side_width, params)
        width = params.channels
        self.critic = nn.Sequential(nn.Linear(width + params.side_width, width), nn.ReLU(), nn.Linear(width, 1))


def reverse_gradient(values: Tensor, strength: float) -> Tensor:
    """The same values, with the gradient multiplied by -strength."""
    return values.detach() - strength * (values - values.detach())


def adversarial_answers(
    examples: Examples,
    traffic: Mapping[str, Windows],
    shape: NetworkParams,
    params: TrainParams,
    strength: float,
) -> dict[str, Floats]:
    """Metres [2] for each take of the unlabelled `traffic`. At `strength` 0 the critic has no pull."""
    spectra = torch.as_tensor(np.concatenate([windows.spectra for windows in traffic.values()]))
    sides = torch.as_tensor(np.concatenate([windows.side for windows in traffic.values()]))
    steps = count()

    def loss(network: AdversarialNetwork, labelled: Tensor, side: Tensor, positions: Tensor) -> Tensor:
        size, drawn = len(positions), torch.randint(len(spectra), (len(positions),))
        embedding = network.embed(
            torch.cat([labelled, network.normalise(spectra[drawn].to(side.device))]),
            network.normalise_side(torch.cat([side, sides[drawn].to(side.device)])),
        )
        guess = network.critic(reverse_gradient(embedding, strength * np.tanh(next(steps) / RAMP_STEPS)))[:, 0]
        is_traffic = (torch.arange(2 * size, device=side.device) >= size).float()
        return network.loss(embedding[:size], positions)[0] + nn.functional.binary_cross_entropy_with_logits(
            guess, is_traffic
        )

    build = partial(AdversarialNetwork, spectra.shape[2], sides.shape[1], shape)
    *_, network = islice(open_ended(build, examples, params, loss), params.epochs)
    return {
        take: answers(network, Examples(windows.spectra, windows.side, np.empty((0, 2)))).mean(axis=0)
        for take, windows in traffic.items()
    }
