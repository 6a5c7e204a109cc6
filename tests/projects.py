"""Small projects for tests."""

import os
import runpy
from pathlib import Path
from unittest import mock

import yaml
from driftloc.pipeline.index import read_access_points
from driftloc.pipeline.streams import read_streams
from threadpoolctl import threadpool_limits

from driftloc.pipeline.site import Site

ROOT = Path(__file__).parents[1]
TOP_ROW = ("collect", "decode", "forensics", "mfsd", "esc", "features", "coral", "augment", "train", "export")
CHAIN = (*TOP_ROW, "adapt", "predict", "evaluate", "gradcam", "latency", "probes", "diagnostics", "report")


def with_tiny(path):
    """The params in `path`, with tiny.yaml laid over them."""
    params = yaml.safe_load(path.read_text())
    for section, values in yaml.safe_load((ROOT / "tests" / "tiny.yaml").read_text()).items():
        params[section] = {**params[section], **values}
    return params


def shrink(path):
    path.write_text(yaml.safe_dump(with_tiny(path)))


def tiny_params(**overrides):
    """The repository's params, made tiny. `overrides` are the demo site's own sections."""
    params = with_tiny(ROOT / "params.yaml")
    params["sites"] = {"demo": {**params["sites"]["demo"], **overrides}}
    return {name: [] if isinstance(value, list) else value for name, value in params.items()}  # No studies.


def make_site(folder, **overrides):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "params.yaml").write_text(yaml.safe_dump(tiny_params(**overrides)))
    return Site("demo", folder)


def from_table(table):
    """The `collect` section for a survey table."""
    return {"source": "table", "table": str(table), "watch": "data/demo/checksums.txt"}


def read_reference(site):
    """Streams by AP address, then by capture id."""
    return {ap.address: dict(read_streams(site.data / "reference", ap)) for ap in read_access_points(site)}


def run_stages(site, stages):
    """Runs the stage scripts in this process, which spares each its imports."""
    with mock.patch.dict(os.environ, {"DRIFTLOC_JOBS": "1"}), threadpool_limits(1):
        for stage in stages:
            runpy.run_path(str(ROOT / "stages" / f"{stage}.py"))["main"](site)
