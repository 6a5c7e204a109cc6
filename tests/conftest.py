import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from hypothesis import settings
from offices import OFFICE, table_of
from projects import CHAIN, ROOT, make_site, run_stages
from scanned import Building

import driftloc
from driftloc.model.files import load_model
from driftloc.pipeline.site import Site
from driftloc.pipeline.truth import read_rows
from driftloc.surveys.simulator.site import simulate
from studies.walk_sites import Flat

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")
# The tests run side by side already, and worker processes would hide what a test patches or counts.
os.environ |= {"DRIFTLOC_JOBS": "1", "OPENBLAS_NUM_THREADS": "1"}


@pytest.fixture(scope="session")
def shared():
    """The folder of real captures and surveys, which are not part of the project."""
    folder = Path(os.environ.get("DRIFTLOC_SHARED", ROOT.parent / "shared"))
    if not (folder / "captures").is_dir():
        pytest.skip("no real captures here: set DRIFTLOC_SHARED to the folder that holds captures/ and datasets/")
    return folder.resolve()


@pytest.fixture(scope="session")
def tiny_site(tmp_path_factory):
    """The simulated site after every stage of its chain. Tests only read it, so all workers share one."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "tiny"
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "reports/demo/report.html").exists():
            run_stages(make_site(folder), CHAIN)
    return Site("demo", folder)


@pytest.fixture(scope="session")
def model(tiny_site):
    return load_model(tiny_site.model)


@pytest.fixture
def table(tiny_site):
    """The tiny site's survey table, with full paths."""
    rows = read_rows(tiny_site).sort_values("row", ignore_index=True)
    return pd.DataFrame({"file": rows["capture"].map(str), **rows[["x", "y", "role", "session", "point"]]})


@pytest.fixture(scope="session")
def office(tmp_path_factory):
    """A simulated site of 40 points: its reference and test captures, and the model that `fit` gives."""
    captures = list(simulate(OFFICE))
    reference, test = ([capture for capture in captures if capture.role == role] for role in ("reference", "test"))
    return reference, test, driftloc.fit(table_of(reference, tmp_path_factory.mktemp("office")))


@pytest.fixture(scope="session")
def scanned(tmp_path_factory):
    """The model of the building of scanned.py."""
    return driftloc.fit(Building().table(tmp_path_factory.mktemp("scanned"))).model


def pytest_collection_modifyitems(items):
    """The files with slow tests go first, so that no worker is left with one at the end."""
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow)


@pytest.fixture(scope="session")
def flat_model(tmp_path_factory):
    """A simulated flat with four fixed receivers, and the file of the model that a walk in each room gives."""
    rng = np.random.default_rng(0)
    flat = Flat(tmp_path_factory.mktemp("flat"), rng, 40)
    driftloc.fit(flat.survey(rng), rooms=flat.rooms()).save(flat.site.folder / "model")
    return flat, flat.site.folder / "model"
