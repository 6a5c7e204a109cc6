"""What the files declare agrees with what the code does."""

import ast
import re
import shutil
import subprocess
import sys
from dataclasses import fields

import pytest
import sync
from dvc.utils.hydra import apply_overrides
from dvc.utils.serialize import load_yaml
from projects import ROOT, STAGES, STUDIES, TOP_ROW, copy_of

from driftloc.pipeline.code import PACKAGE, code_of, imported_names
from driftloc.steps.step import STEPS

DEVICE = ["captures", "physics", "stats", "steps", "terms", "upkeep", "live", "surveying"]
LAYERS = [
    *("captures", "physics", "stats", "surveys", "steps", "terms", "model", "upkeep", "live", "surveying"),
    *("network", "evaluation", "pipeline", "report", "comparison", "cli"),
]
INFORMS_POSITIONS = [*TOP_ROW[2:], "adapt", "predict"]


def code(stage):
    return code_of(ROOT / "stages" / f"{stage}.py")


def test_each_stage_depends_on_its_own_list_of_code():
    for stages, folder in ((STAGES, ".imports"), (STUDIES, ".study-imports")):
        for name in stages.keys() - {"imports", "checksum"}:
            assert f"data/{folder}/{name}" in stages[name]["deps"]
    watched = {f"studies/{path.name}" for path in (ROOT / "studies").glob("[a-z]*.py")}
    assert set(STUDIES["imports"]["deps"]) == {"src/driftloc", *watched}


def test_the_stages_follow_the_order_of_steps():
    def steps(paths):
        return [path.rpartition("/")[2] for path in paths if isinstance(path, str) and "/steps/" in path]

    makers = {step: stage for stage in STAGES.values() for step in steps(stage.get("outs", ()))}
    assert tuple(makers) == STEPS
    assert [steps(makers[step]["deps"])[-1] for step in STEPS[1:]] == list(STEPS[:-1])


@pytest.mark.parametrize(
    ("name", "text"), [("params.yaml", sync.params_text), ("studies/params.yaml", sync.studies_text)]
)
def test_params_lists_every_option_with_its_description(name, text):
    assert (ROOT / name).read_text() == text(), "run `make sync`"


def test_every_section_of_options_belongs_to_a_stage():
    assert {name.split(".")[0] for name in sync.option_classes("driftloc")} == set(sync.declared_sections())


@pytest.mark.parametrize("stage", ["decode", "esc", "augment", "predict"])
def test_reading_imports_agrees_with_running_them(tiny_site, tmp_path, stage):
    script = str(ROOT / "stages" / f"{stage}.py")
    program = f"import runpy, sys; runpy.run_path({script!r}, run_name='__main__'); print(*sys.modules)"
    folder = copy_of(tiny_site, tmp_path).root
    loaded = subprocess.check_output([sys.executable, "-c", program, "demo"], cwd=folder, text=True).split()
    assert {name for name in loaded if (PACKAGE.parent / f"{name.replace('.', '/')}.py").is_file()} == set(code(stage))


def test_only_the_report_draws_and_only_readers_of_raw_captures_hold_a_decoder():
    def running(package):
        return {stage for stage in STAGES if any(name.startswith(package) for name in code(stage))}

    assert running("driftloc.report") == {"report"}
    assert not running("driftloc.captures.esp32") & set(INFORMS_POSITIONS)


def test_an_experiment_can_override_one_sites_option(tmp_path):
    shutil.copy(ROOT / "params.yaml", tmp_path)
    apply_overrides(tmp_path / "params.yaml", ["+sites.csu.esc.run=20"])
    sites = load_yaml(tmp_path / "params.yaml")["sites"]
    assert {name: own["esc"] for name, own in sites.items() if own["esc"]} == {"csu": {"run": 20}}


def test_sub_packages_run_no_code_that_a_stage_could_miss():
    for path in PACKAGE.glob("*/**/__init__.py"):
        assert len(ast.parse(path.read_text()).body) <= 1, path


def test_every_option_is_used():
    code = "".join(
        path.read_text() for folder in (PACKAGE, ROOT / "stages", ROOT / "studies") for path in folder.rglob("*.py")
    )
    options = [
        option.name
        for package in ("driftloc", "studies")
        for cls in sync.option_classes(package).values()
        for option in fields(cls)
    ]
    assert [name for name in options if not re.search(rf"\.{name}\b", code)] == []


@pytest.mark.parametrize("layer", LAYERS)
def test_each_package_imports_only_from_those_before_it(layer):
    names = {name for path in (PACKAGE / layer).rglob("*.py") for name in imported_names(path)}
    used = {name.split(".")[1] for name in names if name.startswith("driftloc.")}
    assert not used & set(LAYERS[LAYERS.index(layer) + 1 :])
    if layer in DEVICE:
        outside = {name.split(".")[0] for name in names} - sys.stdlib_module_names
        # SciPy is loaded only to fit, and pyarrow only for Parquet. The device's commands are tested without them.
        may = {
            "stats": ["scipy"],
            "captures": ["bs4", "pyarrow"],
            "live": ["paho", "serial"],
            "surveying": ["filelock"],
        }
        assert outside <= {"driftloc", "numpy", "onnxruntime", *may.get(layer, [])}


@pytest.mark.parametrize("stage", INFORMS_POSITIONS)
def test_no_stage_that_informs_a_position_can_reach_the_truth(stage):
    inputs = {dep.split("/")[2] for dep in STAGES[stage]["deps"] if dep.startswith(("data/$", "reports/"))}
    allowed = {"reference", "steps", "augment", "train", "routes.fit", "model.driftloc", "state"}
    assert inputs <= allowed | ({"test"} if stage in ("adapt", "predict") else set())
    files = ROOT / "stages" / f"{stage}.py", *code(stage).values()
    assert not any("truth.parquet" in path.read_text() for path in files)
