"""Trains one network by gradient descent, repeatably."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch import Tensor
from torch.optim import AdamW, Optimizer
from torch.optim.lr_scheduler import LRScheduler, OneCycleLR

from driftloc.arrays import Bools, Floats, Ints
from driftloc.errors import DriftlocError
from driftloc.model.params import TrainParams
from driftloc.network.resnet import PositionNetwork, Regressor

INFERENCE_BATCH = 512
MOST_WATCHED = 128  # Windows that each epoch is scored on, for the learning curve.

type Varied = Callable[[Tensor, Tensor, Tensor], Callable[[Tensor], tuple[Tensor, Tensor]]]
"""From all examples' spectra, side features and positions to what draws the first two for some of their rows."""


@dataclass(frozen=True)
class Examples:
    """Windows with their truth: spectra [n, W, bins], side [n, width], positions [n, 2] in metres."""

    spectra: Floats
    side: Floats
    positions: Floats

    def __getitem__(self, rows: Bools | Ints) -> Examples:
        return Examples(self.spectra[rows], self.side[rows], self.positions[rows])


def descend(
    build: Callable[[], PositionNetwork],
    examples: Examples,
    params: TrainParams,
    held_out: Examples | None = None,
    varied: Varied | None = None,
) -> tuple[PositionNetwork, list[dict[str, float]]]:
    """The network on the CPU, ready to answer, and each epoch's mean error in metres.

    `held_out` is only watched. The schedule is fixed, so that its score stays an honest one.
    """

    def one_cycle(optimiser: Optimizer, steps: int) -> LRScheduler:
        return OneCycleLR(optimiser, params.learning_rate, total_steps=steps * params.epochs)

    history = []
    if held_out is not None:
        held_out = held_out[np.arange(0, len(held_out.spectra), -(-len(held_out.spectra) // MOST_WATCHED))]
    for epoch, (network, error) in enumerate(
        islice(epochs(build, examples, params, _own_loss, one_cycle, varied), params.epochs)
    ):
        history.append({"epoch": epoch + 1, "training_m": error})
        if held_out is not None:
            history[-1]["held_out_m"] = mean_error(network, held_out)
    return network.cpu().eval(), history


def answers(network: Regressor, examples: Examples) -> Floats:
    """Metres [n, 2]."""
    network.eval()
    inputs = (torch.as_tensor(values).split(INFERENCE_BATCH) for values in (examples.spectra, examples.side))
    device = network.origin.device
    with torch.no_grad():
        return torch.cat([network(a.to(device), b.to(device)) for a, b in zip(*inputs, strict=True)]).cpu().numpy()


def mean_error(network: Regressor, examples: Examples) -> float:
    return float(np.linalg.norm(answers(network, examples) - examples.positions, axis=1).mean())


def epochs[N: Regressor](
    build: Callable[[], N],
    examples: Examples,
    params: TrainParams,
    objective: Callable[[N, Tensor, Tensor, Tensor], tuple[Tensor, Tensor]],
    scheduler: Callable[[Optimizer, int], LRScheduler],
    varied: Varied | None = None,
) -> Iterator[tuple[N, float]]:
    """Minimises the first value of `objective`. After each epoch, gives the network and the mean of the second."""
    device = _prepare(params)
    network = build()
    spectra, side, positions = (torch.as_tensor(values, dtype=torch.float32) for values in vars(examples).values())
    network.calibrate(spectra, side, positions)
    network.to(device)
    spectra, side, positions = spectra.to(device), side.to(device), positions.to(device)
    draw = varied(spectra, side, positions) if varied else lambda rows: (spectra[rows], side[rows])
    steps = max(len(spectra) // params.batch, params.fewest_steps)
    optimiser = AdamW(network.parameters(), params.learning_rate, weight_decay=params.weight_decay, fused=True)
    schedule = scheduler(optimiser, steps)
    while True:
        network.train()
        total = torch.zeros((), device=device)
        for batch in _batches(len(spectra), steps, params.batch).to(device):
            windows, features = draw(batch)
            loss, watched = objective(network, network.normalise(windows), features, positions[batch])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            total += watched.detach()
        yield network, float(total) / steps


def _own_loss(network: PositionNetwork, spectra: Tensor, side: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
    return network.loss(network.embed(spectra, network.normalise_side(side)), positions)


def _prepare(params: TrainParams) -> torch.device:
    if params.device == "cuda" and not torch.cuda.is_available():
        raise DriftlocError("train.device is cuda, but PyTorch finds no GPU. Set it to auto in params.yaml.")
    torch.set_num_threads(1)  # Weights differ with the thread count.
    torch.manual_seed(params.seed)
    if params.device == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True, warn_only=True)
    return torch.device("cuda")


def _batches(count: int, steps: int, size: int) -> Tensor:
    """Indices [steps, size] that use every example about equally often."""
    passes = -(-steps * size // count)
    return torch.cat([torch.randperm(count) for _ in range(passes)])[: steps * size].reshape(steps, size)
