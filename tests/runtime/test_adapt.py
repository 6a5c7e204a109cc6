import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from driftloc.alignment.aligners import AlignOptions
from driftloc.pipeline.streams import state_file
from driftloc.runtime.adaptation import State, adapt
from driftloc.runtime.drift import agreement
from driftloc.runtime.model import Model
from driftloc.runtime.state import FORMAT_VERSION, UNDO_STEPS, History, load_state, save_state, undo_state
from typer.testing import CliRunner

from driftloc import DriftlocError, Locator, archive
from driftloc.cli.main import app

# The command on a device, killed outright once it has written part of the new state.
KILLED = """import os, signal, sys, zipfile
sys.modules.update(dict.fromkeys(["torch", "pandas", "dvc", "scipy", "pyarrow", "matplotlib"]))
write = zipfile.ZipFile.writestr
def write_then_die(self, *arguments):
    write(self, *arguments)
    self.fp.flush()
    os.kill(os.getpid(), signal.SIGKILL)
zipfile.ZipFile.writestr = write_then_die
from driftloc.cli.main import main
main()"""


@pytest.fixture(scope="module")
def model(tiny_site):
    return Model.load(tiny_site.model)


@pytest.fixture(scope="module")
def sessions(tiny_site):
    truth = pd.read_parquet(tiny_site.data / "truth.parquet")
    folder = tiny_site.data / "collect" / "captures"
    return {name: [folder / capture for capture in own["capture"]] for name, own in truth.groupby("session")}


@pytest.fixture
def state(tmp_path):
    return tmp_path / "site.state"


@pytest.fixture
def run(tiny_site, state):
    def run(*arguments):
        command = ["adapt", tiny_site.model, "--state", state, *arguments]
        return CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False).output

    return run


def test_the_command_learns_what_the_pipeline_did(tiny_site, model, sessions, state, run):
    for name, captures in sessions.items():
        run(*reversed(captures))
        expected = load_state(state_file(tiny_site.data / "state", name), model)
        assert archive.digest(load_state(state, model)) == archive.digest(expected)


def test_captures_given_twice_count_once(sessions, state, run):
    captures = sessions["day01"]
    assert "4 of 8 captures were new" in run(*captures, *captures)
    before = state.read_bytes()
    assert "0 of 4 captures were new" in run(*captures)
    assert state.read_bytes() == before


def test_undo_goes_back_a_session_at_a_time(model, sessions, state, run):
    run(*sessions["day01"])
    first = state.read_bytes()
    run(*sessions["day07"])
    run("--undo")
    assert state.read_bytes() == first
    run("--undo")
    assert load_state(state, model) == State({})
    with pytest.raises(DriftlocError, match="nothing more to undo"):
        run("--undo")


def test_history_is_bounded_and_amending_adds_no_step(model, state):
    for number in range(1, 10):
        save_state(state, State({}, sessions=number), model)
    save_state(state, State({}, sessions=10), model, amend=True)
    assert [undo_state(state, model).sessions for _ in range(UNDO_STEPS)] == [8, 7, 6, 5, 4]
    with pytest.raises(DriftlocError):
        undo_state(state, model)


def test_a_kill_while_writing_leaves_the_earlier_state_usable(tiny_site, sessions, state, run):
    run(*sessions["day01"])
    before = state.read_bytes()
    command = [sys.executable, "-c", KILLED, "adapt", tiny_site.model, "--state", state, *sessions["day07"]]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    assert state.read_bytes() == before
    assert "Sessions learnt: 2" in run(*sessions["day07"])


def test_a_bad_capture_changes_nothing(sessions, state, run, tmp_path):
    (tmp_path / "notes.txt").write_text("no packets here")
    with pytest.raises(DriftlocError, match=r"notes\.txt"):
        run(*sessions["day01"], tmp_path / "notes.txt")
    assert not state.exists()


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path, model: save_state(path, State({}), replace(model, window=21)), "another model"),
        (lambda path, model: archive.save(path, History("", ()), "state", FORMAT_VERSION + 1), "Upgrade"),
        (lambda path, model: model.save(path), "a state file is needed"),
        (lambda path, model: path.write_text("my notes"), "not a driftloc state"),
    ],
)
def test_a_file_that_is_not_this_models_state_is_refused_and_kept(model, sessions, state, run, write, message):
    write(state, model)
    before = state.read_bytes()
    with pytest.raises(DriftlocError, match=message):
        run(*sessions["day01"])
    assert state.read_bytes() == before


@pytest.mark.parametrize("method", ["auto", "mean", "coral", "online_coral", "transport"])
def test_each_aligner_ignores_order_and_survives_its_file(model, sessions, state, method):
    model = replace(model, anchor=replace(model.anchor, options=AlignOptions(method)))
    session = [Locator(model).observe(capture) for capture in sessions["day07"]]
    forward = adapt(model.anchor, None, session)
    save_state(state, adapt(model.anchor, None, session[::-1]), model)
    for heard in session:
        assert Locator(model, load_state(state, model)).fix(heard) == Locator(model, forward).fix(heard)


def test_sources_agree_conflict_or_say_nothing():
    here, there, flat = np.log([[0.9, 0.1], [0.1, 0.9], [0.5, 0.5]])
    factors = [np.exp(agreement(np.array([here + 7, other]))) for other in (here, there, flat)]
    assert factors == pytest.approx([1.64, 0.36, 1])
