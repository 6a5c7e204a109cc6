"""A map of scans keeps itself right, and poor traffic does it no harm."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scanned import Building, anywhere, scored
from typer.testing import CliRunner

from driftloc import DriftlocError, Locator, fit
from driftloc.captures.reader import decode_capture
from driftloc.cli.main import app
from driftloc.surveys.collect import read_dataset
from driftloc.surveys.datasets.uji import UJI

SITE = Building()


def after(model, *sessions):
    """Each session is a building and the places of its scans."""
    locator = Locator(model)
    for seed, (building, places) in enumerate(sessions, 1):
        locator.adapt(building.captures(places, seed))
    return locator


def not_ok(locator):
    return {name: own["status"] for name, own in locator.status()["links"].items() if own["status"] != "ok"}


def test_healthy_traffic_changes_no_status_and_asks_for_nothing(scanned):
    locator = after(scanned, (SITE, anywhere(200)), (SITE, anywhere(30, 1, 0.3, 1)))
    assert (not_ok(locator), locator.status()["retake"], locator.state.drift) == ({}, [], 0)


def test_the_map_outlives_every_access_point_that_it_was_surveyed_with(scanned):
    stages = [SITE.with_replaced(range(count)) for count in (4, 8, 12, 16)]
    locator = after(scanned, *((building, anywhere(200, seed)) for seed, building in enumerate(stages)))
    error, floors, coverage = scored(locator, stages[-1])
    # Each generation is placed by the one before, so their errors add up: twice a survey's, and a quarter of a guess's.
    assert (error < 2, floors > 0.98, coverage > 0.8) == (True, True, True)
    assert not_ok(locator) == dict.fromkeys(stages[-1].names, "gone") | dict.fromkeys(stages[-1].names.values(), "new")
    assert not locator.state.alarm


def test_an_offset_of_one_access_point_is_told_from_that_of_the_device(scanned):
    status = after(scanned, (replace(SITE, shifts={"ap3a": -8}, device_db=5), anywhere(200))).status()
    assert status["device_offset_db"] == pytest.approx(5, abs=1)
    assert status["links"]["ap3a"]["offset_db"] == pytest.approx(-3, abs=1.5)
    assert status["links"]["ap3b"]["offset_db"] == status["device_offset_db"]


def test_swapped_access_points_are_found_and_mapped_afresh(scanned):
    swapped = replace(SITE, names={"ap0a": "ap1a", "ap1a": "ap0a"})
    assert not_ok(after(scanned, (swapped, anywhere(200)))) == {"ap0a": "changed", "ap1a": "changed"}
    moved = replace(SITE, boxes=np.where(np.arange(16)[:, None] < 4, [24, 12, 2] - SITE.boxes, SITE.boxes))
    assert scored(after(scanned, (moved, anywhere(200))), moved)[0] < 0.9 * scored(Locator(scanned), moved)[0]


def test_one_that_has_gone_can_come_back(scanned):
    off = replace(SITE, names={"ap3a": None})
    assert not_ok(after(scanned, (off, anywhere(80)))) == {"ap3a": "gone"}
    assert not_ok(after(scanned, (off, anywhere(80)), (SITE, anywhere(80, 1)))) == {}


@pytest.mark.parametrize("building", [SITE, SITE.with_replaced(range(0, 16, 2))], ids=["as surveyed", "half replaced"])
@pytest.mark.parametrize("share", [0, 0.3, 1], ids=["a desk", "a corner", "one floor"])
def test_partial_traffic_does_the_whole_site_no_harm(scanned, building, share):
    locator = after(scanned, *((building, anywhere(50, seed, share, 1)) for seed in range(6)))
    (error, floors, _), (frozen, frozen_floors, _) = scored(locator, building), scored(Locator(scanned), building)
    assert (error < 1.06 * frozen, floors >= frozen_floors - 0.02, locator.state.alarm) == (True, True, False)


def test_junk_raises_the_alarm_teaches_nothing_and_sound_traffic_clears_it(scanned):
    rng = np.random.default_rng(0)
    rows = (f"{at},ap{box}a,{rng.integers(-90, -35)}" for at in range(40) for box in range(16))
    locator = Locator(scanned).adapt([decode_capture("\n".join(["time,ap,rssi", *rows]).encode())])
    assert (locator.state.alarm, len(locator.status()["retake"])) == (True, 12)
    assert locator.state.terms["scans"].scan_map is scanned.terms["scans"].scan_map
    assert not locator.adapt(SITE.captures(anywhere(40))).state.alarm


def test_retaking_the_advised_points_repairs_a_site_whose_access_points_all_went_at_once(scanned, tmp_path):
    building = SITE.with_replaced(range(16))
    locator = after(scanned, (building, anywhere(40)))
    assert locator.state.alarm
    places = [(own["floor"], own["x"], own["y"]) for own in locator.status()["retake"]]
    locator.adapt(building.table(tmp_path, places).drop(columns="role"))
    error, floors, _ = scored(locator, building)
    assert (error < 3, floors > 0.95, locator.state.alarm) == (True, True, False)


@pytest.mark.parametrize(
    ("row", "message"),
    [("7,3,3", "row 2: floor is '7'"), ("0,300,3", "row 2 lies 276.0 m outside"), ("0,3,", "row 2: x or y is empty")],
)
def test_a_retaken_point_that_cannot_be_is_refused(scanned, tmp_path, row, message):
    (tmp_path / "retake.csv").write_text(f"file,floor,x,y\n{SITE.table(tmp_path, anywhere(1))['file'][0]},{row}\n")
    with pytest.raises(DriftlocError, match=rf"retake\.csv: {message}"):
        Locator(scanned).adapt(tmp_path / "retake.csv")


def test_status_speaks_plainly_and_as_json(scanned, tmp_path):
    building = replace(SITE, names={"ap3a": "\x1b[2Jnew"}, shifts={"ap5b": 9})
    after(scanned, (building, anywhere(200))).save(tmp_path / "model", tmp_path / "state")
    command = ["status", str(tmp_path / "model"), "--state", str(tmp_path / "state")]
    words, found = (CliRunner().invoke(app, command + more, color=True).stdout for more in ([], ["--json"]))
    assert "ap3a is not heard where it should be" in words
    assert (bool(re.search(r"offset   ap5b reads \+(8|9|10) dB", words)), "\x1b" in words, "floor 1" in words) == (
        True,
        False,
        True,
    )
    assert json.loads(found) == Locator.load(tmp_path / "model", tmp_path / "state").status()


@pytest.mark.slow
def test_the_state_stops_growing_while_access_points_come_and_go(scanned, tmp_path):
    brief = replace(scanned.terms["scans"], params=replace(scanned.terms["scans"].params, forget_after=50))
    locator, sizes = Locator(replace(scanned, terms=scanned.terms | {"scans": brief})), []
    for week in range(26):
        building = replace(SITE, names={f"ap{box}b": f"week{week // 2}-{box}" for box in range(4)})
        locator.adapt(building.captures(anywhere(100, week), week))
        if week in (13, 25):
            Locator(scanned, replace(locator.state, seen=())).save(tmp_path / "model", tmp_path / f"{week}")
            sizes.append((tmp_path / f"{week}").stat().st_size)
    assert sizes[1] < 1.1 * sizes[0]
    assert scored(locator, building)[0] < 1.1 * scored(Locator(scanned), SITE)[0]


@pytest.mark.slow
def test_one_survey_of_uji_holds_through_its_turnover(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("DRIFTLOC_DATA", str(shared / "datasets"))
    table = read_dataset(UJI, tmp_path, tmp_path, lambda items, _: items)[0]
    assert table.groupby("session").size().loc[["m01", "m02", "m25b"]].tolist() == [96, 520, 520]
    table = table.assign(file=table["capture"])[["file", "x", "y", "floor", "role", "session"]]
    locator = fit(table[table["role"] == "reference"])
    for month in range(9, 14):
        locator.adapt(table["file"][table["session"] == f"m{month:02}"].tolist())
    rows = table[table["session"] == "m14"].reset_index()
    live, frozen = (pd.DataFrame(own.locate_table(rows)) for own in (locator, Locator(locator.model)))
    errors = [np.hypot(found["x"] - rows["x"], found["y"] - rows["y"]).mean() for found in (live, frozen)]
    assert errors[0] < min(2.3, errors[1] - 0.05)
    assert (live["floor"] == rows["floor"]).mean() > 0.99
