"""The survey table: one row per capture, saying where it was taken and what it is for."""

import math
import re
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import pandas as pd

from driftloc.errors import DriftlocError
from driftloc.surveys.entries import CaptureFinder, decimal_marks, read_file, read_number, read_rssi
from driftloc.surveys.floors import floor_names, unexplained_repeats
from driftloc.surveys.places import impossible_places
from driftloc.surveys.sessions import date_readings, order_sessions
from driftloc.surveys.sheets import Row, Table, naming_table, read_rows, refuse, table_folder, table_name

ROLES = {"reference": "reference", "ref": "reference", "test": "test"}
EXCEL_EPOCH = date(1899, 12, 30)


def read_row(row: Row, finder: CaptureFinder, marks: set[str]) -> dict[str, Any]:
    cells, file = row.cells, read_file(row)
    role = ROLES.get(cells["role"].casefold())
    if role is None:
        raise DriftlocError(f"role is {cells['role']!r}. Write reference or test.")
    x, y, rssi = read_number(row, "x", marks), read_number(row, "y", marks), read_rssi(row, marks)
    if math.isnan(x) != math.isnan(y) or (role == "reference" and math.isnan(x)):
        raise DriftlocError("x or y is empty. Give both; only a test row may have neither.")
    point = cells["point"] or ("" if math.isnan(x) else f"({x:g}, {y:g})")
    values = {"x": x, "y": y, "role": role, "session": cells["session"], "rssi": rssi, "point": point}
    return {
        "file": file,
        "capture": str(finder.find(file)),
        **values,
        "row": row.number,
        "date": cells["date"],
    }


def repeated_captures(survey: pd.DataFrame, identity: pd.Series) -> list[str]:
    """A problem for each row whose `identity` (its path, or a hash of its content) an earlier row shares."""
    problems = []
    first_seen: dict[str, Any] = {}
    for key, row in zip(identity, survey.itertuples(), strict=True):
        first = first_seen.setdefault(key, row)
        if first is not row:
            harm = "" if first.role == row.role else ", so it would be both reference and test"
            problems.append(
                f"row {row.row}: {row.file!r} is the same capture as {first.file!r} in row {first.row}{harm}. "
                "Remove one of the rows."
            )
    return problems


def iso_dates(typed: pd.Series) -> pd.Series:
    """Dates as year-month-day. They only label a plot, so if any is in doubt all are left empty."""
    # A date cell that has lost its format shows the number of the day.
    typed = typed.map(lambda text: str(EXCEL_EPOCH + timedelta(int(text))) if re.fullmatch("[0-9]{5}", text) else text)
    readings = date_readings(set(typed) - {""})
    certain = readings[0] if readings and readings[0] == readings[-1] else {}
    return typed.map(lambda text: certain[text].date().isoformat() if text in certain else "")


def missing_sessions(survey: pd.DataFrame) -> list[str]:
    """A gap among named sessions may mean "as above", as merged cells do, or a session of its own."""
    named = survey["session"] != ""
    gaps = survey["row"][~named & named.groupby(survey["role"]).transform("any")]
    return [f"row {row}: session is empty, unlike in other rows of its role. Fill it in." for row in gaps]


def missing_floors(survey: pd.DataFrame) -> list[str]:
    """Where floors are named, a row with coordinates needs one."""
    named = survey["floor"] != ""
    gaps = survey["row"][~named & survey["x"].notna() & named.any()]
    return [f"row {row}: floor is empty, unlike in other rows. Fill it in." for row in gaps]


def survey_from_rows(rows: list[Row], folder: Path) -> pd.DataFrame:
    records, problems, marks, finder = [], [], decimal_marks(rows), CaptureFinder(folder)
    for row in rows:
        try:
            records.append(read_row(row, finder, marks))
        except DriftlocError as error:
            problems.append(f"row {row.number}: {error}")
    refuse(problems)
    survey = pd.DataFrame(records).assign(floor=floor_names(rows))
    refuse(repeated_captures(survey, survey["capture"]) + missing_sessions(survey) + missing_floors(survey))
    reference = survey[survey["role"] == "reference"]
    if reference.empty:
        raise DriftlocError("no row has the role reference. The map is made from those rows.")
    refuse(impossible_places(reference))
    places = list(reference[["floor", "x", "y"]].itertuples(index=False))
    remarks = unexplained_repeats([rows[index] for index in reference.index], places)
    survey["remark"] = [remarks.get(number, "") for number in survey["row"]]
    survey["session"] = survey.groupby(survey["session"].str.casefold())["session"].transform("first")
    order_sessions(survey["session"])  # Refuses names whose order is in doubt.
    return survey.assign(date=iso_dates(survey["date"]))


def read_survey(table: Table) -> pd.DataFrame:
    """Reads and checks a CSV or xlsx table, or a DataFrame.

    Columns: `file` as typed but with forward slashes; `capture`, its full path; `x`, `y` in metres, NaN on an
    unscored test row; `role`; `session` or ""; `rssi` in dBm or NaN; `point`, by default the coordinates;
    `row`, the number that a spreadsheet shows; `date` as year-month-day or ""; `floor` or "";
    `remark`, what the user should be told of the row, or "".
    """
    with naming_table(table_name(table)):
        return survey_from_rows(read_rows(table), table_folder(table))
