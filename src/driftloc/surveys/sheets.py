"""A CSV file, workbook or DataFrame as rows of text, under whichever header row names its columns."""

import csv
import io
import os
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from driftloc.errors import DriftlocError

if TYPE_CHECKING:
    import pandas as pd

type Table = str | Path | pd.DataFrame
Sheets = Iterator[tuple[str, Iterable[Iterable[object]]]]
UNITS = {"x": r"m|met(?:re|er)s?", "y": r"m|met(?:re|er)s?", "rssi": "dbm", "time": r"s|sec(?:ond)?s?"}
SYNONYMS = {"filename": "file", "file name": "file", "z m": "z", "reciever": "receiver", "timestamp": "time"}
UNPRINTABLE = re.compile("[\\x00-\\x1f\\u200b\\ufeff]")
FORMULA = re.compile(r"[=@]|[-+](?![\d.]+(?:e[-+]?\d+)?$)")
MAX_BYTES = 50_000_000  # Also of a workbook once unzipped.
MAX_ROWS = 200_000
MAX_COLUMNS = 200
MAX_TITLE_ROWS = 50
MAX_PROBLEMS_SHOWN = 20


@dataclass(frozen=True)
class Form:
    """A kind of table, with a row for each `item`. Any of the columns `instead` can take the place of x and y."""

    columns: tuple[str, ...]
    required: tuple[str, ...]
    item: str
    instead: tuple[str, ...] = ()

    def absent(self, header: list[str]) -> list[str]:
        spared = ("x", "y") if set(self.instead) & set(header) and not {"x", "y"} & set(header) else ()
        return [name for name in self.required if name not in header and name not in spared]


SURVEY = Form(
    ("file", "x", "y", "role", "session", "rssi", "point", "date", "floor", "z", "room", "path", "receiver", "take"),
    ("file", "x", "y", "role"),
    "capture",
    ("path", "room"),
)


@dataclass(frozen=True)
class Row:
    """number: as a spreadsheet shows it. cells: by column name, "" where empty or absent.

    others: those of the columns that are not used.
    """

    number: int
    cells: dict[str, str]
    others: dict[str, str]

    def is_entry(self, required: tuple[str, ...], folder: Path) -> bool:
        """False for an empty row, a remark, a row of units and a repeat of the header."""
        file, x, y, role = (self.cells.get(name, "") for name in SURVEY.required)
        if column_name(self.cells[required[0]]) == required[0] and column_name(role) in ("role", ""):
            return False
        return bool(role or re.search(r"\d", x + y) or re.search(r"\.\w+$", file) or os.path.isfile(folder / file))  # noqa: PTH113


