"""Surveys that could flatter a score or make an answer surer than it should be."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from offices import centroid_error, changed, coverage, located, table_of
from typer.testing import CliRunner

import driftloc
from driftloc.cli.main import app
from driftloc.model.estimate import estimate
from driftloc.model.params import FusionParams
from driftloc.surveys.area import Area, AreaParams
from driftloc.surveys.outline import surveyed_area
from driftloc.surveys.simulator.site import SimulatorParams, simulate, write_site


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize("apart", [0.01, 0.2])
def test_splitting_each_capture_in_two_flatters_nothing(office, tmp_path, apart):
    reference, test, whole = office
    halves = [
        replace(changed(capture, lambda codes, rssi, rows=rows: (codes[rows], rssi[rows])), x=capture.x + shift)
        for capture in reference
        for rows, shift in ((slice(50), 0), (slice(50, None), apart))
    ]
    split = driftloc.fit(table_of(halves, tmp_path))
    assert split.validation["mde_m"] == pytest.approx(whole.validation["mde_m"], rel=0.15)
    assert coverage(located(split, test)) >= 0.85


@pytest.mark.parametrize("typed", [(3, 15), (25, 3), (3, 9)], ids=["swapped", "one digit", "onto another point"])
def test_a_mistyped_point_is_named_and_gives_no_sure_answer(office, tmp_path, monkeypatch, typed):
    reference, *_ = office
    index = [(capture.x, capture.y) for capture in reference].index((15, 3))
    table = table_of(reference, tmp_path)
    table.loc[index, ["x", "y"]] = typed
    table.to_csv(tmp_path / "survey.csv", index=False)
    monkeypatch.chdir(tmp_path)
    assert f"Row {index + 2}, " in run("fit", "survey.csv", "-o", "model").stderr
    (fix,) = located(driftloc.Locator.load("model"), [reference[index]]).itertuples()
    assert fix.error <= fix.radius_90
    assert fix.error < 3 or fix.radius_90 > 5
    if typed == (3, 15):
        assert f"Row {index + 2}, " in run("check", "survey.csv").stdout


def test_a_clean_survey_has_no_doubts(office):
    assert office[2].model.doubts == ()


def test_the_radius_holds_after_four_corners(office, tmp_path):
    reference, test, _ = office
    corners = [capture for capture in reference if capture.x in (1, 15) and capture.y in (1, 9)]
    found = located(driftloc.fit(table_of(corners, tmp_path)), test)
    assert coverage(found) >= 0.85
    assert found["error"].mean() < 1.1 * centroid_error(corners, test)


def test_the_radius_holds_after_a_few_points_on_a_line(office, tmp_path):
    line = [capture for capture in office[0] if capture.y == 5]
    assert coverage(located(driftloc.fit(table_of(line[::2], tmp_path)), line[1:-1:2])) == 1


def test_with_no_signal_the_answer_is_the_centre_and_the_centroid_is_not_handicapped(office, tmp_path):
    reference, test, _ = office
    grid = np.array(list(np.ndindex(4, 4)), float)
    order = np.random.default_rng(0).permutation(len(reference))
    shuffled = [replace(reference[index], x=x, y=y) for index, (x, y) in zip(order, grid, strict=False)]
    locator = driftloc.fit(table_of(shuffled, tmp_path), train={"sources": ["map", "rssi"]})
    centre = np.linalg.norm(grid - 1.5, axis=1).mean()
    assert locator.validation["centroid"]["per_capture_m"] == pytest.approx(centre, abs=0.03)
    assert locator.validation["in_area_m"] < 0.85 * locator.validation["mde_m"]
    found = located(locator, test)
    assert np.linalg.norm(found[["x", "y"]].to_numpy()[:, None] - grid, axis=2).mean() < 1.07 * centre
    assert found["radius_90"].between(1.6, 4.5).all()


def test_an_answer_lies_in_the_area_unless_nothing_is_known():
    ring = np.array([(x, y) for x in range(21) for y in range(13) if x in (0, 20) or y in (0, 12)], float)
    area = surveyed_area(ring, AreaParams())
    three_corridors = sum(np.exp(-np.linalg.norm(area.cells - at, axis=1)) for at in ([0, 6], [10, 0], [10, 12]))
    posteriors = np.array([three_corridors / three_corridors.sum(), np.full(len(area.cells), 1 / len(area.cells))])
    torn, guess = (estimate(own, np.arange(len(area.cells)), area, FusionParams()).position for own in posteriors)
    assert np.linalg.norm(area.cells - torn, axis=1).min() == 0
    assert guess == pytest.approx([10, 6], abs=0.2)


def test_no_radius_reaches_beyond_the_site():
    square = Area(np.array(list(np.ndindex(3, 3)), float), 9, 1.0, 2.0, np.zeros((0, 2), int), {})
    assert estimate(np.eye(9)[0], np.arange(9), square, FusionParams(), scale=50).radius == pytest.approx(8**0.5 + 1)


def test_floors_from_table_to_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    site = SimulatorParams(floors=2, access_points=2, columns=4, rows=3, packets=80, test_packets=60, days=(1,))
    table = write_site(site, tmp_path)
    checked = run("check", table).stdout
    assert "at 24 points on 2 floors" in checked
    assert checked.count(": 24 points") == 4, "no access point is taken for a phone"
    scores = json.loads(run("fit", table, "-o", "model", "--json", "--report", "report.html").stdout)
    assert scores["validation"]["floor_accuracy"] >= 0.9
    assert scores["test"]["floor_accuracy"] >= 0.95
    assert scores["test"]["centroid"]["floor_accuracy"] < 0.8
    page = (tmp_path / "report.html").read_text()
    assert f"Right floor</dt><dd>{100 * scores['test']['floor_accuracy']:.0f}" in page
    assert "That is a mean over 4 access points" in page
    assert "the centroid is that of its reference points" in page

    rows = pd.read_csv(table, dtype={"floor": str}).query("role == 'test'").groupby("floor").first()
    for floor, file in rows["file"].items():
        assert json.loads(run("locate", "model", file, "--json").stdout)["floor"] == floor
        assert json.loads(run("track", "model", file).stdout.splitlines()[0])["floor"] == floor
    assert [axes.get_title() for axes in driftloc.Locator.load("model").plot().axes[:2]] == ["floor 0", "floor 1"]


def test_a_simulated_site_with_one_floor_names_none(office):
    assert located(office[2], [next(simulate(replace(SimulatorParams(), packets=40)))])["floor"].tolist() == [None]
