"""PolyU CSI_IPS_2020-21: eight positions on 25 days over four months, recorded by an Intel 5300."""

import math
import re
from pathlib import Path

import pandas as pd

from driftloc.surveys.datasets.fetch import Dataset

CAPTURE = re.compile(r"01_rawdata/(d\d\d)/\1_p\d\d_(l\d\d)\.dat")
FIRST_TEST_DAY = "d19"
# None are published. These are estimated from the authors' floor plan, in metres.
POSITIONS = {
    "l01": (0.0, 0.0),
    "l02": (0.0, 0.2),
    "l03": (0.2, 0.2),
    "l04": (0.2, 0.0),
    "l05": (0.25, 1.36),
    "l06": (0.05, 1.36),
    "l07": (0.05, 1.56),
    "l08": (0.25, 1.56),
}


def read(folder: Path, files: list[str]) -> tuple[pd.DataFrame, list[str]]:
    diary = pd.read_csv(folder / "Others/datasetSummary.csv", usecols=[0, 2], names=["date", "day"], header=0)
    dates = diary.drop_duplicates("day").set_index("day")["date"]
    rows = []
    for match in filter(None, map(CAPTURE.fullmatch, files)):
        day, point = match.groups()
        role = "reference" if day < FIRST_TEST_DAY else "test"
        date = pd.to_datetime(dates[day], format="%Y/%m/%d").date().isoformat()
        rows.append((match[0], *POSITIONS[point], role, day, math.nan, point, date))
    return pd.DataFrame(rows, columns=["file", "x", "y", "role", "session", "rssi", "point", "date"]), []


POLYU = Dataset(
    name="polyu",
    title="PolyU CSI_IPS_2020-21",
    credit="Collected by Josyl Rocamora Reyes (MIT), doi:10.1016/j.eswa.2024.125802. "
    "Coordinates are estimated from the authors' floor plan.",
    url="https://raw.githubusercontent.com/iVANET-PolyU/CSI_IPS_2020-21/e7b4066d932febe85fe833f1b7058a18ec9805ca/",
    checksums=Path(__file__).with_suffix(".sha256"),
    read=read,
)
