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

DATASETS = {dataset.name: dataset for dataset in (CSU, POLYU, UJI)}
COLUMNS = ["file", "take", "x", "y", "role", "session", "rssi", "point", "row", "date", "floor", "remark"]


@section("collect")
class CollectParams:
    """Where a site's captures come from."""

    source: Literal["simulator", "csu", "polyu", "uji", "table"] = option(
        "simulator", "The simulator, a public dataset, or your own survey `table`."
    )
    table: str = option("", "Path of the survey table, absolute or from the project's folder.")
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
            Path(capture).write_bytes(content.encode())
    else:
        captures = [str(folder / file) for file in survey["file"]]
    return survey.assign(capture=captures, row=survey.index + 2, floor=survey.get("floor", ""), remark=""), left_out


def store(survey: pd.DataFrame, name: str, folder: Path) -> None:
    """Writes survey.parquet, and captures/ with each file under its content id. `name` is the table's, for errors."""
    survey = with_takes(survey, name)
    (folder / "captures").mkdir()
    for capture, take in zip(survey["capture"], survey["take"], strict=True):
        shutil.copyfile(capture, folder / "captures" / take)
    survey[COLUMNS].to_parquet(folder / "survey.parquet", index=False)
