"""Gathers a site's captures, wherever they come from, into one folder that holds no path of this machine."""

import shutil
from pathlib import Path
from typing import Literal

import pandas as pd

from driftloc.options import option, section
from driftloc.surveys.content import with_takes
from driftloc.surveys.datasets.csu import CSU
from driftloc.surveys.datasets.fetch import Dataset, Progress, fetch
from driftloc.surveys.datasets.polyu import POLYU
from driftloc.surveys.datasets.uji import UJI
from driftloc.surveys.datasets.wsr import WSR, WSR_FIXED

DATASETS = {"csu": CSU, "polyu": POLYU, "uji": UJI, "wsr": WSR, "wsr_fixed": WSR_FIXED}
COLUMNS = ["file", "take", "x", "y", "role", "session", "rssi", "point", "row", "date", "floor", "remark"]
COLUMNS += ["content", "first_row", "room", "receiver", "waypoints"]


@section("collect")
class CollectParams:
    """Where a site's captures come from."""

    source: Literal["simulator", "csu", "polyu", "uji", "wsr", "wsr_fixed", "table"] = option(
        "simulator", "The simulator, a public dataset, or your own survey `table`."
    )
    table: str = option("", "Path of the survey table, absolute or from the project's folder.")
    rooms: str = option("", "Likewise, that of a table of its rooms' corners, if there is one.")
    watch: str = option(
        "", "A file whose change makes DVC collect again. For a `table` it must be data/<site>/checksums.txt."
    )


def read_dataset(
    dataset: Dataset, downloads: Path, scratch: Path, progress: Progress
) -> tuple[pd.DataFrame, list[str]]:
    """A public dataset with the columns of `read_survey`, and the captures that it leaves out.

    Any captures that it makes are written in `scratch`.
    """
    folder = fetch(dataset, downloads, progress)
    survey, left_out = dataset.read(folder, list(dataset.files()))
    if "content" in survey:
        captures = [str(scratch / str(row)) for row in survey.index]
        for capture, content in zip(captures, survey.pop("content"), strict=True):
            Path(capture).write_bytes(content)
    else:
        captures = [str(folder / file) for file in survey["file"]]
    rows = survey.index + 2
    usual = {"floor": "", "remark": "", "room": "", "receiver": "", "waypoints": None, "first_row": rows}
    return survey.assign(
        capture=captures, row=rows, **{key: survey.get(key, own) for key, own in usual.items()}
    ), left_out


def store(survey: pd.DataFrame, name: str, folder: Path) -> None:
    """Writes survey.parquet, and captures/ with each file under its content id. `name` is the table's, for errors."""
    survey = with_takes(survey, name)
    (folder / "captures").mkdir()
    for capture, content in zip(survey["capture"], survey["content"], strict=True):
        shutil.copyfile(capture, folder / "captures" / content)
    survey[COLUMNS].to_parquet(folder / "survey.parquet", index=False)
