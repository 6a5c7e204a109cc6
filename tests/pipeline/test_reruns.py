"""What DVC recomputes after an edit, on a copy of the repository with tiny params."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import networkx as nx
import pytest
import yaml
from dvc.repo import Repo
from projects import CHAIN, ROOT, tiny_params

from driftloc.pipeline.code import write_checksums

pytestmark = pytest.mark.slow

MODULES = {
    "collect": "surveys/simulator/channel.py",
    "decode": "captures/nexmon.py",
    "forensics": "physics/forensics.py",
    "mfsd": "steps/mfsd.py",
    "esc": "steps/esc.py",
    "features": "physics/multipath.py",
    "coral": "steps/coral.py",
    "augment": "steps/windows.py",
    "train": "network/resnet.py",
    "export": "model/files.py",
    "gradcam": "network/gradcam.py",
    "latency": "evaluation/latency.py",
    "report": "report/canvas.py",
}
OPTIONS = {
    "mfsd": "cutoff",
    "esc": "run",
    "features": "burst",
    "coral": "shrinkage",
    "augment": "window",
    "train": "epochs",
}


def start(project, command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    author = {f"GIT_{role}_{key}": "test@example.org" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}
    environment = os.environ | author | {"PATH": path, "PYTHONPATH": "src", "DRIFTLOC_JOBS": "1"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(command, shell=True, cwd=project, env=environment, start_new_session=True, **pipes)


def run(project, command):
    process = start(project, command)
    output = process.communicate()[0]
    assert process.returncode == 0, output
    return output


def recomputed(project, target="report@demo"):
    return set(re.findall(r"Running stage '(\w+)@demo'", run(project, f"dvc repro {target}")))


def stale(project):
    """The stages that are out of date once `imports` has run, leaving out those that only follow from them."""
    write_checksums(project / "stages", project / "data" / ".imports", (project / "src" / "driftloc",))
    with Repo(str(project)) as repo:
        return {name.rsplit(":")[-1].split("@")[0] for name in repo.status()} - {"imports"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = tmp_path_factory.mktemp("project")
    for name in ("src", "stages"):
        shutil.copytree(ROOT / name, project / name, ignore=shutil.ignore_patterns("__pycache__", "template"))
    for name in ("dvc.yaml", ".gitignore", ".dvcignore"):
        shutil.copy(ROOT / name, project)
    (project / "params.yaml").write_text(yaml.safe_dump(tiny_params(), sort_keys=False))
    run(project, "git init -q && dvc init -q && dvc config core.analytics false && dvc config core.check_update false")
    assert recomputed(project) == set(CHAIN)
    assert recomputed(project, "latency@demo") == {"latency"}
    run(project, "git add -A && git commit -qm first")
    return project


@pytest.fixture(scope="module")
def downstream(project):
    with Repo(str(project)) as repo:
        graph = nx.relabel_nodes(repo.index.graph, lambda stage: stage.name.split("@")[0])
    return {stage: {stage} | nx.ancestors(graph, stage) for stage in graph}


@contextmanager
def edited(path, change):
    original = path.read_text()
    path.write_text(change(original))
    try:
        yield
    finally:
        path.write_text(original)


def test_a_second_run_recomputes_nothing(project):
    assert recomputed(project) == set()
    assert run(project, "git status --short") == ""


def test_editing_a_figure_reruns_only_the_report(project):
    with edited(
        project / "src/driftloc/report/canvas.py", lambda text: text.replace('"font.size": 9', '"font.size": 8')
    ):
        assert recomputed(project) == {"report"}
    run(project, "git checkout -q . && dvc checkout -q")


@pytest.mark.parametrize("stage", CHAIN)
def test_editing_a_script_touches_only_its_stage(project, stage):
    with edited(project / "stages" / f"{stage}.py", lambda text: text + "# Edited.\n"):
        assert stale(project) == {stage}


@pytest.mark.parametrize("stage", MODULES)
def test_editing_a_stages_logic_touches_nothing_upstream(project, downstream, stage):
    with edited(project / "src" / "driftloc" / MODULES[stage], lambda text: text + "# Edited.\n"):
        assert {stage} <= stale(project) <= downstream[stage]


@pytest.mark.parametrize("stage", OPTIONS)
def test_overriding_an_option_touches_nothing_upstream(project, downstream, stage):
    with edited(project / "params.yaml", lambda _: yaml.safe_dump(tiny_params(**{stage: {OPTIONS[stage]: 7}}))):
        assert {stage} <= stale(project) <= downstream[stage]


def test_adding_a_train_option_does_not_rerun_decode(project, downstream):
    params = tiny_params()
    params["train"]["novel"] = 1
    with (
        edited(project / "params.yaml", lambda _: yaml.safe_dump(params)),
        edited(
            project / "src/driftloc/model/params.py",
            lambda text: text.replace("    seed: ", '    novel: int = option(0, "New.")\n    seed: '),
        ),
    ):
        assert {"train"} <= recomputed(project, "train@demo") <= downstream["train"]
    # The same data and seed gave the same bytes, or git would see a change.
    run(project, "git diff --exit-code reports && git checkout -q . && dvc checkout -q")


def test_a_killed_stage_leaves_no_output_and_the_next_run_recovers(project):
    output = project / "data" / "demo" / "steps" / "features"
    # With `exec`, waiting for the shell is waiting for DVC, whose lock names its process.
    process = start(project, "exec dvc repro --force --single-item features@demo")
    while not list(output.parent.glob(".partial-*/features/*.parquet")):
        assert process.poll() is None, "the stage ended before it could be killed"
        time.sleep(0.002)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert not output.exists()
    run(project, "dvc repro report@demo && git diff --exit-code")
    assert stale(project) == set()
    run(project, "python stages/features.py demo")  # DVC took the output from its cache.
    assert not list(output.parent.glob(".partial-*"))


def test_an_experiment_shows_in_the_diffs_of_metrics_and_plots(project):
    run(project, "dvc exp run -S train.seed=1 train@demo && git commit -qam second")
    change = json.loads(run(project, "dvc metrics diff HEAD~1 HEAD --json 2>/dev/null"))["reports/demo/validation.json"]
    assert change["network.mde_m"]["diff"] != 0
    plots = json.loads(run(project, "dvc plots diff HEAD~1 HEAD --json 2>/dev/null"))["data"]
    assert len(plots["reports/demo/plots/learning.csv"][0]["revisions"]) == 2
