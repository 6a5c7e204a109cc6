"""Three ways to try one setting with one seed. Each answers held-out reference takes and the test takes.

Their tables are those of `evaluation.answers`, with the centroid among the methods.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch.utils.flop_counter import FlopCounterMode

from driftloc.evaluation.answers import Row, answer_table
from driftloc.evaluation.baselines import Baselines
from driftloc.evaluation.held_out import held_out_answers
from driftloc.model.params import NetworkParams, TrainParams
from driftloc.network.resnet import PositionNetwork
from driftloc.network.training import train_network
from driftloc.params import Params
from driftloc.steps.bursts import strongest
from driftloc.steps.windows import AugmentParams
from studies.observed import Observed, full_windows, held_out_takes
from studies.stopping import take_answers

Splits = dict[str, pd.DataFrame]
Protocol = Callable[[Observed, Params], Splits]


@dataclass(frozen=True)
class Cost:
    """Of answering one window. Experts that the gate passes over are not among the `active_parameters`."""

    multiply_adds: int
    parameters: int
    active_parameters: int


def as_trained(observed: Observed, params: Params) -> Splits:
    """The train stage's own validation, burst by burst."""
    validated = observed.fit(params)
    held_out = held_out_answers(validated.revisits or validated.held_out, observed.reference, validated.model)
    return {"validation": held_out.reindex(columns=Row._fields), "test": observed.locate(validated.model)}


def as_traffic(observed: Observed, params: Params) -> Splits:
    """Held-out takes arrive as unlabelled traffic, which is the only way that validation can see an aligner."""
    splits = {"validation": _hold_out(observed, params), "test": observed}
    return {name: own.locate(own.fit(params).model) for name, own in splits.items()}


def network_alone(observed: Observed, params: Params) -> Splits:
    """One network per link, trained without the held-out part, answers both that part and the test takes."""
    rest, inputs = _hold_out(observed, params), params[AugmentParams]
    windows = rest.reference.map(lambda link, take, bursts: full_windows(bursts, inputs))
    networks = {link: train_network(windows, link, params).weights.build() for link in windows.links}
    baselines = Baselines(rest.reference)

    def table(site: Observed) -> pd.DataFrame:
        rows: list[Row] = []
        for take, heard in site.traffic.select(links=networks.keys() & site.traffic.links).items():
            found = [take_answers(networks[link], [full_windows(bursts, inputs)]) for link, bursts in heard.items()]
            answers = {"network": (np.mean(found, axis=0), [""]), **baselines.answer(heard)}
            rows += [Row(take, method, strongest(heard), x, y) for method, (((x, y),), _) in answers.items()]
        return answer_table(rows)

    return {"validation": table(rest), "test": table(observed)}


def network_cost(observed: Observed, params: Params) -> Cost:
    """Counted on the first link's network as it runs."""
    bursts = next(iter(next(iter(observed.reference.links.values())).values()))
    windows, shape = full_windows(bursts, params[AugmentParams]), params[NetworkParams]
    network = PositionNetwork(windows.spectra.shape[2], windows.side.shape[1], shape).eval()
    with FlopCounterMode(display=False) as counter:
        network(torch.tensor(windows.spectra[:1]), torch.tensor(windows.side[:1]))
    total = sum(weights.numel() for weights in network.parameters())
    expert = sum(weights[0].numel() for weights in network.experts.parameters(recurse=False))
    return Cost(counter.get_total_flops() // 2, total, total - expert * (shape.experts - network.experts.active))


def _hold_out(observed: Observed, params: Params) -> Observed:
    """Successive seeds hold out successive parts, so that together they validate on the whole reference."""
    links, train = {take: strongest(heard) for take, heard in observed.reference.items()}, params[TrainParams]
    return observed.holding_out(held_out_takes(observed.reference, train.seed, train.network_folds, links))
