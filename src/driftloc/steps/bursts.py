"""A link's features in one take: what the steps give and the terms take."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from driftloc.arrays import Floats, Ints
from driftloc.steps.step import Columns, Tables

Blocks = dict[str, Floats]


@dataclass(frozen=True)
class Bursts:
    """A burst is a run of about 100 consecutive packets, and the unit of evidence.

    blocks: named groups of features, each float32 [bursts, width]. `rssi` is in dBm [bursts, 1 or antennas] and NaN
        when unknown; every other block is finite.
    packets: how many the filters kept [bursts]. time_s: their mean, from the take's start [bursts].
    spectra: float32 dB amplitude [kept packets, chains x usable subcarriers], chain-major. They are large, and
        have no rows where only the blocks are needed, as when terms are fitted.
    """

    blocks: Blocks
    packets: Ints
    time_s: Floats
    spectra: Floats

    @classmethod
    def from_tables(cls, tables: Tables) -> "Bursts":
        blocks = dict(tables["bursts"])
        packets, time_s = blocks.pop("packets"), blocks.pop("time_s")
        spectra = tables["spectra"]["spectra"] if "spectra" in tables else np.zeros((0, 0), np.float32)
        return cls(blocks, packets, time_s, spectra)

    def tables(self) -> dict[str, Columns]:
        bursts = {"packets": self.packets, "time_s": self.time_s, **self.blocks}
        return {"bursts": bursts, "spectra": {"spectra": self.spectra}}

    def __len__(self) -> int:
        return len(self.packets)

    def __getitem__(self, rows: Ints) -> "Bursts":
        spectra = self.spectra
        if len(spectra):
            each = np.split(spectra, np.cumsum(self.packets)[:-1])
            spectra = np.concatenate([each[row] for row in rows])
        blocks = {name: block[rows] for name, block in self.blocks.items()}
        return Bursts(blocks, self.packets[rows], self.time_s[rows], spectra)

    def side_by_side(self, names: Iterable[str]) -> Floats:
        """The named blocks as one array [bursts, width]."""
        return np.hstack([self.blocks[name] for name in names])

    def with_blocks(self, **blocks: Floats) -> "Bursts":
        return replace(self, blocks=self.blocks | blocks)

    def without_spectra(self) -> "Bursts":
        return replace(self, spectra=np.zeros((0, 0), np.float32))


Heard = Mapping[str, Bursts]
"""One take's features, by link."""


def strongest(heard: Heard) -> str:
    return loudest({link: bursts.blocks["rssi"] for link, bursts in heard.items()})


def loudest(rssi: Mapping[str, Floats]) -> str:
    """The link with the highest mean of its dBm [rows, antennas], or failing that with the most rows."""
    return max(rssi, key=lambda link: (np.where(np.isnan(rssi[link]), -200, rssi[link]).mean(), len(rssi[link])))
