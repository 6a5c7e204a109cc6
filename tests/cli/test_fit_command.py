"""`driftloc fit` and `driftloc.fit`."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from projects import TINY
from typer.testing import CliRunner

import driftloc
from driftloc import DriftlocError, Locator, archive
from driftloc.cli.main import app
from driftloc.pipeline.site import read_json


def run(*arguments):
    return CliRunner().invoke(app, ["fit", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def csv(table, tmp_path):
    table.to_csv(tmp_path / "survey.csv", index=False)
    return tmp_path / "survey.csv"


def test_fit_gives_the_pipelines_model(tiny_site, model, table):
    names = {link: own.name for link, own in model.links.items()}
    ours = driftloc.fit(table, network=TINY["network"], train=TINY["train"], decode={"names": names}).model
    assert archive.digest(replace(ours, id="")) == archive.digest(replace(model, id="", simulated=False))


def test_the_scores_are_keyed_as_the_pipelines_and_follow_from_locate(tiny_site, csv, table, tmp_path):
    scores = json.loads(run(csv, "-o", tmp_path / "model", "--json").stdout)
    assert scores["test"].keys() == read_json(tiny_site.reports / "metrics.json").keys() - {"network"}
    assert scores["validation"].keys() == read_json(tiny_site.reports / "validation.json").keys() - {"network"}
    locator, errors = Locator.load(tmp_path / "model"), []
    assert locator.validation == {key: value for key, value in scores["validation"].items() if key != "simulated"}
    for _, rows in table[table["role"] == "test"].groupby("session"):
        found = pd.DataFrame(locator.locate_table(rows), rows.index)
        locator.adapt(rows[["file"]])
        errors.append(found.assign(error=np.hypot(found["x"] - rows["x"], found["y"] - rows["y"])))
    assert scores["test"]["mde_m"] == pytest.approx(pd.concat(errors).groupby("ap")["error"].mean().mean(), abs=1e-3)


def test_test_rows_and_the_order_of_rows_do_not_reach_the_model(csv, table, tmp_path):
    run(csv, "-o", tmp_path / "all")
    table[table["role"] == "reference"][::-1].to_csv(csv, index=False)
    assert list(json.loads(run(csv, "-o", tmp_path / "reference", "--json").stdout)) == ["validation"]
    assert (tmp_path / "all").read_bytes() == (tmp_path / "reference").read_bytes()


def test_the_report_stands_alone_and_options_are_stored(csv, tmp_path):
    settings = "-S", "esc.run=20", "--set", "terms.spots.most_visits=9", "-S", "decode.ignore=[02:00:00:00:00:03]"
    said = run(csv, "-o", tmp_path / "model", "--report", tmp_path / "report.html", *settings).stdout
    model, page = Locator.load(tmp_path / "model").model, (tmp_path / "report.html").read_text()
    assert [link.steps[2].params.run for link in model.links.values()] == [20, 20]
    assert model.spots().params.most_visits == 9
    assert b"00:03" not in (tmp_path / "model").read_bytes()
    assert page.count("data:image/png") == 4
    assert "Leak probes" in page
    assert f"{model.validation['mde_m']:.2f} m" in said
    assert f"{model.validation['centroid_mde_m']:.2f} m" in said


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "survey.csv"], "survey.csv exists and is not a driftloc model"),
        (["-o", "model", "--report", "survey.csv"], "is not an HTML page"),
        (["-o", "model", "-S", "esc"], "SECTION.OPTION=VALUE"),
        (["-o", "model", "-S", "ecs.run=3"], "section 'ecs' is unknown. Did you mean 'esc'"),
        (["-o", "model", "-S", "esc.run=1"], "esc.run is '1'"),
        (["-o", "model", "-S", "terms.spot.ridge=1"], "Did you mean 'spots'"),
        (["-o", "model", "-S", "train.sources=[mpa]"], "term 'mpa' is unknown"),
        (["-o", "model", "-S", "train.sources=[network]"], "Add --network"),
    ],
)
def test_bad_input_gets_a_remedy_and_destroys_nothing(csv, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    before = csv.read_bytes()
    with pytest.raises(DriftlocError, match=message):
        run(csv, *arguments)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_a_dataframes_faults_are_named_by_row(table):
    table.loc[3, "x"] = np.nan
    with pytest.raises(DriftlocError, match="row 3: x or y is empty"):
        driftloc.fit(table)


def test_the_plot_shows_each_points_error_and_each_fix(model, table):
    locator = Locator(model)
    fix = locator.locate(table["file"].iloc[-1])
    figure = locator.plot(fix)
    (points,), (circle,) = figure.axes[0].collections, figure.axes[0].patches
    assert sorted(points.get_offsets().tolist()) == sorted(
        table.query("role == 'reference'")[["x", "y"]].values.tolist()
    )
    np.testing.assert_array_equal(points.get_array(), model.point_errors)
    assert (*circle.center, circle.radius) == (fix.x, fix.y, fix.radius_90)
    assert figure._repr_png_().startswith(b"\x89PNG")


@pytest.mark.slow
def test_the_error_on_csu_is_bounded(shared, tmp_path, monkeypatch):
    monkeypatch.delenv("DRIFTLOC_JOBS")
    survey = pd.read_csv(shared / "datasets" / "csu-points.csv")
    survey.assign(file=[shared / "datasets" / "csu" / file for file in survey["file"]]).to_csv(tmp_path / "csu.csv")
    scores = json.loads(run(tmp_path / "csu.csv", "-o", tmp_path / "model", "--json").stdout)
    test = scores["test"]
    assert (scores["validation"]["captures"], test["captures"]) == (180, 164)
    assert test["mde_m"] < 2.3 < 3 < test["rssi_only"]["mde_m"]
    assert test["csi_only"]["mde_m"] < 3.5 < 6 < test["centroid_mde_m"]
    assert test["coverage_90"] > 0.85
