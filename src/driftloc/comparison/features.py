"""The plain features of takes, for the baselines and for outside models."""

from collections.abc import Iterator, Sequence

import numpy as np

from driftloc.arrays import Floats
from driftloc.captures.stream import Stream
from driftloc.comparison.trials import Take, parts_of
from driftloc.evaluation.baselines import UNHEARD_DBM

BANDS, HEARD_DBM = 30, -60.0
PACKETS, MOST_PARTS = 100, 10


class Features:
    """Its columns are the access points, and the links with CSI, that a survey's `takes` hear."""

    def __init__(self, takes: Sequence[Take]) -> None:
        names = sorted({name for take in takes for link, own in take.items() for name in own.aps or [link]})
        self._columns = {name: column for column, name in enumerate(names)}
        layouts = {link: own.layout for take in takes for link, own in take.items() if not own.aps}
        self._widths = {link: own.chains * min(BANDS, len(own.occupied)) for link, own in sorted(layouts.items())}

    @property
    def access_points(self) -> int:
        return len(self._columns)

    def levels(self, takes: Sequence[Take]) -> Floats:
        """Mean dBm [takes, access points], or UNHEARD_DBM, or HEARD_DBM of a link whose packets carry none."""
        levels = np.full((len(takes), self.access_points), UNHEARD_DBM, np.float32)
        for row, take in zip(levels, takes, strict=True):
            for link, own in take.items():
                rssi = own.rssi if own.aps else own.rssi.reshape(-1, 1)
                sums, counts = np.nansum(rssi, axis=0).tolist(), np.isfinite(rssi).sum(axis=0).tolist()
                for name, total, count in zip(own.aps or [link], sums, counts, strict=True):
                    if (count or not own.aps) and name in self._columns:
                        row[self._columns[name]] = max(total / count, UNHEARD_DBM) if count else HEARD_DBM
        return levels

    def __call__(self, takes: Sequence[Take]) -> Floats:
        """[takes, columns]: the `levels`, and then each link's amplitude in dB less its mean, or 0 if unheard."""
        spectra = (
            [_spectrum(take[link]) if link in take else np.zeros(width) for take in takes]
            for link, width in self._widths.items()
        )
        return np.hstack([self.levels(takes), *spectra], dtype=np.float32)


def examples(takes: Sequence[Take], positions: Floats) -> tuple[list[Take], Floats]:
    """Each take in up to MOST_PARTS parts of one scan or about PACKETS packets, and each part's position."""

    def parts(take: Take) -> Iterator[Take]:
        count = max(len(own) // (1 if own.aps else PACKETS) for own in take.values())
        return parts_of(take, min(max(count, 1), MOST_PARTS))

    split = [list(parts(take)) for take in takes]
    return [part for own in split for part in own], np.repeat(positions, list(map(len, split)), axis=0)


def _spectrum(stream: Stream) -> Floats:
    """[chains x bands]. Each frame counts alike, whatever its gain."""
    power = np.abs(stream.csi[..., stream.layout.columns(stream.layout.occupied)]) ** 2
    power = (power / (power.mean(axis=(1, 2), keepdims=True) + 1e-12)).mean(axis=0)
    bands = np.array_split(power, min(BANDS, power.shape[1]), axis=1)
    decibels = 10 * np.log10(np.column_stack([own.mean(axis=1) for own in bands]) + 1e-6)
    return (decibels - decibels.mean()).ravel()
