"""A table's cells as values: the file that a row names, and its numbers. A device can read these."""

import math
import os
import re
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from driftloc.captures.stream import check_rssi
from driftloc.errors import DriftlocError
from driftloc.surveys.sheets import UNITS, Row

NO_VALUE = {"", "-", "?", "na", "n/a", "#n/a", "nan", "none", "null"}
DASHES = str.maketrans("\u2212\u2013\u2014", "---")


class CaptureFinder:
    """Finds the files that rows name. Like Windows and macOS, it overlooks letter case and how accents are composed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listings: dict[Path, dict[str, list[Path]]] = {}
        self._read: dict[str, Any] = {}

    def read[T](self, file: str, reader: Callable[[Path, str], T]) -> T:
        """Once, however many rows name it."""
        if file not in self._read:
            self._read[file] = reader(self.find(file), file)
        return self._read[file]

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


def decimal_marks(rows: list[Row]) -> set[str]:
    return {mark for row in rows for column in ("x", "y", "rssi") for mark in ".," if mark in row.cells.get(column, "")}


def typed_path(cell: str) -> str:
    """With forward slashes."""
    return cell.strip('"').replace("\\", "/")  # Windows quotes a copied path.


def read_file(row: Row) -> str:
    if not (file := typed_path(row.cells["file"])):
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


def surveyed_floor(typed: str, floors: Sequence[str]) -> str:
    """Which of a survey's `floors` is meant. If there is only one, either side may leave it unnamed."""
    if len(floors) == 1 and "" in (typed, *floors):
        return floors[0]
    for name in floors:
        if floor_key(name) == floor_key(typed):
            return name
    raise DriftlocError(f"floor is {typed!r}. Write one of the survey's: {', '.join(floors)}.")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
