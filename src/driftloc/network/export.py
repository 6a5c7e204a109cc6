"""Trained weights to ONNX."""

import logging
import warnings
from collections.abc import Mapping
from functools import cache
from typing import Any

import torch

from driftloc.arrays import Floats
from driftloc.model.params import NetworkParams
from driftloc.network.resnet import PositionNetwork


def with_weights(graph: bytes, arrays: Mapping[str, Floats]) -> bytes:
    """A graph of `trace`, with a trained network's `arrays` in place of its own."""
    import onnx  # Only the train stage pays for loading it.

    model = onnx.load_from_string(graph)
    for initializer in model.graph.initializer:
        if initializer.name in arrays:
            initializer.CopyFrom(onnx.numpy_helper.from_array(arrays[initializer.name], initializer.name))
    return model.SerializeToString()


@cache
def trace(bins: int, side_width: int, params: NetworkParams) -> bytes:
    """An untrained graph from `spectra` [n, W, bins] and `side` [n, width] to metres [n, 2], for any n and W.

    Tracing takes seconds, so links of one shape share a trace. Left unoptimised, it keeps each weight's name.
    """
    windows, packets = torch.export.Dim.DYNAMIC, torch.export.Dim.DYNAMIC
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            PositionNetwork(bins, side_width, params).eval(),
            (torch.zeros(3, 2 ** (params.blocks + 2), bins), torch.zeros(3, side_width)),
            input_names=["spectra", "side"],
            output_names=["position"],
            dynamic_shapes=({0: windows, 1: packets}, {0: windows}),
            optimize=False,
            verbose=False,
        )
    assert program is not None
    model: Any = program.model_proto
    graph = model.graph
    # The exporter's notes hold stack traces, and so the paths of the machine that trained the model.
    for part in (model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        part.ClearField("metadata_props")
    return model.SerializeToString()