def cell_text(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = "" if value is None else unicodedata.normalize("NFC", UNPRINTABLE.sub(" ", str(value))).strip()
    return text[1:] if text[:1] == "'" and FORMULA.match(text, 1) else text


def table_text(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    """As CSV. Text that a spreadsheet would take for a formula gets the apostrophe that keeps it text."""
    lines = [[cell_text(row.get(name)) for name in columns] for row in rows]
    file = io.StringIO()
    csv.writer(file, lineterminator="\n").writerows(
        [columns, *(["'" * bool(FORMULA.match(own)) + own for own in line] for line in lines)]
    )
    return file.getvalue()


def column_name(heading: str) -> str:
    """The column that a heading such as "X (m)" names, or its own words in lower case."""
    words = " ".join(re.findall(r"[^\W_]+", heading.casefold()))
    name, _, unit = words.partition(" ")
    if name in UNITS and re.fullmatch(f"(in )?({UNITS[name]})", unit):
        return name
    return SYNONYMS.get(words, words)


def workbook_sheets(path: Path) -> Sheets:
    import openpyxl  # A device lacks it.

    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise DriftlocError(f"it unzips to over {MAX_BYTES // 10**6} MB. Save the survey's sheet alone, as CSV.")
    for sheet in openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True).worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # Some programs record a wrong size.
            yield sheet.title, (row[:MAX_COLUMNS] for row in sheet.iter_rows(values_only=True))


def csv_sheets(path: Path) -> Sheets:
    """The file as split by each separator. The first to show a header is the right one."""
    from bs4 import UnicodeDammit  # Slow to load, and most commands read no table.

    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup
    for separator in ",;\t|":
        lines = io.StringIO(text, newline="")
        yield separator, csv.reader(lines, delimiter=separator, skipinitialspace=True)


def check_header(header: list[str], columns: tuple[str, ...]) -> None:
    for name in columns:
        if header.count(name) > 1:
            raise DriftlocError(f"two columns are named {name!r}. Rename the one that is not to be used.")
    # An optional column under a mistyped heading would otherwise be dropped without a word.
    for heading in header:
        missing = [name for name in ("session", "rssi", "floor") if name in columns and name not in header]
        if heading not in columns and (close := get_close_matches(heading, missing, 1, 0.75)):
            raise DriftlocError(f"is column {heading!r} meant to be {close[0]!r}? Name it so, or something unlike it.")


def rows_under(
    header: list[str], lines: Iterator[tuple[int, list[str]]], is_csv: bool, form: Form, folder: Path
) -> Iterator[Row]:
    check_header(header, form.columns)
    unused = [name for name in header if name and name not in form.columns]
    for number, cells in lines:
        if not any(cells):
            continue
        if number > MAX_ROWS:
            raise DriftlocError(f"it has over {MAX_ROWS:,} rows. Split it.")
        named = dict(zip(header, cells, strict=False))
        row = Row(number, *({name: named.get(name, "") for name in names} for names in (form.columns, unused)))
        if not row.is_entry(form.required, folder):
            continue
        if is_csv and any(cells[len(header) :]):  # A stray separator shifts values into the wrong columns.
            raise DriftlocError(
                f"row {number} has {len(cells)} values under {len(header)} headings. "
                "Put quotes around a name or a decimal number that holds a comma."
            )
        yield row


def frame_sheets(frame: pd.DataFrame) -> Sheets:
    yield "", [frame.columns, *frame.astype(object).where(frame.notna(), None).itertuples(index=False)]


def _sheets(table: Table) -> tuple[Sheets, bool]:
    """The table's sheets, and whether they are readings of one CSV file."""
    if not isinstance(table, str | Path):
        if not hasattr(table, "columns"):
            raise DriftlocError(f"it is a {type(table).__name__}. Give a DataFrame, or the path of a CSV or xlsx file.")
        return frame_sheets(table), False
    path = Path(table)
    if not path.is_file():
        raise DriftlocError("there is no such table. Give the path of a CSV or xlsx file.")
    size = path.stat().st_size
    if size == 0:
        raise DriftlocError("it is empty. Save it again.")
    if size > MAX_BYTES:
        raise DriftlocError(f"it is over {MAX_BYTES // 10**6} MB, too large for a survey table. Is it the right file?")
    return (workbook_sheets(path), False) if zipfile.is_zipfile(path) else (csv_sheets(path), True)


def read_rows(table: Table, form: Form = SURVEY) -> list[Row]:
    """The rows that say something, from the one sheet that has the required columns."""
    required = form.required
    (sheets, is_csv), folder = _sheets(table), table_folder(table)
    found: dict[str, list[Row]] = {}
    lacking = list(required)
    try:
        for title, sheet in sheets:
            # A DataFrame's rows count from 0, as `iloc` does.
            first = 1 if isinstance(table, str | Path) else -1
            lines = enumerate(([cell_text(value) for value in line] for line in sheet), first)
            for _, cells in islice(lines, MAX_TITLE_ROWS):
                header = [column_name(cell) for cell in cells]
                absent = form.absent(header)
                lacking = min(lacking, absent, key=len)
                if not absent:
                    found[title] = list(rows_under(header, lines, is_csv, form, folder))
                    break
            if found and is_csv:
                break
    except DriftlocError, ModuleNotFoundError:
        raise
    except Exception as error:  # openpyxl passes on whatever the zip, zlib and XML layers raise.
        raise DriftlocError(f"it cannot be read ({error}). Save it again as CSV UTF-8 or xlsx.") from error
    if not found:
        raise DriftlocError(
            f"no column is named {', '.join(lacking)}. Give a CSV or xlsx table with the headings "
            f"{', '.join(required)}{', and x and y in metres' * ('x' in required)}."
        )
    filled = [title for title, rows in found.items() if rows]
    if len(filled) > 1:
        raise DriftlocError(f"sheets {filled[0]!r} and {filled[1]!r} both hold a survey. Put all rows on one sheet.")
    if not filled:
        raise DriftlocError(f"it has headings but no rows. Add a row for each {form.item}.")
    return found[filled[0]]


def table_name(table: Table) -> str:
    return str(table) if isinstance(table, str | Path) else "The table"


def table_folder(table: Table) -> Path:
    """Where its captures' paths start."""
    return Path(table).absolute().parent if isinstance(table, str | Path) else Path.cwd()


def refuse(problems: list[str]) -> None:
    if problems:
        hidden = len(problems) - MAX_PROBLEMS_SHOWN
        raise DriftlocError("\n".join(problems[:MAX_PROBLEMS_SHOWN] + [f"... and {hidden} more."] * (hidden > 0)))


@contextmanager
def naming_table(table: Path | str) -> Iterator[None]:
    """Puts the table's name before any error."""
    try:
        yield
    except DriftlocError as error:
        separator = "\n" if "\n" in str(error) else " "
        raise DriftlocError(f"{table}:{separator}{error}") from error
