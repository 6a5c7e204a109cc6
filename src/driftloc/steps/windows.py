"""Cuts a link's bursts into the network's inputs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from statistics import median_low

import numpy as np

from driftloc.arrays import Floats, Ints
from driftloc.options import option, section
from driftloc.physics.fingerprint import BETWEEN_CHAINS
from driftloc.physics.multipath import MULTIPATH_BLOCKS
from driftloc.schema import stored
from driftloc.steps.bursts import Bursts
from driftloc.surveys.survey import IN_ROOM, OnDemand, Survey

FEWEST_POINTS = 3


@section("augment")
class AugmentParams:
    window: int = option(40, "W, the packets in one input of the network.", ge=4, le=1000)
    side: tuple[str, ...] = option(
        (*MULTIPATH_BLOCKS, *BETWEEN_CHAINS), "The blocks of features that go with each window.", min_length=1
    )
    enabled: bool = option(True, "Vary each batch in training, in the next four ways.")
    mixing: float = option(0.7, "The spread of the share that is added of how two windows of one place differ.", ge=0)
    gain_db: float = option(1.0, "That of each chain's gain, and of its tilt across the band.", ge=0)
    timing: float = option(0.1, "That of the timing offset, in samples.", ge=0)
    dropped: float = option(0.2, "The chance that a block of features is replaced by its mean.", ge=0, lt=1)


@stored("chains", "blocks")
@dataclass(frozen=True)
class Contents:
    """Of a link's windows. blocks: the width of each that makes up their side features, in order."""

    chains: int
    blocks: dict[str, int]

    @classmethod
    def of(cls, bursts: Bursts, params: AugmentParams) -> Contents:
        widths = {name: block.shape[1] for name, block in bursts.blocks.items()}
        return cls(widths.get("balance", 1), {name: widths[name] for name in params.side if name in widths})


@dataclass(frozen=True)
class Windows:
    """spectra: dB [windows, W, chains x K]. side: the features [windows, width] of each one's `burst`."""

    spectra: Floats
    side: Floats
    burst: Ints
    contents: Contents

    def __getitem__(self, rows: slice | Ints) -> Windows:
        return Windows(self.spectra[rows], self.side[rows], self.burst[rows], self.contents)


def choose_windows(packets: Ints, length: int) -> tuple[Ints, Ints]:
    """The packets [windows, length] and the burst [windows] of each window, given each burst's count of `packets`.

    No window repeats a packet. That of a short burst reaches into its neighbours, and a short take gives a short one.
    """
    length = min(length, int(packets.sum()))
    counts = np.maximum(packets // length, 1)
    burst = np.repeat(np.arange(len(packets)), counts)
    place = np.arange(len(burst)) - (np.cumsum(counts) - counts)[burst]
    starts = np.minimum((np.cumsum(packets) - packets)[burst] + place * length, packets.sum() - length)
    return starts[:, None] + np.arange(length), burst


def trainable(survey: Survey[Bursts]) -> Survey[Bursts]:
    """The takes at rest and with coordinates, of the links with CSI that have a few such points."""
    still = survey.with_csi().at_rest()
    still = still.select(take for take, label in still.labels.items() if IN_ROOM not in label.floor)
    return still.select(
        links=[link for link, own in still.links.items() if len(set(map(still.place, own))) >= FEWEST_POINTS]
    )


def training_takes(takes: Mapping[str, Bursts], params: AugmentParams) -> tuple[list[str], int]:
    """Those of a link's reference takes that fill a window, and its length: W, or less if half of them are shorter."""
    packets = {take: int(bursts.packets.sum()) for take, bursts in takes.items()}
    length = min(params.window, median_low(packets.values()))
    return [take for take, count in packets.items() if count >= length], length


def training_windows(survey: Survey[Bursts], params: AugmentParams) -> Survey[Windows]:
    """Cut on demand."""

    def of_link(takes: Mapping[str, Bursts]) -> Mapping[str, Windows]:
        chosen, length = training_takes(takes, params)
        return OnDemand(chosen, lambda take: cut_windows(takes[take], replace(params, window=length)))

    return Survey(survey.labels, {link: of_link(takes) for link, takes in trainable(survey).links.items()})


def side_features(bursts: Bursts, names: Iterable[str]) -> Floats:
    """[bursts, width], of those blocks that the link has."""
    return bursts.side_by_side(name for name in names if name in bursts.blocks)


def cut_windows(bursts: Bursts, params: AugmentParams) -> Windows:
    packets, burst = choose_windows(bursts.packets, params.window)
    return Windows(
        bursts.spectra[packets], side_features(bursts, params.side)[burst], burst, Contents.of(bursts, params)
    )


def mean_by_burst(values: Floats, burst: Ints) -> Floats:
    """[bursts, width] from per-window values [windows, width]."""
    counts = np.bincount(burst)
    return np.add.reduceat(values, np.cumsum(counts) - counts) / counts[:, None]
