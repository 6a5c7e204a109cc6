"""Each link's network: validated on held-out points, then trained on all of them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch

from driftloc.arrays import Floats, Ints
from driftloc.model.params import NetworkParams, TrainParams
from driftloc.network.descent import Examples, answers, descend
from driftloc.network.export import trace, with_weights
from driftloc.network.resnet import PositionNetwork
from driftloc.network.variation import Variation
from driftloc.parallel import parallel_map
from driftloc.params import Params
from driftloc.schema import stored
from driftloc.steps.windows import AugmentParams, Windows, mean_by_burst
from driftloc.surveys.survey import Survey


@stored("bins", "side_width", "params", "arrays")
@dataclass(frozen=True)
class Weights:
    """A trained PositionNetwork, in a form that needs no pickle."""

    bins: int
    side_width: int
    params: NetworkParams
    arrays: dict[str, Floats]

    def build(self) -> PositionNetwork:
        network = PositionNetwork(self.bins, self.side_width, self.params)
        network.load_state_dict({name: torch.tensor(array) for name, array in self.arrays.items()})
        return network.eval()


@dataclass(frozen=True)
class TrainedNetwork:
    """held_out: by take, the answer for each burst [bursts, 2] from a network that never saw its point.

    history: each epoch's errors in metres, averaged over the folds. graph: the weights as ONNX.
    """

    weights: Weights
    held_out: dict[str, Floats]
    history: list[dict[str, float]]
    graph: bytes = b""


def stack_examples(survey: Survey[Windows], link: str) -> tuple[Examples, Ints]:
    """All of a link's windows, and the index of each one's take."""
    takes = dict(survey.links[link])
    windows = takes.values()
    owner = np.repeat(np.arange(len(takes)), [len(each.burst) for each in windows])
    positions = np.array(list(map(survey.position, takes)))[owner]
    spectra, side = np.concatenate([each.spectra for each in windows]), np.concatenate([each.side for each in windows])
    return Examples(spectra, side, positions), owner


def train_network(survey: Survey[Windows], link: str, params: Params, held: Collection[str] = ()) -> TrainedNetwork:
    """One link's network, trained without the takes that are `held`, and its answers for those."""
    own = survey.select(links=[link]).loaded()
    examples, _ = stack_examples(own.without(held), link)
    watched, owner = stack_examples(own.select(held), link) if held else (None, np.zeros(0, int))
    sizes = examples.spectra.shape[2], examples.side.shape[1]
    shape, augment = params[NetworkParams], params[AugmentParams]
    varied = partial(Variation, next(iter(own.links[link].values())).contents, augment) if augment.enabled else None
    network, history = descend(partial(PositionNetwork, *sizes, shape), examples, params[TrainParams], watched, varied)
    found = np.zeros((0, 2)) if watched is None else answers(network, watched)
    return TrainedNetwork(
        Weights(*sizes, shape, {name: tensor.numpy() for name, tensor in network.state_dict().items()}),
        {take: mean_by_burst(found[owner == n], own[take][link].burst) for n, take in enumerate(own.select(held))},
        history,
    )


def train_networks(survey: Survey[Windows], params: Params) -> dict[str, TrainedNetwork]:
    """By link. Every fold is a job of its own, so that a site with one link keeps all cores busy too."""
    firsts = {link: next(iter(takes.values())) for link, takes in survey.links.items()}
    sizes = {link: (windows.spectra.shape[2], windows.side.shape[1]) for link, windows in firsts.items()}
    # Tracing needs no trained weights, so it runs beside the training.
    jobs: dict[Any, Callable[[], Any]] = {own: partial(trace, *own, params[NetworkParams]) for own in sizes.values()}
    parts = {link: _folds(survey.select(links=[link]), params[TrainParams]) for link in sizes}
    for link in survey.largest_first():
        for fold, held in enumerate([set(), *parts[link]]):
            jobs[link, fold] = partial(train_network, survey, link, params, held)
    done = dict(zip(jobs, parallel_map(lambda job: job(), list(jobs.values()), "networks"), strict=True))
    networks = {}
    for link in survey.links:
        whole, *folds = (done[link, fold] for fold in range(1 + len(parts[link])))
        by_epoch = zip(*(fold.history for fold in folds), strict=True)
        history = [{key: float(np.mean([row[key] for row in rows])) for key in rows[0]} for rows in by_epoch]
        held_out = {take: found for fold in folds for take, found in fold.held_out.items()}
        networks[link] = TrainedNetwork(
            whole.weights, held_out, history, with_weights(done[sizes[link]], whole.weights.arrays)
        )
    return networks


def _folds(survey: Survey[Windows], params: TrainParams) -> list[set[str]]:
    """By place. A link that is heard in one block alone has nothing else to learn from, so its takes are dealt out."""
    by_place = survey.folds("place", params.network_folds, params.seed)
    return by_place if len(by_place) > 1 else survey.folds("take", params.network_folds, params.seed)
