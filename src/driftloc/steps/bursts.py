"""A link's features in one take: what the steps give and the terms take."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from driftloc.arrays import Floats, Ints
from driftloc.captures.stream import SCANS, Stream
from driftloc.stats.scan_sets import ScanSet
from driftloc.steps.step import Columns, Step, Tables
from driftloc.tally import Tally

Blocks = dict[str, Floats]


@dataclass(frozen=True)
class Bursts:
    """A burst is a run of about 100 consecutive packets, and the unit of evidence.

    blocks: named groups of features, each float32 [bursts, width]. `rssi` is in dBm [bursts, 1 or antennas] and NaN
        when unknown; every other block is finite.
    packets: how many the filters kept [bursts]. time_s: their mean, from the take's start [bursts].
    spectra: float32 dB amplitude [kept packets, chains x usable subcarriers], chain-major. They are large, and
        have no rows where only the blocks are needed, as when terms are fitted.
    aps: of scans, each of which is a burst: the names of the columns of their one block, `scan`, in dBm or NaN.
    stream: the packets that a device made them from, in case they turn out to be another link's.
    """

    blocks: Blocks
    packets: Ints
    time_s: Floats
    spectra: Floats
    aps: tuple[str, ...] = ()
    stream: Stream | None = field(default=None, repr=False, compare=False)

    @classmethod
    def of_scans(cls, stream: Stream) -> Bursts:
        time_s = np.zeros(len(stream)) if stream.time_ns is None else stream.time_ns / 1e9
        return cls({"scan": stream.rssi}, np.ones(len(stream), int), time_s, np.zeros((0, 0), np.float32), stream.aps)

    @classmethod
    def from_tables(cls, tables: Tables) -> Bursts:
        blocks = dict(tables["bursts"])
        packets, time_s = blocks.pop("packets"), blocks.pop("time_s")
        spectra = tables["spectra"]["spectra"] if "spectra" in tables else np.zeros((0, 0), np.float32)
        return cls(blocks, packets, time_s, spectra)

    def tables(self) -> dict[str, Columns]:
        bursts = {"packets": self.packets, "time_s": self.time_s, **self.blocks}
        return {"bursts": bursts, "spectra": {"spectra": self.spectra}}

    def __len__(self) -> int:
        return len(self.packets)

    def __getitem__(self, rows: Ints) -> Bursts:
        spectra = self.spectra
        if len(spectra):
            each = np.split(spectra, np.cumsum(self.packets)[:-1])
            spectra = np.concatenate([each[row] for row in rows])
        blocks = {name: block[rows] for name, block in self.blocks.items()}
        return Bursts(blocks, self.packets[rows], self.time_s[rows], spectra, self.aps)

    def side_by_side(self, names: Iterable[str]) -> Floats:
        """The named blocks as one array [bursts, width]."""
        return np.hstack([self.blocks[name] for name in names])

    def with_blocks(self, **blocks: Floats) -> Bursts:
        return replace(self, blocks=self.blocks | blocks)

    def without_noise_floor(self) -> Bursts:
        """So that the map which needs it gives way to the one that does not."""
        return replace(self, blocks={name: block for name, block in self.blocks.items() if name != "noise"})

    def without_spectra(self) -> Bursts:
        return replace(self, spectra=np.zeros((0, 0), np.float32), stream=None)


Heard = Mapping[str, Bursts]
"""One take's features, by link."""


def run_steps(steps: Iterable[Step[Any, Any]], data: Any) -> tuple[Any, Tally]:
    """What fitted steps make of one link's stream, and the account of its packets. Scans need no step."""
    if getattr(data, "aps", ()):
        return data if isinstance(data, Bursts) else Bursts.of_scans(data), Tally(len(data))
    tally, stream = Tally(), data
    for step in steps:
        measured = step.measure(data)
        data, tally = step.apply(data, measured), tally.then(step.tally(data, measured))
    return replace(data, stream=stream) if isinstance(data, Bursts) else data, tally


def scan_set(takes: Iterable[Bursts]) -> ScanSet:
    return ScanSet.joined((bursts.aps, bursts.blocks["scan"]) for bursts in takes)


def with_csi(heard: Heard) -> dict[str, Bursts]:
    return {link: bursts for link, bursts in heard.items() if not bursts.aps}


def strongest(heard: Heard) -> str:
    """Of the links with CSI, or else the scans."""
    return loudest({link: own.blocks["rssi"] for link, own in with_csi(heard).items()}) if with_csi(heard) else SCANS


def loudest_scanned(scans: Bursts) -> str:
    return scans.aps[int(np.nan_to_num(scans.blocks["scan"], nan=-200).mean(axis=0).argmax())]


def loudest(rssi: Mapping[str, Floats]) -> str:
    """The link with the highest mean of its dBm [rows, antennas], or failing that with the most rows."""
    return max(rssi, key=lambda link: (np.where(np.isnan(rssi[link]), -200, rssi[link]).mean(), len(rssi[link])))
