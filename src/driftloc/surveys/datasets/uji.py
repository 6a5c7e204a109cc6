"""The UJI library: 25 months of a phone's Wi-Fi scans on two floors."""

import math
from collections.abc import Iterator
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from driftloc.surveys.datasets.fetch import Dataset

NOT_HEARD = 100
STAND = 6  # Scans in a row at one point, facing one way.
SECOND_PHONE = "tst06"  # From this set on.


def read(folder: Traversable, files: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """A reference take is a stand. A test take is one scan, the first of its stand: the others err as it does."""
    sets = [file.removesuffix("rss.csv") for file in files if file.endswith("rss.csv")]
    rows = [row for name in sets for row in _takes(folder, name)]
    return pd.DataFrame(rows).assign(rssi=math.nan), []


def _takes(folder: Traversable, name: str) -> Iterator[dict[str, Any]]:
    def table(part: str, dtype: type) -> Any:
        with folder.joinpath(f"{name}{part}.csv").open("rb") as file:
            return pd.read_csv(file, header=None, dtype=dtype).to_numpy()

    rssi, places = table("rss", np.int8), table("crd", float).round(2)
    moments = pd.to_datetime(table("tms", str)[:, 0], format="%Y%m%d%H%M%S%f")
    month, kind = name.split("/")[-2:]
    reference = kind.startswith("trn")
    for first in range(0, len(rssi), STAND):
        scans = range(first, first + (STAND if reference else 1))
        readings = (
            f"{moments[scan].timestamp():.3f},AP{ap + 1:03d},{rssi[scan, ap]}\n"
            for scan in scans
            for ap in np.flatnonzero(rssi[scan] != NOT_HEARD)
        )
        x, y, floor = places[first]
        yield {
            "file": f"{month}/{kind}_{first + 1:03d}.csv",
            "content": "".join(["time,ap,rssi\n", *readings]).encode(),
            **{"x": x, "y": y, "floor": f"{floor:.0f}", "point": f"({x:g}, {y:g})"},
            "role": "reference" if reference else "test",
            "session": f"m{month}" + ("b" if kind >= SECOND_PHONE else ""),
            "date": moments[first].date().isoformat(),
        }


UJI = Dataset(
    name="uji",
    title="The UJI library, 25 months of scans",
    credit="Collected by G. M. Mendoza-Silva, P. Richter, J. Torres-Sospedra, E. S. Lohan and J. Huerta, Universitat "
    "Jaume I (CC BY 4.0), Data 3(1):3, 2018, doi:10.5281/zenodo.1066041.",
    url="https://codeload.github.com/fariha6412/long-term-uji-indoor-localization-public-dataset/zip/"
    "8a567c2ebb4fd43d5194e2c737ff953a6d761305",
    checksums=Path(__file__).with_suffix(".sha256"),
    read=read,
    zipped=True,
)
