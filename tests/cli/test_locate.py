import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from signals import clean_codes

from driftloc import DriftlocError, Locator, read_capture
from driftloc.model.params import FusionParams
from driftloc.stats.posterior import credible_radius, geometric_median
from driftloc.surveys.simulator.pcap import pcap_bytes
from driftloc.terms.network import GraphRunner

# The command, with everything that a device lacks made unimportable.
ON_A_DEVICE = """import sys
sys.modules.update(dict.fromkeys("torch pandas dvc scipy pyarrow matplotlib openpyxl joblib yaml".split()))
from driftloc.cli.main import main
main()"""


def driftloc(*arguments):
    return subprocess.run([sys.executable, "-c", ON_A_DEVICE, *map(str, arguments)], capture_output=True, text=True)


@pytest.fixture(scope="module")
def last_session(tiny_site):
    rows = pd.read_parquet(tiny_site.reports / "predictions.parquet").merge(
        pd.read_parquet(tiny_site.data / "truth.parquet")
    )
    rows = rows[rows["session"] == rows["session"].max()]
    return rows.assign(path=[tiny_site.data / "collect" / "captures" / capture for capture in rows["take"]])


def test_the_command_gives_the_pipelines_predictions(tiny_site, last_session):
    state = tiny_site.state_file("day01")  # The session before.
    result = driftloc("locate", tiny_site.model, *last_session["path"], "--state", state, "--json")
    found = pd.DataFrame(map(json.loads, result.stdout.splitlines()))
    assert found["file"].tolist() == [str(path) for path in last_session["path"]], result.stderr
    np.testing.assert_allclose(found[["x", "y", "radius_90"]], last_session[["x", "y", "radius_90"]], atol=1e-3)


def test_a_bad_capture_is_named_and_the_others_are_answered(tiny_site, last_session, tmp_path):
    (tmp_path / "stranger.pcap").write_bytes(pcap_bytes(clean_codes(0, 20), "02:aa:aa:aa:aa:aa"))
    result = driftloc(
        "locate", tiny_site.model, tmp_path / "stranger.pcap", tmp_path / "absent", last_session["path"].iloc[0]
    )
    stranger, absent = result.stderr.splitlines()
    assert "stranger.pcap hears none of the model's access points" in stranger
    assert "absent" in absent
    assert (result.returncode, result.stdout.count("simulated site")) == (1, 1)


def test_bench_times_every_window(tiny_site):
    windows = json.loads(driftloc("bench", tiny_site.model, "--json", "--repeats", 2).stdout)["windows"]
    assert list(windows) == ["10", "20", "40", "70", "100"]
    assert windows["40"]["collect_s"] == pytest.approx(4.096)


def test_python_takes_a_path_or_a_capture_and_checks_the_rssi(tiny_site, last_session):
    locator, path = Locator.load(str(tiny_site.model)), last_session["path"].iloc[0]
    fix = locator.locate(path)
    assert fix == locator.locate(read_capture(path))
    assert fix.posterior.sum() == pytest.approx(1)
    with pytest.raises(DriftlocError, match="in dBm"):
        locator.locate(path, rssi=55)


@pytest.mark.parametrize("packets", [1, 3, 39])
def test_a_few_packets_get_an_answer(tiny_site, last_session, packets):
    locator = Locator.load(tiny_site.model)
    streams = [stream[:packets] for stream in read_capture(last_session["path"].iloc[0]).streams()]
    fix = locator.model.fix(locator.model.observe(streams))
    assert np.isfinite([fix.x, fix.y, fix.radius_90]).all()
    assert ("map" in fix.fusion.weights) == (packets > 20)


@pytest.mark.parametrize("depth", [30, 1], ids=["room", "corridor"])
@pytest.mark.parametrize("seed", range(10))
def test_the_geometric_median_minimises_the_expected_distance(seed, depth):
    rng = np.random.default_rng(seed)
    cells, posterior = rng.uniform(0, [30, depth], (200, 2)), rng.dirichlet(np.full(200, 0.1))
    options = {"method": "Nelder-Mead", "options": {"xatol": 1e-6, "fatol": 1e-12}}
    best = minimize(lambda place: posterior @ np.linalg.norm(cells - place, axis=1), [15, depth / 2], **options).x
    np.testing.assert_allclose(geometric_median(posterior, cells, FusionParams().median_steps), best, atol=0.001)


def test_the_radius_holds_nine_tenths():
    cells = np.array([[0.0, 0], [5, 0], [2, 0], [9, 0]])
    assert credible_radius(np.array([0.5, 0.2, 0.25, 0.05]), cells[:, 0]) == 5


def test_a_table_gives_a_line_for_each_row_in_order_on_a_device(tiny_site, last_session, tmp_path):
    (tmp_path / "stranger.pcap").write_bytes(pcap_bytes(clean_codes(0, 20), "02:aa:aa:aa:aa:aa"))
    first, second = map(str, last_session["path"][:2])
    files = [second, "stranger.pcap", "gone.pcap", first, second]
    (tmp_path / "takes.csv").write_text("Friday\n\nFile\n" + "\n".join(files))
    result = driftloc("locate", tiny_site.model, "--table", tmp_path / "takes.csv", "--json")
    lines = list(map(json.loads, result.stdout.splitlines()))
    assert (result.returncode, [line["file"] for line in lines]) == (1, files)
    assert [(line["x"], line["familiar"]) for line in lines[1:3]] == [(None, False)] * 2
    assert "hears none" in lines[1]["reason"]
    assert "no file 'gone.pcap'" in lines[2]["reason"]
    plain = driftloc("locate", tiny_site.model, first, second, "--json").stdout
    assert lines[3:] == list(map(json.loads, plain.splitlines()))


def test_a_tables_labels_inform_no_position(model, table):
    def answers(rows):
        return list(Locator(model).locate_table(rows[-4:]))

    assert answers(table) == answers(table.assign(x="far", y=99, role="?", point="P1")) == answers(table[["file"]])


def test_a_network_without_weight_is_not_run(model, last_session, monkeypatch):
    heard, runs = Locator(model).observe(last_session["path"].iloc[0]), []
    run = GraphRunner.__call__
    monkeypatch.setattr(GraphRunner, "__call__", lambda *arguments: runs.append(1) or run(*arguments))
    for weight, expected in ((0.0, 0), (0.5, len(heard))):
        fusion = replace(model.fusions["default"], weights={"map": 0.3, "rssi": 1.0, "network": weight})
        replace(model, fusions=model.fusions | {"default": fusion}).fix(heard)
        assert len(runs) == expected
