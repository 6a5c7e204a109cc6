"""A table of takes to locate or to learn from. A device can read it."""

import math
from dataclasses import dataclass, replace

from driftloc.errors import DriftlocError
from driftloc.surveys.cells import (
    NO_VALUE,
    CaptureFinder,
    decimal_marks,
    read_file,
    read_number,
    read_rssi,
    typed_path,
)
from driftloc.surveys.paths import Waypoints, read_path
from driftloc.surveys.sheets import SURVEY, Row, Table, naming_table, read_rows, refuse, table_folder, table_name
from driftloc.surveys.survey import Position
from driftloc.surveys.takes import takes_of


@dataclass(frozen=True)
class Entry:
    """A take. files: each as typed, with its receiver or "" and its dBm. name: from the column `take`. row: its first.

    position or path, floor and room: of one that was retaken. They are read only for `adapt`.
    """

    files: list[tuple[str, str, float | None]]
    finder: CaptureFinder
    name: str
    session: str
    row: int
    position: Position | None = None
    path: Waypoints | None = None
    floor: str = ""
    room: str = ""

    @property
    def rssi(self) -> float | None:
        return next((rssi for _, _, rssi in self.files if rssi), None)


def read_entries(table: Table, places: bool = False) -> list[Entry]:
    """From a table with the survey's columns, of which only `file` is required."""
    with naming_table(table_name(table)):
        rows = read_rows(table, replace(SURVEY, required=("file",)))
        entries, problems, marks, finder = [], [], decimal_marks(rows), CaptureFinder(table_folder(table))
        for take in takes_of(rows):
            row, files = take[0], []
            try:
                for row in take:
                    rssi = read_rssi(row, marks)
                    files.append((read_file(row), row.cells["receiver"], None if math.isnan(rssi) else rssi))
                entry = Entry(files, finder, row.cells["take"], row.cells["session"], take[0].number)
                if places:
                    position, path = read_place(row, marks, finder)
                    floor, room = row.cells["floor"] or row.cells["z"], row.cells["room"]
                    entry = replace(entry, position=position, path=path, floor=floor, room=room)
                entries.append(entry)
            except DriftlocError as error:
                problems.append(f"row {row.number}: {error}")
        refuse(problems)
    return entries


def read_session(table: Table) -> list[Entry]:
    entries = read_entries(table, places=True)
    names = sorted({entry.session.casefold(): entry.session for entry in entries if entry.session}.values())
    if len(names) > 1:
        raise DriftlocError(
            f"{table_name(table)}: it holds several sessions, such as {names[0]!r} and {names[1]!r}. "
            "Give one at a time, oldest first, or remove the column to learn from them as one."
        )
    return entries


def read_place(row: Row, marks: set[str], finder: CaptureFinder) -> tuple[Position | None, Waypoints | None]:
    """A row's x and y, or its path. Beside x and y, a `path` that names no table of waypoints is a remark."""
    x, y = read_number(row, "x", marks), read_number(row, "y", marks)
    if math.isnan(x) != math.isnan(y):
        raise DriftlocError("x or y is empty. Give both, or neither.")
    name = "" if row.cells["path"].casefold() in NO_VALUE else typed_path(row.cells["path"])
    if math.isnan(x):
        return None, finder.read(name, read_path) if name else None
    try:
        finder.read(name, read_path)
    except DriftlocError:
        return (x, y), None
    raise DriftlocError("it has both a path and x and y. Leave x and y empty for a walk.")
