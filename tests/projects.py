"""Small projects for tests."""

import os
import runpy
import shutil
from importlib import import_module
from pathlib import Path
from unittest import mock

import yaml

from driftloc.parallel import one_thread
from driftloc.params import Params
from driftloc.pipeline.site import Site

ROOT = Path(__file__).parents[1]
TOP_ROW = ("collect", "decode", "forensics", "mfsd", "esc", "features", "coral", "augment", "train", "routes", "export")
CHAIN = (*TOP_ROW, "adapt", "predict", "evaluate", "gradcam", "probes", "diagnostics", "report")
TINY = yaml.safe_load((ROOT / "tests" / "tiny.yaml").read_text())
STAGES, STUDIES = (
    {name: stage.get("do", stage) for name, stage in yaml.safe_load((ROOT / path).read_text())["stages"].items()}
    for path in ("dvc.yaml", "studies/dvc.yaml")
)


def with_tiny(path):
    """The params in `path`, with tiny.yaml laid over them."""
    params = yaml.safe_load(path.read_text())
    return params | {section: params[section] | values for section, values in TINY.items() if section in params}


def write_yaml(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(document, sort_keys=False))


def shrink(path):
    write_yaml(path, with_tiny(path))


def tiny_params(**overrides):
    """The repository's params, made tiny. `overrides` are the demo site's own sections."""
    params = with_tiny(ROOT / "params.yaml")
    return params | {"sites": {"demo": params["sites"]["demo"] | overrides}}


def make_site(folder, **overrides):
    write_yaml(folder / "params.yaml", tiny_params(**overrides))
    return Site("demo", folder)


def copy_of(site, folder):
    return Site(site.name, shutil.copytree(site.root, folder, dirs_exist_ok=True))


def from_table(table):
    """The `collect` section for a survey table."""
    return {"source": "table", "table": str(table), "watch": "data/demo/checksums.txt"}


def run_stages(site, stages):
    """Runs the stage scripts in this process, which spares each its imports."""
    for stage in stages:
        _run(runpy.run_path(str(ROOT / "stages" / f"{stage}.py"))["main"], site, STAGES[stage])


def run_study(site, name, **options):
    """Runs a study at its tiny settings, under `options`."""
    params = with_tiny(ROOT / "studies" / "params.yaml")
    params["runs"] = {study: {site.name: options if study == name else {}} for study in params["runs"]}
    write_yaml(site.root / "studies" / "params.yaml", params)
    _run(import_module(f"studies.{name}").main, site, STUDIES[name])


def _run(main, site, stage):
    """Also checks that the stage reads no section of params.yaml that DVC does not watch for it."""
    read, values = set(), Params.values

    def spy(params, section):
        if params.source == str(site.root / "params.yaml"):
            read.add(section.split(".")[0])
        return values(params, section)

    with mock.patch.dict(os.environ, {"DRIFTLOC_JOBS": "1"}), mock.patch.object(Params, "values", spy), one_thread():
        main(Site(site.name, site.root))
    declared = [name for name in stage.get("params", ()) if isinstance(name, str)]
    assert [name for name in read if not {name, f"sites.${{key}}.{name}"} <= set(declared)] == []
