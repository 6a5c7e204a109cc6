"""The survey table: one row per capture, saying where it was taken and what it is for."""

import math
import re
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from driftloc.errors import DriftlocError
from driftloc.surveys.cells import CaptureFinder, decimal_marks, read_file, read_rssi
from driftloc.surveys.entries import read_place
from driftloc.surveys.floors import floor_names, unexplained_repeats
from driftloc.surveys.places import impossible_places, standing
from driftloc.surveys.sessions import date_readings, order_sessions
from driftloc.surveys.sheets import Row, Table, naming_table, read_rows, refuse, table_folder, table_name
from driftloc.surveys.takes import ROLES, takes_of

EXCEL_EPOCH = date(1899, 12, 30)


def read_row(row: Row, finder: CaptureFinder, marks: set[str]) -> dict[str, Any]:
    cells, file = row.cells, read_file(row)
    role = ROLES.get(cells["role"].casefold())
    if role is None:
        raise DriftlocError(f"role is {cells['role']!r}. Write reference or test.")
    (position, path), rssi = read_place(row, marks, finder), read_rssi(row, marks)
    x, y = path.middle if path else position or (math.nan, math.nan)
    point = cells["point"] or (f"({x:g}, {y:g})" if position else "")
    values = {"x": x, "y": y, "role": role, "session": cells["session"], "rssi": rssi, "point": point}
    values |= {"waypoints": path and path.cell(), "room": cells["room"], "receiver": cells["receiver"]}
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
    """Where floors are named, a row with a place needs one."""
    named = survey["floor"] != ""
    gaps = survey["row"][~named & (survey["x"].notna() | (survey["room"] != "")) & named.any()]
    return [f"row {row}: floor is empty, unlike in other rows. Fill it in." for row in gaps]


def missing_places(survey: pd.DataFrame) -> list[str]:
    """Every reference row has coordinates, or else none has and each has a room."""
    reference = survey[survey["role"] == "reference"]
    if reference["x"].isna().all() and (reference["room"] != "").any():
        return [f"row {row}: room is empty. Name it." for row in reference["row"][reference["room"] == ""]]
    return [
        f"row {row}: x and y are empty. Give both, or a path; only a test row may have neither."
        for row in reference["row"][reference["x"].isna()]
    ]


def survey_from_rows(rows: list[Row], folder: Path) -> pd.DataFrame:
    records, problems, marks, finder = [], [], decimal_marks(rows), CaptureFinder(folder)
    takes = takes_of(rows)
    first_rows = {row.number: take[0].number for take in takes for row in take}
    rows = sorted((row for take in takes for row in take), key=lambda row: row.number)
    for row in rows:
        try:
            records.append(read_row(row, finder, marks))
        except DriftlocError as error:
            problems.append(f"row {row.number}: {error}")
    refuse(problems)
    survey = pd.DataFrame(records).assign(floor=floor_names(rows))
    survey["first_row"] = survey["row"].map(first_rows)
    refuse(missing_places(survey))
    refuse(repeated_captures(survey, survey["capture"]) + missing_sessions(survey) + missing_floors(survey))
    walks = survey["waypoints"][survey["role"] == "reference"]
    if walks.empty:
        raise DriftlocError("no row has the role reference. The map is made from those rows.")
    reference = standing(survey)
    refuse(impossible_places(reference, np.concatenate([[], *walks.dropna()]).reshape(-1, 3)[:, 1:]))
    places = list(reference[["floor", "x", "y"]].itertuples(index=False))
    remarks = unexplained_repeats([rows[index] for index in reference.index], places)
    survey["remark"] = [remarks.get(number, "") for number in survey["row"]]
    for name in ("session", "room"):
        survey[name] = survey.groupby(survey[name].str.casefold())[name].transform("first")
    order_sessions(survey["session"])  # Refuses names whose order is in doubt.
    return survey.assign(date=iso_dates(survey["date"]))


def read_survey(table: Table) -> pd.DataFrame:
    """Reads and checks a CSV or xlsx table, or a DataFrame.

    Columns: `file` as typed but with forward slashes; `capture`, its full path; `x`, `y` in metres, NaN on an
    unscored test row; `role`; `session` or ""; `rssi` in dBm or NaN; `point`, by default the coordinates;
    `row`, the number that a spreadsheet shows; `date` as year-month-day or ""; `floor` or "";
    `remark`, what the user should be told of the row, or ""; `room` and `receiver`, or ""; `first_row`, that of its
    take; `waypoints`, as `Waypoints.cell` gives them, for a walk, whose x and y are then its middle.
    """
    with naming_table(table_name(table)):
        return survey_from_rows(read_rows(table), table_folder(table))
