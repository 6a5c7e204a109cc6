"""Files that a release wrote open whole, and mean the same, in every later one. Never write these fixtures again."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from projects import ROOT
from released import stream, wide_pcap

from driftloc import Locator
from driftloc.captures.reader import decode_capture
from driftloc.model.files import FORMAT_VERSION, undo_state
from driftloc.surveys.simulator.pcap import pcap_bytes
from driftloc.upkeep.adaptation import adapt

FIXTURES = sorted((ROOT / "tests" / "fixtures").glob("format-*"))
each_fixture = pytest.mark.parametrize("folder", FIXTURES, ids=lambda folder: folder.name)


def capture():
    """Three paths and a little pseudo-noise, from a formula that no change to the simulator can alter."""
    packet, k = np.arange(80)[:, None], np.fft.fftfreq(64)
    channel = sum(gain * np.exp(-2j * np.pi * k * delay) for gain, delay in ((520, 1.5), (230j, 2.7), (-110, 4.4)))
    csi = channel * np.exp(1j * packet) + 20 * np.exp(1j * (packet * 64 + np.arange(64)) ** 2)
    return decode_capture(pcap_bytes(csi, "02:00:00:00:00:01", -50.0))


def load(folder):
    return Locator.load(folder / "model.driftloc", folder / "site.state")


def answers(locator):
    """What the release recorded in adapting.json: every method's fix, before and after one more session."""
    model, (link, layout) = locator.model, next(iter(locator.model.layouts.items()))

    def fixes(state):
        found = model.fixes(model.observe([stream(link, layout, 1.1, 3)]), list(model.fusions), state)
        return {method: [fix.x, fix.y, fix.radius_90, fix.familiar] for method, fix in found.items()}

    later = adapt(model, locator.state, [model.observe([stream(link, layout, place, 2)]) for place in range(4)])
    return {"before": fixes(locator.state), "after": fixes(later), "drift": later.drift, "sessions": later.sessions}


def assert_recorded(found, folder):
    expected = json.loads((folder / "adapting.json").read_text())
    assert (found["drift"], found["sessions"]) == pytest.approx((expected["drift"], expected["sessions"]), abs=1e-3)
    for when in ("before", "after"):
        assert found[when] == {method: pytest.approx(fix, abs=1e-3) for method, fix in expected[when].items()}


def members(path):
    with zipfile.ZipFile(path) as archive:
        return set(archive.namelist()), json.loads(archive.read("manifest.json"))["version"]


def test_a_released_model_locates_a_capture_as_it_did():
    locator, expected = load(FIXTURES[0]), json.loads((FIXTURES[0] / "expected.json").read_text())["answers"]
    for method, fix in locator.model.fixes(locator.observe(capture()), list(expected), locator.state).items():
        assert [fix.x, fix.y, fix.radius_90] == pytest.approx(expected[method], abs=0.01)


@pytest.mark.parametrize(("name", "turn"), [("as-sent", 1j), ("reversed", -1j)])
def test_a_released_model_that_learnt_the_tone_rotation_answers_as_it_did(name, turn):
    folder = ROOT / "tests" / "fixtures" / "40-mhz"
    locator = Locator.load(folder / f"{name}.driftloc")
    for place, expected in json.loads((folder / f"{name}.json").read_text()).items():
        heard = locator.observe(decode_capture(wide_pcap(float(place), turn)), rssi=-55)
        for method, fix in locator.model.fixes(heard, list(expected)).items():
            assert [fix.x, fix.y, fix.radius_90] == pytest.approx(expected[method], abs=0.01)


@each_fixture
def test_released_files_give_their_recorded_answers_and_go_on_adapting(folder):
    assert_recorded(answers(load(folder)), folder)


@each_fixture
def test_migration_loses_no_array_no_undo_step_and_not_the_models_id(folder, tmp_path):
    old = load(folder)
    shutil.copy(folder / "site.state", tmp_path)
    old.save(tmp_path / "model.driftloc", tmp_path / "site.state")
    (model, version), (state, _) = members(tmp_path / "model.driftloc"), members(tmp_path / "site.state")
    assert version == FORMAT_VERSION
    assert len(members(folder / "model.driftloc")[0] - model) <= 1  # Format 1 held the two misfit limits as an array.
    assert members(folder / "site.state")[0] <= state | model
    for model_file, state_file in ((tmp_path, tmp_path), (folder, tmp_path), (tmp_path, folder)):
        assert_recorded(answers(Locator.load(model_file / "model.driftloc", state_file / "site.state")), folder)
    steps = [undo_state(tmp_path / "site.state", old.model).sessions for _ in range(2)]
    assert steps == [old.state.sessions, old.state.sessions - 1]


LATER_RELEASE = {
    "a new field": [
        ("model/state.py", "    drift: float = 0.0\n", "    drift: float = 0.0\n    offset: float = 0.0\n"),
        ("model/state.py", '"health",', '"health", "offset",'),
        ("model/model.py", "    simulated: bool = False\n", "    simulated: bool = False\n    plan: bytes = b''\n"),
        ("model/model.py", '"simulated",', '"simulated", "plan",'),
    ],
    "renamed classes and fields": [
        ("*", "RadioMap", "Field"),
        ("*", "LinkSpots", "Fingerprints"),
        ("*", "Affine", "Linear"),
        ("stats/matching.py", '"duals")', 'duals="weights")'),
        ("stats/matching.py", "duals: Floats", "weights: Floats"),
        ("stats/matching.py", "self.duals", "self.weights"),
    ],
    "a new block of features": [
        ("physics/multipath.py", '"timing": _q', '"novel": strength.std(axis=1),\n        "timing": _q'),
        ("physics/multipath.py", "MULTIPATH_BLOCKS = (", 'MULTIPATH_BLOCKS = ("novel", '),
    ],
    "every default changed": [
        ("options.py", "lambda: default,", "lambda: default * 2 if type(default) in (int, float, tuple) else default,")
    ],
}


@pytest.mark.parametrize("change", LATER_RELEASE)
def test_a_later_release_does_not_disturb_a_stored_file(change, tmp_path):
    package = shutil.copytree(ROOT / "src" / "driftloc", tmp_path / "driftloc")
    for file, old, new in LATER_RELEASE[change]:
        paths = [path for path in package.glob("**/*.py" if file == "*" else file) if old in path.read_text()]
        assert paths, f"{old} is no longer there to change"
        for path in paths:
            path.write_text(path.read_text().replace(old, new))
    for folder in FIXTURES:  # In the current format too.
        load(folder).save(tmp_path / folder.name / "model.driftloc", tmp_path / folder.name / "site.state")
    folders = [*FIXTURES, *(tmp_path / folder.name for folder in FIXTURES)]
    program = (
        "import json, pathlib, sys; from test_released_files import answers, load; "
        "print(json.dumps([answers(load(pathlib.Path(folder))) for folder in sys.argv[1:]]))"
    )
    search = os.pathsep.join(map(str, (tmp_path, ROOT / "tests", Path(__file__).parent)))
    output = subprocess.check_output([sys.executable, "-c", program, *folders], env=os.environ | {"PYTHONPATH": search})
    for found, folder in zip(json.loads(output), FIXTURES * 2, strict=True):
        assert_recorded(found, folder)
