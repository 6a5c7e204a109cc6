"""Many scans as one table: which of them are one visit, and which access points are one box."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from driftloc.arrays import Bools, Floats, Ints
from driftloc.schema import stored

OVERLAP = 0.6  # Of two scans, or two BSSIDs, that are alike: the least share of their readings that both have.
FEWEST_TOGETHER = 10


@stored("names", "rssi")
@dataclass(frozen=True)
class ScanSet:
    """rssi: dBm [scans, names], NaN where not heard."""

    names: tuple[str, ...]
    rssi: Floats

    @classmethod
    def joined(cls, parts: Iterable[tuple[Sequence[str], Floats]]) -> ScanSet:
        parts = list(parts)
        column = {name: number for number, name in enumerate(sorted({name for names, _ in parts for name in names}))}
        table, row = np.full((sum(len(rssi) for _, rssi in parts), len(column)), np.nan, np.float32), 0
        for names, rssi in parts:
            table[row : (row := row + len(rssi)), [column[name] for name in names]] = rssi
        return cls(tuple(column), table)[:]

    def __len__(self) -> int:
        return len(self.rssi)

    def __getitem__(self, rows: slice | Ints | Bools) -> ScanSet:
        """Without the access points that those scans do not hear."""
        rssi = self.rssi[rows]
        heard = np.flatnonzero(np.isfinite(rssi).any(axis=0))
        return ScanSet(
            tuple(self.names[column] for column in heard), rssi[:, heard] if len(heard) < len(self.names) else rssi
        )

    @cached_property
    def readings(self) -> dict[str, tuple[Ints, Floats]]:
        """By access point, the scans that hear it and their dBm."""
        rows = (np.flatnonzero(np.isfinite(column)) for column in self.rssi.T)
        return {name: (own, column[own]) for name, own, column in zip(self.names, rows, self.rssi.T, strict=True)}

    def repeats(self, other: ScanSet, decibels: float) -> Ints:
        """For each scan [n], how many of `other` differ from it as little as repeats with that scatter do."""
        both = ScanSet.joined([(self.names, self.rssi), (other.names, other.rssi)]).rssi
        has = np.isfinite(both).astype(np.float32)
        together, sizes = has[: len(self)] @ has[len(self) :].T, has.sum(axis=1)
        counts = np.zeros(len(self), int)
        for row, shared in enumerate(together):
            (alike,) = np.nonzero(shared >= OVERLAP * np.maximum(sizes[row] + sizes[len(self) :] - shared, 1))
            (columns,) = np.nonzero(has[row])
            squares = np.nansum((both[np.ix_(len(self) + alike, columns)] - both[row, columns]) ** 2, axis=1)
            counts[row] = np.sum(squares <= 2 * decibels**2 * shared[alike])
        return counts

    def boxes(self, decibels: float) -> dict[str, str]:
        """For BSSIDs that are heard together and rise and fall together to within `decibels`, the first one's name."""
        has = np.isfinite(self.rssi).astype(np.float32)
        together, sizes = has.T @ has, has.sum(axis=0)
        alike = (together >= FEWEST_TOGETHER) & (together >= OVERLAP * (sizes[:, None] + sizes - together))
        for column, (rows, rssi) in enumerate(self.readings.values()):
            (others,) = np.nonzero(alike[column])
            alike[column, others] = np.nanstd(self.rssi[np.ix_(rows, others)] - rssi[:, None], axis=0) <= decibels
        boxes: dict[str, str] = {}
        for name, own in zip(self.names, alike, strict=True):
            for column in np.flatnonzero(own).tolist() if name not in boxes and own.sum() > 1 else ():
                boxes.setdefault(self.names[column], name)
        return boxes
