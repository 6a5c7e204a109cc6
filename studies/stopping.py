"""Training with no end in view, stopped by its validation error."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from math import inf
from typing import Literal

import numpy as np
from torch import Tensor
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR, LRScheduler

from driftloc.arrays import Floats
from driftloc.model.params import TrainParams
from driftloc.network.descent import Examples, answers, epochs
from driftloc.network.resnet import Regressor
from driftloc.steps.windows import Windows

HALVING_EPOCHS = 5
LEAST_IMPROVEMENT = 0.005  # Of the best error so far.

type Loss[N: Regressor] = Callable[[N, Tensor, Tensor, Tensor], Tensor]
"""Of a network, normalised spectra, side features and positions in metres."""


@dataclass(frozen=True)
class Stopping:
    """How many epochs ran, the best of them with its validation error, and what ended them."""

    epochs: int
    best_epoch: int
    validation_m: float
    stopped_by: Literal["patience", "limit"]


def open_ended[N: Regressor](
    build: Callable[[], N], examples: Examples, params: TrainParams, loss: Loss[N]
) -> Iterator[N]:
    """The network after each of endless epochs. The rate falls with no end in view, so any epoch may be the last."""

    def falling(optimiser: Optimizer, steps: int) -> LRScheduler:
        return LambdaLR(optimiser, lambda step: 1 / (1 + step / (HALVING_EPOCHS * steps)))

    def objective(network: N, spectra: Tensor, side: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        return (value := loss(network, spectra, side, positions)), value

    return (network for network, _ in epochs(build, examples, params, objective, falling))


def until_stale(errors: Iterable[float], patience: int, most_epochs: int) -> Stopping:
    """Draws each epoch's validation error until `patience` epochs in a row bring no improvement."""
    best, best_epoch = inf, 0
    for epoch, error in enumerate(islice(errors, most_epochs), 1):
        if error < best * (1 - LEAST_IMPROVEMENT):
            best, best_epoch = error, epoch
        if epoch - best_epoch >= patience:
            return Stopping(epoch, best_epoch, best, "patience")
    return Stopping(epoch, best_epoch, best, "limit")


def take_answers(network: Regressor, takes: Iterable[Windows]) -> Floats:
    """Metres [takes, ..., 2]: the mean over each one's windows."""
    unlabelled = (Examples(each.spectra, each.side, np.empty((len(each.side), 0))) for each in takes)
    return np.array([answers(network, examples).mean(axis=0) for examples in unlabelled])
