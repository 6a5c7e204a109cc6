"""The WSR Toolbox's robot: arcs from ten starts, each driven twice, heard by it and by three fixed radios."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from driftloc.captures.clocks import Marks, shifts
from driftloc.captures.intel import IntelScanner
from driftloc.surveys.datasets.fetch import Dataset
from driftloc.surveys.paths import Waypoints

TRAJECTORY = re.compile(r"(.*_(L\d+)/)rx_trajectory_((.{10})_\d+)_\.csv")
FIXED = ("tx2", "tx3", "tx4")


def read(fixed: bool, folder: Traversable, files: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """The first run from each start is the reference, and the second the test. `point` is the start."""
    rows: list[dict[str, Any]] = []
    for run in filter(None, map(TRAJECTORY.fullmatch, sorted(files))):
        role = "test" if any(row["point"] == run[2] for row in rows) else "reference"
        shared = {"role": role, "session": role, "point": run[2], "date": run[4], "first_row": len(rows) + 2}
        rows += [row | shared for row in _logs(folder, run, FIXED if fixed else ("rx",))]
    return pd.DataFrame(rows).assign(rssi=math.nan), []


def _logs(folder: Traversable, run: re.Match[str], radios: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    names = {radio: f"{run[1]}csi_{radio}_{run[3]}.dat" for radio in ("rx", *radios)}
    logs = {radio: folder.joinpath(name).read_bytes() for radio, name in names.items()}
    with folder.joinpath(run[0]).open("rb") as file:
        time_s, *positions = pd.read_csv(file, header=None, usecols=[0, 2, 3]).to_numpy().T
    # The path is on the robot's clock. All four radios number their frames alike, so addresses are left out.
    marks = [Marks.of(IntelScanner().feed(logs[radio])) for radio in (radios[0], "rx")]
    _, to_first = shifts([replace(own, frame=own.frame % 2**32) for own in marks])
    path = Waypoints(time_s + to_first.nanoseconds[0] / 1e9, np.column_stack(positions))
    x, y = path.middle
    for radio in radios:
        place = {"x": x, "y": y, "waypoints": path.cell(), "receiver": radio * (radio != "rx")}
        yield {"file": names[radio].rpartition("/")[2], "content": logs[radio], **place}


WSR = Dataset(
    name="wsr",
    title="The WSR Toolbox's walks, as the robot heard them",
    credit="The WSR Toolbox dataset of Harvard's REACT lab (BSD-2-Clause), arXiv 2109.12205.",
    url="https://raw.githubusercontent.com/Harvard-REACT/WSR-Toolbox-Dataset/7c8cb67c8dff9553e39f65552c0de4bf427ba42c/",
    checksums=Path(__file__).with_suffix(".sha256"),
    read=partial(read, False),
)
WSR_FIXED = replace(WSR, title="The WSR Toolbox's walks, as three fixed radios heard them", read=partial(read, True))
