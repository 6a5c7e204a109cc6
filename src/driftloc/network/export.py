"""Trained weights to ONNX."""

import logging
import warnings
from functools import cache
from typing import Any

import onnx
import torch
from onnx import numpy_helper

from driftloc.model.params import NetworkParams
from driftloc.network.resnet import PositionNetwork
from driftloc.network.training import Weights


def to_onnx(weights: Weights) -> bytes:
    """A graph from `spectra` [n, W, bins] and `side` [n, width] to metres [n, 2], for any n and W."""
    model = onnx.load_from_string(_template(weights.bins, weights.side_width, weights.params))
    for initializer in model.graph.initializer:
        if initializer.name in weights.arrays:
            initializer.CopyFrom(numpy_helper.from_array(weights.arrays[initializer.name], initializer.name))
    return model.SerializeToString()


@cache
def _template(bins: int, side_width: int, params: NetworkParams) -> bytes:
    """Tracing takes seconds, so links of one shape share a trace. Left unoptimised, it keeps each weight's name."""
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
