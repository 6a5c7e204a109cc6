import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from signals import clean_codes
from typer.testing import CliRunner

from driftloc import DriftlocError, Locator, archive, fit
from driftloc.cli.main import app
from driftloc.model.files import FORMAT_VERSION, UNDO_STEPS, History, load_state, save_model, save_state, undo_state
from driftloc.model.state import State
from driftloc.steps.coral import CoralParams
from driftloc.surveys.simulator.pcap import pcap_bytes
from driftloc.upkeep.adaptation import adapt
from driftloc.upkeep.changes import agreement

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
def sessions(tiny_site):
    truth = pd.read_parquet(tiny_site.data / "truth.parquet")
    folder = tiny_site.data / "collect" / "captures"
    return {name: [folder / capture for capture in own["take"]] for name, own in truth.groupby("session")}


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
        expected = load_state(tiny_site.state_file(name), model)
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
    assert load_state(state, model) == State()
    with pytest.raises(DriftlocError, match="nothing more to undo"):
        run("--undo")


def test_history_is_bounded_and_amending_adds_no_step(model, state):
    for number in range(1, 10):
        save_state(state, State(sessions=number), model)
    save_state(state, State(sessions=10), model, amend=True)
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
        (lambda path, model: save_state(path, State(), replace(model, id="other")), "another model"),
        (lambda path, model: archive.save(path, History("", ()), "state", FORMAT_VERSION + 1), "Upgrade"),
        (lambda path, model: save_model(path, model), "a state file is needed"),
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
    links = {
        address: replace(link, steps=(*link.steps[:-1], replace(link.aligner, params=CoralParams(method))))
        for address, link in model.links.items()
    }
    model = replace(model, links=links)
    session = [Locator(model).observe(capture) for capture in sessions["day07"]]
    forward = adapt(model, State(), session)
    save_state(state, adapt(model, State(), session[::-1]), model)
    for heard in session:
        assert model.fix(heard, load_state(state, model)) == model.fix(heard, forward)


def test_sources_agree_conflict_or_say_nothing():
    here, there, flat = np.log([[0.9, 0.1], [0.1, 0.9], [0.5, 0.5]])
    factors = [np.exp(agreement(np.array([here + 7, other]))) for other in (here, there, flat)]
    assert factors == pytest.approx([1.64, 0.36, 1])


def test_a_table_teaches_what_its_files_do_and_one_session_at_a_time(sessions, table, state, run, tmp_path):
    run(*sessions["day01"])
    expected = state.read_bytes()
    state.unlink()
    table[table["session"] == "day01"][["file"]].to_csv(tmp_path / "monday.csv", index=False)
    assert "4 of 4 captures were new" in run("--table", tmp_path / "monday.csv")
    assert state.read_bytes() == expected
    table.to_csv(tmp_path / "all.csv", index=False)
    with pytest.raises(DriftlocError, match=r"all\.csv: it holds several sessions"):
        run("--table", tmp_path / "all.csv")


def test_an_rssi_stands_in_whether_it_is_an_option_or_a_column(tmp_path):
    rows = []
    for x in range(5):
        (tmp_path / f"{x}.pcap").write_bytes(pcap_bytes(clean_codes(x, 40)))
        rows.append({"file": tmp_path / f"{x}.pcap", "x": x, "y": 0, "role": "reference", "rssi": -40 - 5 * x})
    fit(pd.DataFrame(rows[:4])).save(tmp_path / "model")
    (tmp_path / "new.csv").write_text("file;rssi\n4.pcap;-44\n")

    def learnt(name, *arguments):
        command = ["adapt", tmp_path / "model", "--state", tmp_path / name, *arguments]
        CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False)
        return (tmp_path / name).read_bytes()

    by_option = learnt("option", tmp_path / "4.pcap", "--rssi", -44)
    assert (
        by_option
        == learnt("column", "--table", tmp_path / "new.csv", "--rssi", -70)
        != learnt("none", tmp_path / "4.pcap")
    )
