"""Cuts a link's bursts into the network's inputs."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from driftloc.arrays import Floats, Ints
from driftloc.options import option, section
from driftloc.physics.multipath import MULTIPATH_BLOCKS
from driftloc.steps.bursts import Bursts


@section("augment")
class AugmentParams:
    window: int = option(40, "W, the packets in one input of the network.", ge=4, le=1000)
    side: tuple[str, ...] = option(MULTIPATH_BLOCKS, "The blocks of features that go with each window.", min_length=1)


@dataclass(frozen=True)
class Windows:
    """spectra: dB [windows, W, chains x K]. side: the features [windows, width] of each one's `burst`."""

    spectra: Floats
    side: Floats
    burst: Ints


def choose_windows(packets: Ints, length: int) -> tuple[Ints, Ints]:
    """The packets [windows, length] and the burst [windows] of each window, given each burst's count of `packets`.

    Windows do not overlap or span bursts. A burst shorter than `length` repeats to fill one.
    """
    counts = np.maximum(packets // length, 1)
    burst = np.repeat(np.arange(len(packets)), counts)
    place = np.arange(len(burst)) - (np.cumsum(counts) - counts)[burst]
    offsets = (place[:, None] * length + np.arange(length)) % packets[burst, None]
    return (np.cumsum(packets) - packets)[burst, None] + offsets, burst


def side_features(bursts: Bursts, names: Iterable[str]) -> Floats:
    """[bursts, width], of those blocks that the link has."""
    return bursts.side_by_side(name for name in names if name in bursts.blocks)


def cut_windows(bursts: Bursts, params: AugmentParams) -> Windows:
    packets, burst = choose_windows(bursts.packets, params.window)
    return Windows(bursts.spectra[packets], side_features(bursts, params.side)[burst], burst)


def mean_by_burst(values: Floats, burst: Ints) -> Floats:
    """[bursts, width] from per-window values [windows, width]."""
    counts = np.bincount(burst)
    return np.add.reduceat(values, np.cumsum(counts) - counts) / counts[:, None]
