"""The path of a walk: where the device was at each moment, and how surely."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from driftloc.arrays import Bools, Floats
from driftloc.captures.scans import seconds_of
from driftloc.errors import DriftlocError
from driftloc.surveys.cells import decimal_marks, floor_key, read_number
from driftloc.surveys.sheets import Form, Row, naming_table, read_rows, refuse

PATH = Form(("time", "x", "y", "floor"), ("time", "x", "y"), "waypoint")
JITTER_M = 0.01  # Of motion capture. Summed as it comes, it would lengthen the path of a device at rest.
STILL_M_S, STILL_OVER_S = 0.02, 0.5
FASTEST_M_S = 10.0


@dataclass(frozen=True)
class Waypoints:
    """time_s: ascending [n]. positions: metres [n, 2]. Between two, the device goes straight and at one speed."""

    time_s: Floats
    positions: Floats

    @classmethod
    def from_cell(cls, numbers: Floats) -> Waypoints:
        rows = np.reshape(numbers, (-1, 3))
        return cls(rows[:, 0], rows[:, 1:])

    def cell(self, start_s: float = 0.0) -> Floats:
        """As one cell of a table holds them [3 n], timed from `start_s`."""
        return np.column_stack([self.time_s - start_s, self.positions]).ravel()

    def at(self, time_s: Floats) -> Floats:
        """Metres [m, 2]."""
        return np.column_stack([np.interp(time_s, self.time_s, axis) for axis in self.positions.T])

    @property
    def middle(self) -> tuple[float, float]:
        x, y = self.at(np.linspace(self.time_s[0], self.time_s[-1], 100)).mean(axis=0).tolist()
        return x, y

    def walked(self, time_s: Floats) -> Floats:
        """Metres [m] along the path."""
        return np.interp(time_s, self.time_s, self._walked)

    def covers(self, time_s: Floats) -> Bools:
        return (self.time_s[0] <= time_s) & (time_s <= self.time_s[-1])

    def moving(self, time_s: Floats) -> Bools:
        before, after = self.at(time_s - STILL_OVER_S / 2), self.at(time_s + STILL_OVER_S / 2)
        return np.linalg.norm(after - before, axis=1) > STILL_M_S * STILL_OVER_S

    def leeway(self, time_s: Floats) -> Floats:
        """Metres [m]: a b / (a + b), at distances a and b from the waypoints on either side. Errors grow with it."""
        after = np.clip(np.searchsorted(self.time_s, time_s), 1, len(self.time_s) - 1)
        first, second = (np.linalg.norm(self.at(time_s) - self.positions[own], axis=1) for own in (after - 1, after))
        return first * second / (first + second + 1e-9)

    @cached_property
    def _walked(self) -> Floats:
        points = (self.positions @ [1, 1j]).tolist()
        anchor, total, walked = points[0], 0.0, []
        for point in points:
            walked.append(total + abs(point - anchor))
            if abs(point - anchor) >= JITTER_M:
                anchor, total = point, walked[-1]
        return np.maximum.accumulate(walked)


def read_path(path: Path, name: str) -> Waypoints:
    """From a table of time, x and y. Errors call it `name`."""
    with naming_table(name):
        rows = read_rows(path, PATH)
        values, problems, marks = [], [], decimal_marks(rows)
        for row in rows:
            try:
                values.append(_waypoint(row, marks))
            except DriftlocError as error:
                problems.append(f"row {row.number}: {error}")
        refuse(problems)
        if len({floor_key(row.cells["floor"]) for row in rows} - {""}) > 1:
            raise DriftlocError("it names several floors. Give each floor a walk of its own.")
        return _checked(np.unique(values, axis=0))


def _waypoint(row: Row, marks: set[str]) -> tuple[float, float, float]:
    x, y = read_number(row, "x", marks), read_number(row, "y", marks)
    if np.isnan(x + y):
        raise DriftlocError("x or y is empty. Give both, or remove the row.")
    try:
        return seconds_of(row.cells["time"]), x, y
    except ValueError:
        raise DriftlocError(f"time is {row.cells['time']!r}. Write seconds on the capture's clock.") from None


def _checked(rows: Floats) -> Waypoints:
    if len(rows) < 2:
        raise DriftlocError("a path needs two waypoints or more. For a device at rest, give x and y in its place.")
    seconds, metres = np.diff(rows[:, 0]), np.linalg.norm(np.diff(rows[:, 1:], axis=0), axis=1)
    if (clashes := np.flatnonzero((seconds == 0) & (metres > 10 * JITTER_M))).size:
        raise DriftlocError(f"two waypoints have the time {rows[clashes[0], 0]:.15g}. Give times with more digits.")
    if (speed := metres.sum() / max(seconds.sum(), 1e-9)) > FASTEST_M_S:
        raise DriftlocError(f"it moves at {speed:,.0f} m/s. Give x and y in metres, and time in seconds.")
    return Waypoints.from_cell(rows[np.append(True, seconds > 0)])
