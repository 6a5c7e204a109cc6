"""`driftloc compare`."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from offices import OFFICE, table_of
from projects import ROOT
from scanned import GRID, Building, anywhere
from scipy.stats import norm
from typer.testing import CliRunner

from driftloc import DriftlocError
from driftloc.captures.stream import scans_of
from driftloc.cli.main import app
from driftloc.comparison import results
from driftloc.comparison.baselines import BASELINES, Horus, WeightedNeighbours
from driftloc.comparison.features import Features
from driftloc.comparison.outside import answers_of
from driftloc.comparison.sites import resplit
from driftloc.comparison.trials import UNSCORED, Session, Trial
from driftloc.fitting import fit_table
from driftloc.params import Params
from driftloc.surveys.simulator.site import simulate


def run(*arguments):
    return CliRunner().invoke(app, ["compare", *map(str, arguments)], catch_exceptions=False)


def scan(**levels):
    return {"scans": scans_of(np.zeros(len(levels), int), list(levels), np.float32(list(levels.values())))}


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    folder, site = tmp_path_factory.mktemp("scans"), Building()
    table = pd.concat([site.table(folder, GRID), site.table(folder, anywhere(40, 3), "test", 1, 1)])
    table.to_csv(folder / "survey.csv", index=False)
    return folder / "survey.csv"


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    captures = simulate(replace(OFFICE, columns=5, rows=3, test_points=12))
    return table_of(captures, tmp_path_factory.mktemp("small"))


@pytest.fixture
def without_baselines(monkeypatch):
    monkeypatch.setattr(results, "BASELINES", {})


class Guess:
    def fit(self, takes, positions):
        self.centre = positions.mean(axis=0)

    def predict(self, takes):
        return np.tile(self.centre, (len(takes), 1))


@pytest.mark.slow
def test_the_example_and_every_baseline_beat_the_centroid_without_torch_or_dvc(scans):
    program = (
        "import sys; from driftloc.cli.main import app; app(standalone_mode=False); "
        "assert not {'torch', 'dvc'} & {*sys.modules}"
    )
    command = ["compare", f"{ROOT}/examples/forest.py:Forest", "--survey", scans, "--json"]
    found = json.loads(subprocess.check_output([sys.executable, "-c", program, *command]))
    methods = found["methods"]
    assert (found["captures"], found["scored_on"], found["warnings"]) == (40, "test captures", {})
    for name in ("Forest", *BASELINES):
        own = methods[name]
        assert own["mde_high_m"] < methods["centroid"]["mde_low_m"]
        assert own["difference_m"] == pytest.approx(own["mde_m"] - methods["default"]["mde_m"], abs=1e-3)
        assert own["difference_low_m"] < own["difference_m"] < own["difference_high_m"]


@pytest.mark.slow
@pytest.mark.usefixtures("without_baselines")
def test_the_torch_example_gives_a_table(scans):
    lines = run(f"{ROOT}/examples/perceptron.py:Perceptron", "--survey", scans).stdout.splitlines()
    means = {cells[1].strip(): float(cells[2].split()[0]) for cells in (line.split("|") for line in lines[4:])}
    assert means["Perceptron"] < 0.7 * means["Centroid"]


@pytest.mark.usefixtures("without_baselines")
def test_a_model_sees_no_null_bin_clock_or_test_position_and_is_scored_as_by_hand(small):
    seen = []

    class Spy(Guess):
        def fit(self, takes, positions):
            seen.append(positions)
            super().fit(takes, positions)

        def predict(self, takes):
            for take in takes:
                assert min(own.times[0] for own in take.values()) == 0
                for own in take.values():
                    filled = np.array(own.layout.subcarriers)[own.csi.any(axis=(0, 1))]
                    assert sorted(filled) == list(own.layout.occupied)
            return super().predict(takes)

    found = results.compare(fit_table(small, Params()), Params(), Spy, "spy.py")["methods"]["Spy"]
    reference, test = (small[small["role"] == role][["x", "y"]].to_numpy() for role in ("reference", "test"))
    np.testing.assert_allclose(np.unique(seen[0], axis=0), np.unique(reference, axis=0))
    errors = np.linalg.norm(test - reference.mean(axis=0), axis=1)
    assert found["median_m"] == pytest.approx(np.quantile(errors, 0.5, method="inverted_cdf"), abs=1e-3)


@pytest.mark.usefixtures("without_baselines")
def test_without_test_rows_no_place_is_answered_by_a_model_that_has_seen_it(small):
    class Memory:
        def fit(self, takes, positions):
            self.features, self.positions = Features(takes), positions
            self.known = self.features(takes)

        def predict(self, takes):
            return self.positions[np.linalg.norm(self.features(takes)[:, None] - self.known, axis=2).argmin(axis=1)]

    found = results.compare(fit_table(small[small["role"] == "reference"], Params()), Params(), Memory, "memory.py")
    assert (found["scored_on"], found["captures"]) == ("held-out reference captures", 15)
    assert found["methods"]["Memory"]["accuracy"] == 0


@pytest.mark.usefixtures("without_baselines")
def test_a_model_that_knows_the_site_from_elsewhere_is_found_out(scans):
    kept = WeightedNeighbours()

    class Cheat:
        predict = kept.predict

        def fit(self, takes, positions):
            if not vars(kept):
                kept.fit(takes, positions)

    assert list(results.compare(fit_table(scans, Params()), Params(), Cheat, "")["warnings"]) == ["outside_knowledge"]


SESSIONS = [Session([scan(a=-50), scan(a=-60)], [1, UNSCORED]), Session([scan(a=-70)], [0])]
TRIALS = [Trial([scan(a=-40)], np.zeros((1, 2)), SESSIONS)]


def test_live_answers_know_only_the_earlier_sessions():
    class Counting(Guess):
        def adapt(self, takes):
            self.centre += len(takes)

    found = answers_of(Counting, TRIALS, 2)
    assert (found.live[:, 0].tolist(), found.afterwards[:, 0].tolist(), found.peeked) == ([2, 0], [3, 2], False)


def test_a_model_that_uses_the_rest_of_its_session_is_asked_take_by_take():
    class Peeking(Guess):
        def predict(self, takes):
            return np.full((len(takes), 2), len(takes))

    found = answers_of(Peeking, TRIALS, 2)
    assert (found.live[:, 0].tolist(), found.afterwards, found.peeked) == ([1, 1], None, True)


def test_horus_is_the_likelihood_of_levels_and_of_silence():
    (model := Horus()).fit([scan(a=-50, b=-70), scan(a=-54), scan(b=-40)], np.array([[0.0, 0], [0, 0], [9, 0]]))
    chance_of_a, chance_of_b, variance = 2.1 / 2.2, 1.1 / 2.2, (8 + 3 * 16) / (2 + 3)
    likelihood = chance_of_a * norm.pdf(-57, -52, np.sqrt(variance)) * (1 - chance_of_b)
    assert model._misfits(np.array([[-57.0, -100]]))[0, 0] == pytest.approx(-np.log(likelihood))


CLASS = "class Mine:\n    def fit(self, takes, positions): print('fitting')\n    def predict(self, takes):\n        "


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("import nothing_known", r"mine.py, line 1: ModuleNotFoundError"),
        ("class Mine(:", r"mine.py: SyntaxError.*line 1"),
        ("class Other: pass", r"mine.py has no class Mine"),
        (CLASS + "return 1 / 0", r"mine.py, line 4: ZeroDivisionError"),
        (CLASS + "return [1, 2, 3]", r"mine.py: predict gave \[3\] for 1 takes"),
        (CLASS + "return [[0, float('nan')]]", r"mine.py: predict gave NaN"),
    ],
    ids=range(6),
)
def test_a_fault_in_the_file_is_named(text, said, scans, tmp_path):
    (tmp_path / "mine.py").write_text(text)
    with pytest.raises(DriftlocError, match=said):
        run(f"{tmp_path}/mine.py:Mine", "--survey", scans)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [([], "either --site"), (["--site", "cs"], "csu"), (["--site", "csu", "--survey", "x"], "either --site")],
    ids=range(3),
)
def test_one_known_site_or_a_survey_is_needed(arguments, said):
    with pytest.raises(DriftlocError, match=said):
        run(f"{ROOT}/examples/forest.py:Forest", *arguments)


@pytest.mark.parametrize(
    ("until", "resume", "roles"),
    [(None, None, "rrttt"), ("day1", None, "rtttt"), ("day10", None, "rrr-t"), ("day1", "day10", "r-ttt")],
    ids=range(4),
)
def test_sessions_are_split_anew_in_their_own_order(until, resume, roles):
    sessions = ["day1", "day2", "day10", "day10", "day11"]
    rows = pd.DataFrame({"session": sessions, "role": ["reference"] * 2 + ["test"] * 3, "x": [0, 0, 0, np.nan, 0]})
    assert "".join(resplit(rows, until, resume)["role"].str[0].reindex(rows.index, fill_value="-")) == roles
    with pytest.raises(DriftlocError, match="no session to test"):
        resplit(rows, "day11", resume)
    with pytest.raises(DriftlocError, match="day12"):
        resplit(rows, until, "day12")


@pytest.mark.usefixtures("without_baselines")
def test_it_needs_no_model_and_gives_one_that_adapts_every_protocol(scans):
    class Drifting(Guess):
        def adapt(self, takes):
            self.centre = self.centre + 100

    assert "default" in json.loads(run("--survey", scans, "--json").stdout)["methods"]
    methods = results.compare(fit_table(scans, Params()), Params(), Drifting)["methods"]
    assert (
        methods["Drifting_frozen"]["mde_m"]
        == methods["Drifting"]["mde_m"]
        < 100
        < methods["Drifting_afterwards"]["mde_m"]
    )
