"""Surveys of scans, from the table to positions."""

import json
import os
import threading
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from offices import located, table_of
from projects import CHAIN, from_table, make_site, run_stages
from scanned import GRID, Building, anywhere, scored
from typer.testing import CliRunner

import driftloc
from driftloc import DriftlocError, Locator, archive
from driftloc.captures.reader import decode_capture
from driftloc.cli.main import app
from driftloc.live.addresses import open_source
from driftloc.live.feeds import Feed, Feeds
from driftloc.live.updates import LiveTrack, TrackOptions
from driftloc.live.watch import DriftWatch
from driftloc.model.files import load_model
from driftloc.pipeline.site import read_json
from driftloc.stats.scan_sets import ScanSet

SITE = Building()


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_a_survey_of_scans_beats_its_baselines_and_finds_the_floor(scanned):
    error, floors, coverage = scored(Locator(scanned), SITE)
    assert (error < 1.8, floors > 0.99, coverage > 0.85) == (True, True, True)
    assert scanned.validation["mde_m"] < scanned.validation["scan_nn"]["mde_m"] < scanned.validation["centroid_mde_m"]


def test_the_bssids_of_a_box_are_found(scanned):
    boxes = {name: ap.box for name, ap in scanned.terms["scans"].scan_map.aps.items()}
    assert boxes == {name: name[:-1] + "a" for name in boxes}


