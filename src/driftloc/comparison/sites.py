"""The rows to compare on: those of a site that comes with driftloc, and any survey's with its sessions split anew."""

from pathlib import Path

import numpy as np
import pandas as pd
import pooch

from driftloc.errors import DriftlocError
from driftloc.parallel import progress
from driftloc.params import require_known
from driftloc.surveys.collect import DATASETS, read_dataset
from driftloc.surveys.content import with_takes
from driftloc.surveys.sessions import order_sessions
from driftloc.surveys.simulator.site import SimulatorParams, write_site
from driftloc.surveys.table import read_survey

SIMULATED = "demo"


def site_rows(name: str, scratch: Path) -> pd.DataFrame:
    """With the columns of `with_takes`. A dataset is downloaded once, and captures that are made go in `scratch`."""
    require_known([name], [SIMULATED, *DATASETS], "--site")
    if name == SIMULATED:
        return with_takes(read_survey(write_site(SimulatorParams(), scratch)), name)
    return with_takes(read_dataset(DATASETS[name], pooch.os_cache("driftloc"), scratch, progress)[0], name)


def resplit(rows: pd.DataFrame, until: str | None, resume: str | None) -> pd.DataFrame:
    """The sessions `until` one are the survey and the later ones are tested, but none before `resume`."""
    names = order_sessions(rows["session"])
    require_known([own for own in (until, resume) if own is not None], names, "The session")
    number = rows["session"].map(names.index)
    if until is not None:
        surveyed = number <= names.index(until)
        rows = rows.assign(role=np.where(surveyed, "reference", "test"))[rows["x"].notna() | ~surveyed]
    if resume is not None:
        rows = rows[(rows["role"] == "reference") | (number[rows.index] >= names.index(resume))]
    if (until or resume) and not (rows["role"] == "test").any():
        raise DriftlocError(f"That leaves no session to test. The last is {names[-1]!r}: end the survey before it.")
    return rows
