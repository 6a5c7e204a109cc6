"""The network's answer as evidence: in each cell it should answer that cell, give or take its held-out error.

A network is too costly to train for every fold, so `driftloc.network` trains it beforehand. Each reference take
then comes with the block `network`, which holds the answers of a network that never saw its point.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Self

import numpy as np

from driftloc.arrays import Floats
from driftloc.options import option, section
from driftloc.schema import stored
from driftloc.stats.radio_map import MapData, RadioMap
from driftloc.steps.bursts import Bursts
from driftloc.steps.windows import AugmentParams, cut_windows, mean_by_burst
from driftloc.surveys.area import Area
from driftloc.surveys.survey import Survey
from driftloc.terms.maps import MapTerm, fit_maps

BATCH = 256


@section("terms.network")
class NetworkTermParams:
    degrees: float = option(4.0, "Of freedom of the Student t about the network's answer.", gt=0)


@stored("maps", "params", "inputs", "graphs")
@dataclass(frozen=True)
class Network(MapTerm):
    """graphs: by link, ONNX that takes the windows that `inputs` describes."""

    name = "network"

    params: NetworkTermParams
    inputs: AugmentParams = field(default_factory=AugmentParams)
    graphs: dict[str, bytes] = field(default_factory=dict)

    @classmethod
    def fit(cls, survey: Survey[Bursts], area: Area, params: NetworkTermParams) -> Self:
        def spread(links: Mapping[str, MapData]) -> dict[str, RadioMap]:
            return {link: _about_each_cell(data, params.degrees) for link, data in links.items()}

        return cls(fit_maps(survey.where(lambda bursts: "network" in bursts.blocks), area, ["network"], spread), params)

    def needs(self) -> Collection[str]:
        return self.inputs.side

    def derive(self, link: str, bursts: Bursts) -> Bursts:
        if link not in self.graphs or "noise" not in bursts.blocks:  # It was trained with that, and at rest.
            return bursts
        windows = cut_windows(bursts, self.inputs)
        answers = graph_runner(self.graphs[link])(windows.spectra, windows.side)
        return bursts.with_blocks(network=mean_by_burst(answers, windows.burst))

    def own_answer(self, bursts: Bursts) -> Floats | None:
        return bursts.blocks.get("network")


def _about_each_cell(data: MapData, degrees: float) -> RadioMap:
    positions, cells = data.positions[:, :2], data.cells[:, :2]  # The network knows no floors.
    centre, variance = positions.mean(axis=0), np.mean((data.features - positions) ** 2) + 1e-4
    return RadioMap(centre, np.eye(2), cells - centre, np.full(cells.shape, variance), degrees)


class GraphRunner:
    """An ONNX graph on one thread, which is quickest for graphs this small and gives the same sums everywhere."""

    def __init__(self, graph: bytes) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def __call__(self, spectra: Floats, side: Floats) -> Floats:
        """Metres [n, 2] from float32 spectra [n, W, chains x K] and side features [n, width]."""
        batches = (slice(start, start + BATCH) for start in range(0, len(spectra), BATCH))
        return np.concatenate(
            [self._session.run(None, {"spectra": spectra[at], "side": side[at]})[0] for at in batches]
        )


graph_runner = lru_cache(maxsize=256)(GraphRunner)
"""Built on first use: most takes hear few of a site's links."""