def test_not_being_heard_is_evidence(tmp_path):
    rows = []
    for x in range(12):  # Levels say nothing here.
        heard = ["everywhere", *(f"ap{edge}" for edge in range(x // 2))]
        (tmp_path / f"{x}").write_text(
            "time,ap,rssi\n" + "".join(f"{x + at / 9},{ap},-70\n" for at in range(5) for ap in heard)
        )
        rows.append({"file": tmp_path / f"{x}", "x": 2 * x, "y": 0, "role": "reference"})
    assert driftloc.fit(pd.DataFrame(rows)).locate(decode_capture(b"time,ap,rssi\n0,everywhere,-70\n")).x < 3


def test_names_clocks_and_the_order_of_rows_do_not_move_an_answer(scanned, tmp_path):
    readings = SITE.scan(("0", 5, 5), np.random.default_rng(0))
    rows = [[f"{time},{ap},{rssi}" for ap, rssi in readings.items()] for time in (0, 1.7e9)]
    first, second = (decode_capture("\n".join(["time,ap,rssi", *own]).encode()) for own in (rows[0], rows[1][::-1]))
    assert Locator(scanned).locate(first) == Locator(scanned).locate(second)
    assert Locator(scanned).locate(first).ap == max(sorted(readings), key=readings.get)


def test_another_phone_is_placed_nearly_as_well_before_anything_is_learnt(scanned):
    term, louder = scanned.terms["scans"], replace(SITE, device_db=7)
    rigid = replace(
        scanned, terms=scanned.terms | {"scans": replace(term, params=replace(term.params, common_db=0.01))}
    )
    usual, shifted, unshifted = (
        scored(Locator(model), site)[0] for model, site in ((scanned, SITE), (scanned, louder), (rigid, louder))
    )
    # What is left comes from the far access points that only the louder phone hears.
    assert shifted - usual < (unshifted - usual) / 3


def test_scans_from_elsewhere_get_no_position_and_junk_is_a_guess(scanned, office):
    with pytest.raises(DriftlocError, match="hears none of the model's access points"):
        Locator(scanned).locate(decode_capture(b"time,ap,rssi\n0,home,-40\n"))
    with pytest.raises(DriftlocError, match="holds scans, but the survey has only CSI"):
        office[2].locate(SITE.captures(anywhere(1))[0])
    with pytest.raises(DriftlocError, match=r"readings over 8 s old \(scan again"):
        Locator(scanned).locate(decode_capture(b"time,ap,rssi,age\n0,ap1a,-40,30\n"))
    junk = "time,ap,rssi\n" + "".join(f"0,ap{box}a,{-35 - 50 * (box % 2)}\n" for box in range(16))
    fix = Locator(scanned).locate(decode_capture(junk.encode()))
    assert (fix.familiar, fix.radius_90 > 9) == (False, True)


def test_scans_that_differ_as_repeats_do_are_counted_as_one_visit():
    rssi = np.array([[-50, -70, -80], [-51, -69, -82], [-60, -60, -80], [-50, np.nan, np.nan]], np.float32)
    scans = ScanSet(("a", "b", "c"), rssi)
    assert scans.repeats(scans, 2.5).tolist() == [2, 2, 1, 1]


@pytest.mark.slow
def test_csi_and_scans_mix_in_one_survey(office, tmp_path):
    reference, test, alone = office
    places = [("0", capture.x, capture.y) for capture in reference]
    table = pd.concat([table_of(reference, tmp_path), SITE.table(tmp_path, places).drop(columns="floor")])
    mixed = driftloc.fit(table)
    assert located(mixed, test)["error"].mean() < 1.1 * located(alone, test)["error"].mean()
    captures = SITE.captures(asked := [("0", own.x, own.y) for own in test])
    errors = [np.hypot(fix.x - x, fix.y - y) for fix, (_, x, y) in zip(map(mixed.locate, captures), asked, strict=True)]
    assert np.mean(errors) < 2
    status = mixed.adapt([*captures, *(decode_capture(own.pcap()) for own in test)]).status()
    assert (status["alarm"], {"ap0a", "02:00:00:00:00:01"} <= status["links"].keys()) == (False, True)


def test_check_reads_scans_and_bench_times_them(scanned, tmp_path):
    SITE.table(tmp_path, GRID[:20], count=2).to_csv(tmp_path / "survey.csv", index=False)
    said = run("check", tmp_path / "survey.csv", "--map", tmp_path / "map.png")
    assert (said.exit_code, "scans: 20 points" in said.stdout) == (0, True)
    Locator(scanned).save(tmp_path / "model")
    assert list(json.loads(run("bench", tmp_path / "model", "--repeats", 2, "--json").stdout)["windows"]) == ["1"]


def test_track_gives_a_line_for_each_scan_of_a_walk(scanned, tmp_path):
    rng, walk = np.random.default_rng(0), [("1", x, 6) for x in range(2, 22)]
    rows = (f"{10 * at},{ap},{rssi}" for at, place in enumerate(walk) for ap, rssi in SITE.scan(place, rng).items())
    (tmp_path / "walk.csv").write_text("\n".join(["time,ap,rssi", *rows]))
    Locator(scanned).save(tmp_path / "model")
    lines = pd.DataFrame(map(json.loads, run("track", tmp_path / "model", tmp_path / "walk.csv").stdout.splitlines()))
    assert (lines["time"].tolist(), set(lines["floor"])) == (list(range(0, 200, 10)), {"1"})
    assert np.hypot(lines["x"] - np.arange(2, 22), lines["y"] - 6).mean() < 2


def test_a_piped_scan_is_answered_without_waiting_for_the_next(scanned, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer, stop = os.open(pipe, os.O_RDWR), threading.Event()
    os.write(writer, SITE.text(GRID[7], np.random.default_rng(0)).encode())
    watch = DriftWatch(scanned, Locator(scanned).state)
    track = LiveTrack(scanned, Feeds([Feed(open_source(str(pipe)))]), watch, TrackOptions(scanned.params.tracker))
    (update,) = islice(track.updates(stop), 1)
    stop.set()
    os.close(writer)
    assert update.line["known"]


@pytest.mark.slow
def test_the_pipeline_gives_the_model_that_fit_does_and_scores_both_protocols(tmp_path):
    changed = SITE.with_replaced(range(10))
    days = [changed.table(tmp_path, anywhere(60, day), "test", 1, day).assign(session=f"d{day}") for day in (1, 2)]
    (table := pd.concat([SITE.table(tmp_path), *days])).to_csv(tmp_path / "survey.csv", index=False)
    site = make_site(tmp_path / "project", collect=from_table(tmp_path / "survey.csv"), decode={})
    run_stages(site, (*CHAIN, "latency"))
    staged, fitted = load_model(site.model), driftloc.fit(table).model
    assert archive.digest(staged.terms) == archive.digest(fitted.terms)
    first, second = read_json(site.reports / "metrics.json")["per_session"].values()
    assert first["default"] == first["frozen"] != first["afterwards"]
    assert second["default"]["mde_m"] < 0.9 * second["frozen"]["mde_m"]
    assert "Nine nearest scans" in (site.reports / "report.html").read_text()
