import os
import unicodedata
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from driftloc.errors import DriftlocError
from driftloc.surveys import sheets
from driftloc.surveys.sessions import order_sessions
from driftloc.surveys.table import read_survey

CLEAN = """file,x,y,role,session,rssi
caps/salle à manger.pcap,0.5,1.25,reference,day1,-50
caps/b.pcap,-2.125,10,reference,day1,
caps/c.pcap,,,test,day2,-61.5
"""


@pytest.fixture
def read(tmp_path):
    (tmp_path / "caps").mkdir()
    for name in ("salle à manger", "b", "c"):
        (tmp_path / "caps" / f"{name}.pcap").write_text(name, encoding="utf-8")

    def read(content):
        (tmp_path / "survey.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_survey(tmp_path / "survey.csv")

    return read


def test_a_clean_table(read, tmp_path):
    survey = read(CLEAN)
    assert survey["file"][0] == "caps/salle à manger.pcap"
    assert survey["capture"][1] == str(tmp_path / "caps/b.pcap")
    np.testing.assert_equal(
        survey[["x", "y", "rssi"]].to_numpy(), [[0.5, 1.25, -50], [-2.125, 10, np.nan], [np.nan, np.nan, -61.5]]
    )
    assert survey["row"].tolist() == [2, 3, 4]
    assert survey["point"].tolist() == ["(0.5, 1.25)", "(-2.125, 10)", ""]


SAVED_AS = {
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace(",pcap", ".pcap"),
    "quoted decimal commas": CLEAN.replace("0.5,1.25", '"0,5","1,25"'),
    "tabs in UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows": CLEAN.replace("\n", "\r\n").replace("/", "\\").encode("cp1252"),
    "macOS accents": unicodedata.normalize("NFD", CLEAN),
    "title and empty rows": "Survey of floor 2, east\n\n" + CLEAN.replace("\n", "\n,,,,,\n"),
    "remarks and units": CLEAN.replace("rssi\n", "rssi\n,m,m,,,dBm\n") + "Doors open, lights on\n",
    "two tables joined": CLEAN.replace("caps/c", "file,x,y,role,session,rssi\ncaps/c"),
    "headings": CLEAN.replace("file,x,y,role,session,rssi", "File name, X (m),Y [m],ROLE,Session,RSSI_dBm"),
    "letter case": CLEAN.replace("reference,day1,\n", "REF,Day1,\n").replace("test", "Test"),
    "typed numbers": CLEAN.replace("-50", "\u221250 dBm").replace("0.5", " .5 m").replace(",,,test", ",n/a,-,test"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(read, form):
    pd.testing.assert_frame_equal(
        read(SAVED_AS[form]).drop(columns=["row", "first_row"]), read(CLEAN).drop(columns=["row", "first_row"])
    )


def test_a_workbook_with_other_sheets_and_typed_cells(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Survey")
    for row in (
        ["Floor 2"],
        ["file", "x", "y", "role", "session", "point"],
        ["caps/b.pcap", 1.5, "2,5", "reference", datetime(2025, 3, 4), 7.0, None, "stray"],
    ):
        sheet.append(row)
    book.save(tmp_path / "survey.xlsx")
    row = read_survey(tmp_path / "survey.xlsx").iloc[0]
    assert row[["x", "y", "session", "point", "row"]].tolist() == [1.5, 2.5, "2025-03-04", "7", 3]

    book.copy_worksheet(sheet)
    book.save(tmp_path / "survey.xlsx")
    with pytest.raises(DriftlocError, match="'Survey' and 'Survey Copy' both hold"):
        read_survey(tmp_path / "survey.xlsx")


def test_files_are_found_from_anywhere_and_in_any_case(read, tmp_path, monkeypatch):
    expected = read(CLEAN)["capture"].tolist()
    (tmp_path / "survey.csv").write_text(
        CLEAN.replace("caps/b.pcap", "CAPS/B.pcap").replace("caps/c", f"{tmp_path}/caps/c"), encoding="utf-8"
    )
    monkeypatch.chdir(tmp_path / "caps")
    assert all(map(os.path.samefile, read_survey("../survey.csv")["capture"], expected, strict=True))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("caps/b", "caps/gone", "row 3: there is no file 'caps/gone.pcap'"),
        ("caps/b", "caps/../caps/salle à manger", "row 3: .* same capture as .* in row 2. Remove"),
        ("caps/c", "caps/b", "row 4: .* in row 3, so it would be both reference and test"),
        ("-2.125,10", ",", "row 3: x and y are empty"),
        (",,,test", ",1,,test", "row 4: x or y is empty"),
        ("0.5", "50 cm", "row 2: x is '50 cm'"),
        ("0.5", "inf", "row 2: x is 'inf'"),
        ("0.5", "0,5", "row 2 has 7 values under 6 headings"),
        ("0.5", '"1,250"', "row 2: the comma in x = 1,250"),
        ("-50", "50", "row 2: rssi is 50"),
        ("test", "validation", "row 4: role is 'validation'"),
        ("day1,\n", ",\n", "row 3: session is empty"),
        ("reference,day1", "test,day1", "no row has the role reference"),
        ("file,x", "file,x (cm)", "no column is named x"),
        ("session", "sesion", "is column 'sesion' meant to be 'session'"),
        ("rssi", "X", "two columns are named 'x'"),
    ],
)
def test_a_mistake_is_named(read, old, new, message):
    with pytest.raises(DriftlocError, match=rf"survey\.csv: {message}"):
        read(CLEAN.replace(old, new))


def test_every_bad_row_is_listed_at_once(read):
    with pytest.raises(DriftlocError, match=r"\nrow 2: .*\nrow 3: .*\nrow 4: "):
        read(CLEAN.replace("caps/", "elsewhere/"))


@pytest.mark.parametrize(("limit", "message"), [("MAX_BYTES", "too large"), ("MAX_ROWS", "over 3 rows")])
def test_limits(read, monkeypatch, limit, message):
    monkeypatch.setattr(sheets, limit, 3)
    with pytest.raises(DriftlocError, match=message):
        read(CLEAN)


@pytest.mark.parametrize(
    ("typed", "dates"),
    [(["45720", "15.3.2025"], ["2025-03-04", "2025-03-15"]), (["3/4/2025", "3/5/2025"], ["", ""])],
)
def test_dates_are_used_only_when_certain(read, typed, dates):
    table = f"file,x,y,role,date\ncaps/b.pcap,0,0,reference,{typed[0]}\ncaps/c.pcap,0,0,test,{typed[1]}\n"
    assert read(table)["date"].tolist() == dates


in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@in_one_folder
@given(st.text("aé ü°ß中Я№✅", min_size=1).map(str.strip).filter(bool))
def test_utf8_is_never_taken_for_another_encoding(read, point):
    assert read(f"file,x,y,role,point\ncaps/b.pcap,0,0,reference,{point}\n")["point"][0] == point


@in_one_folder
@given(st.booleans(), st.floats(0, 1), st.binary(min_size=1, max_size=8))
def test_damage_gives_a_table_or_a_message(read, tmp_path, as_workbook, where, junk):
    content = CLEAN.encode()
    if as_workbook:
        read(CLEAN).to_excel(tmp_path / "whole.xlsx")
        content = (tmp_path / "whole.xlsx").read_bytes()
    start = int(where * len(content))
    try:
        outcome = read(content[:start] + junk + content[start + len(junk) :])["role"][0]
    except DriftlocError as error:
        outcome = str(error)
    assert outcome == "reference" or "survey.csv:" in outcome


@pytest.mark.parametrize(
    "names",
    [
        ["", "Day 1", "day2", "DAY10"],
        ["2024-12-30", "2025-1-5", "2025-01-05 14:00", "2025-01-12"],
        ["28.02.2025", "01.03.2025", "02.01.2026"],
        ["12/30/24", "1/5/25"],
        ["03/04/2025", "05/04/2025"],  # The same order whichever comes first, day or month.
        ["9 Feb 2025", "March 1st, 2025", "2 apr 2025"],
        ["walk_28_02_2025", "run_01_03_2025"],
        ["Feb 2025", "Apr 2025", "Jan 2026"],
        ["summary 2", "summary 10"],
    ],
)
def test_sessions_are_ordered_oldest_first(names):
    assert order_sessions(names[::-1] * 2) == names


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["01/02/2025", "02/01/2025"], "'02/01/2025' could be before or after '01/02/2025'"),
        (["13/01/2025", "01/14/2025"], "mix day/month and month/day"),
        (["2025-01-01", "2025-02-01", "later"], "'later' does not"),
    ],
)
def test_an_order_in_doubt_is_refused(names, message):
    with pytest.raises(DriftlocError, match=message):
        order_sessions(names)


def test_weekdays_sort_from_monday():
    assert order_sessions(["Fri", "monday", "Tue"]) == ["monday", "Tue", "Fri"]
