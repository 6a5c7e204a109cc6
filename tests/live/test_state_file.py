"""Learning while tracking, beside other processes and on a disk that may fail."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from typer.testing import CliRunner

from driftloc import Locator
from driftloc.cli.main import app
from driftloc.live.watch import DriftWatch
from driftloc.model.files import load_state, locked, undo_state
from driftloc.model.state import State


@pytest.fixture
def files(table):
    return table["file"][table["role"] == "test"].tolist()


def adapt(site, state, *files):
    result = CliRunner().invoke(app, ["adapt", str(site.model), *files, "--state", str(state)], catch_exceptions=False)
    assert result.exit_code == 0


def test_adapt_during_a_track_loses_no_update(tiny_site, model, files, tmp_path):
    state = tmp_path / "state"
    with DriftWatch(model, State(), True, state) as watch:
        watch.add(Locator(model).observe(files[0]))
        adapt(tiny_site, state, files[1])
    assert (load_state(state, model).sessions, len(load_state(state, model).seen)) == (2, 2)
    assert [undo_state(state, model).sessions for _ in range(2)] == [1, 0]


def test_adapt_waits_for_whoever_holds_the_state(tiny_site, model, files, tmp_path):
    state = tmp_path / "state"
    with ThreadPoolExecutor(1) as pool, locked(state):
        assert not wait([pool.submit(adapt, tiny_site, state, files[0])], 1).done
        assert not state.exists()
    assert load_state(state, model).sessions == 1


def test_a_rejected_window_teaches_nothing(model, files):
    with DriftWatch(model, State(), True) as watch:
        watch.add(Locator(model).observe(files[0]), familiar=False)
    assert watch.learnt.sessions == 0


def test_a_state_that_cannot_be_written_gives_a_warning(model, files, tmp_path):
    (tmp_path / "file").touch()
    warnings = []
    with DriftWatch(model, State(), True, tmp_path / "file" / "state", warnings.append) as watch:
        watch.add(Locator(model).observe(files[0]))
    assert watch.learnt.sessions == 1
    assert "state was not saved" in warnings[0]


def test_a_symbolic_link_stays_one(tiny_site, model, files, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "target")
    adapt(tiny_site, tmp_path / "link", files[0])
    assert (tmp_path / "link").is_symlink()
    assert load_state(tmp_path / "target", model).sessions == 1
