"""A table's cells as values: the capture that a row names, and its numbers. A device can read these."""

import math
import os
import re
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path

from driftloc.captures.stream import check_rssi
from driftloc.errors import DriftlocError
from driftloc.surveys.area import Area
from driftloc.surveys.sheets import UNITS, Row, Table, naming_table, read_rows, refuse, table_folder, table_name

NO_VALUE = {"", "-", "?", "na", "n/a", "#n/a", "nan", "none", "null"}
DASHES = str.maketrans("\u2212\u2013\u2014", "---")


class CaptureFinder:
    """Finds the files that rows name. Like Windows and macOS, it overlooks letter case and how accents are composed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def find(self, file: str) -> Path:
        path = self._folder
        try:
            for part in Path(os.path.expanduser(file)).parts:  # noqa: PTH111 (pathlib's raises on ~x.pcap)
                alike = [] if (path / part).exists() else self._listing(path).get(_folded(part), [])
                path = alike[0] if len(alike) == 1 else path / part
            if path.is_file():
                path.open("rb").close()
                return path.resolve()
        except (OSError, ValueError) as error:
            raise DriftlocError(f"{file!r} cannot be opened ({error}). Correct its name or its permissions.") from error
        raise DriftlocError(f"there is no file {file!r}. Give its path from the table's folder, or remove the row.")

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._listings:
            self._listings[folder] = {}
            for path in folder.glob("*"):
                self._listings[folder].setdefault(_folded(path.name), []).append(path)
        return self._listings[folder]


@dataclass(frozen=True)
class Entry:
    """A row of a table of captures to locate or learn from. rssi: dBm.

    position, floor: of a retaken point. They are read only for `adapt`.
    """

    file: str
    finder: CaptureFinder
    rssi: float | None
    session: str
    row: int
    position: tuple[float, float] | None = None
    floor: str = ""

    def capture(self) -> Path:
        return self.finder.find(self.file)


def read_entries(table: Table, places: bool = False) -> list[Entry]:
    """From a table with the survey's columns, of which only `file` is required."""
    with naming_table(table_name(table)):
        rows = read_rows(table, ("file",))
        entries, problems, marks, finder = [], [], decimal_marks(rows), CaptureFinder(table_folder(table))
        for row in rows:
            try:
                rssi = read_rssi(row, marks)
                entry = Entry(
                    read_file(row), finder, None if math.isnan(rssi) else rssi, row.cells["session"], row.number
                )
                entries.append(_with_place(entry, row, marks) if places else entry)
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


def retaken_cells(table: Table, entries: list[Entry], area: Area) -> dict[int, int]:
    """By row, the cell of each entry that has a position."""
    cells, problems, floors = {}, [], {floor_key(name): name for name in area.floors}
    for entry in entries:
        if entry.position is None:
            continue
        floor = (
            area.floors[0] if len(floors) == 1 and "" in (entry.floor, *floors) else floors.get(floor_key(entry.floor))
        )
        if floor is None:
            problems.append(f"row {entry.row}: floor is {entry.floor!r}. Write one of {', '.join(area.floors)}.")
            continue
        cells[entry.row], metres = area.nearest_cell((floor, *entry.position))
        if metres > area.reach:
            problems.append(f"row {entry.row} lies {metres:,.1f} m outside the surveyed area. Correct its x and y.")
    with naming_table(table_name(table)):
        refuse(problems)
    return cells


def _with_place(entry: Entry, row: Row, marks: set[str]) -> Entry:
    x, y = read_number(row, "x", marks), read_number(row, "y", marks)
    if math.isnan(x) != math.isnan(y):
        raise DriftlocError("x or y is empty. Give both for a retaken point, or neither.")
    return entry if math.isnan(x) else replace(entry, position=(x, y), floor=row.cells["floor"] or row.cells["z"])


def decimal_marks(rows: list[Row]) -> set[str]:
    return {mark for row in rows for column in UNITS for mark in ".," if mark in row.cells[column]}


def read_file(row: Row) -> str:
    """As typed, but with forward slashes."""
    file = row.cells["file"].strip('"').replace("\\", "/")  # Windows quotes a copied path.
    if not file:
        raise DriftlocError("file is empty. Name the capture, or remove the row.")
    return file


def read_rssi(row: Row, decimal_marks: set[str]) -> float:
    """dBm, NaN if the cell is empty."""
    rssi = read_number(row, "rssi", decimal_marks)
    try:
        check_rssi(None if math.isnan(rssi) else rssi)
    except DriftlocError:
        raise DriftlocError(f"rssi is {row.cells['rssi']}. Write it in dBm, such as -55, or leave it empty.") from None
    return rssi


def read_number(row: Row, column: str, decimal_marks: set[str]) -> float:
    """A cell as a number, NaN if it is empty. `decimal_marks` are those that the whole table uses."""
    typed = row.cells[column]
    text = typed.translate(DASHES).casefold()
    if text in NO_VALUE:
        return math.nan
    match = re.fullmatch(rf"'?([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d\d?)?)\s*(?:{UNITS[column]})?", text)
    if match is None:
        unit = "dBm" if column == "rssi" else "metres"
        raise DriftlocError(f"{column} is {typed!r}. Write a plain number of {unit}.")
    if len(decimal_marks) > 1 and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", match[1]):
        raise DriftlocError(f"the comma in {column} = {typed} may mark decimals or thousands. Use one decimal mark.")
    return float(match[1].replace(",", "."))


def floor_key(name: str) -> float | str:
    """So that 1, 01 and 1.0 are one floor, and so are G and g."""
    number = re.fullmatch(r"([-+]?\d+(?:[.,]\d+)?)\s*m?", name.translate(DASHES))
    return float(number[1].replace(",", ".")) if number else name.casefold()


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
