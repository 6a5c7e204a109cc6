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
    def joined(cls, parts: Iterable[tuple[Sequence[str], Floats]]) -> "ScanSet":
        parts = list(parts)
        column = {name: number for number, name in enumerate(sorted({name for names, _ in parts for name in names}))}
        table, row = np.full((sum(len(rssi) for _, rssi in parts), len(column)), np.nan, np.float32), 0
        for names, rssi in parts:
            table[row : (row := row + len(rssi)), [column[name] for name in names]] = rssi
        return cls(tuple(column), table)[:]

    def __len__(self) -> int:
        return len(self.rssi)

    def __getitem__(self, rows: slice | Ints | Bools) -> "ScanSet":
        """Without the access points that those scans do not hear."""
        rssi = self.rssi[rows]
        heard = np.flatnonzero(np.isfinite(rssi).any(axis=0))
        return ScanSet(tuple(self.names[column] for column in heard), rssi[:, heard])

    @cached_property
    def readings(self) -> dict[str, tuple[Ints, Floats]]:
        """By access point, the scans that hear it and their dBm."""
        rows = (np.flatnonzero(np.isfinite(column)) for column in self.rssi.T)
        return {name: (own, column[own]) for name, own, column in zip(self.names, rows, self.rssi.T, strict=True)}

    def repeats(self, other: "ScanSet", decibels: float) -> Ints:
        """For each scan [n], how many of `other` differ from it as little as repeats with that scatter do."""
        both = ScanSet.joined([(self.names, self.rssi), (other.names, other.rssi)]).rssi
        together, overlap, squares, _ = _compared(both[: len(self)], both[len(self) :])
        return ((overlap >= OVERLAP) & (squares <= 2 * decibels**2 * together)).sum(axis=1)

    def boxes(self, decibels: float) -> dict[str, str]:
        """For BSSIDs that are heard together and rise and fall together to within `decibels`, the first one's name."""
        together, overlap, squares, sums = _compared(self.rssi.T, self.rssi.T)
        steady = squares * together - sums**2 <= (decibels * together) ** 2
        alike = (together >= FEWEST_TOGETHER) & (overlap >= OVERLAP) & steady
        boxes: dict[str, str] = {}
        for name, own in zip(self.names, alike, strict=True):
            for column in np.flatnonzero(own).tolist() if name not in boxes and own.sum() > 1 else ():
                boxes.setdefault(self.names[column], name)
        return boxes


def _compared(first: Floats, second: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """For rows [n, d] against rows [m, d], each [n, m]: the values that both have, as a count and as a share of
    those that either has; and the sums of their squared differences and of their differences.
    """
    has, other_has = (np.isfinite(rows).astype(np.float32) for rows in (first, second))
    own, other = (np.nan_to_num(rows + np.float32(70)) for rows in (first, second))  # Centred, for float32's sake.
    together = has @ other_has.T
    either = np.maximum(has.sum(axis=1)[:, None] + other_has.sum(axis=1) - together, 1)
    squares = own**2 @ other_has.T + has @ (other**2).T - 2 * own @ other.T
    return together, together / either, squares, own @ other_has.T - has @ other.T
