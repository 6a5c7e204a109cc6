"""The survey of a site that comes with driftloc, outside any project."""

from pathlib import Path

import pandas as pd
import pooch

from driftloc.parallel import progress
from driftloc.params import require_known
from driftloc.surveys.collect import DATASETS, read_dataset
from driftloc.surveys.content import with_takes
from driftloc.surveys.simulator.site import SimulatorParams, write_site
from driftloc.surveys.table import read_survey

SIMULATED = "demo"


def site_rows(name: str, scratch: Path) -> pd.DataFrame:
    """With the columns of `with_takes`. A dataset is downloaded once, and captures that are made go in `scratch`."""
    require_known([name], [SIMULATED, *DATASETS], "--site")
    if name == SIMULATED:
        return with_takes(read_survey(write_site(SimulatorParams(), scratch)), name)
    return with_takes(read_dataset(DATASETS[name], pooch.os_cache("driftloc"), scratch, progress)[0], name)
