"""A simulated flat of two floors, surveyed by walking with a tag that four fixed receivers hear."""

import json
import os
import time
from threading import Thread

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import driftloc
from driftloc import DriftlocError, Locator
from driftloc.captures.reader import decode_capture
from driftloc.cli.main import app
from driftloc.surveys.simulator.pcap import FILE_HEADER, RECORD
from studies.walk_sites import CLOCKS_S, ROOMS, TAG, Walk, lanes

OTHER, VISITOR = "02:00:00:00:aa:02", "02:00:00:00:bb:01"


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    return [json.loads(line) for line in result.stdout.splitlines()], result.stderr


def sources(files):
    return [f"{name}={file}" for name, file in files.items()]


def merged(*contents):
    """Captures of one receiver as one file, in the order of their times."""
    records = np.concatenate([np.frombuffer(own[len(FILE_HEADER) :], RECORD) for own in contents])
    return FILE_HEADER + records[np.lexsort((records["microseconds"], records["seconds"]))].tobytes()


def across(flat, floor, seed, decibels=0):
    """A walk round the four rooms of a floor, and what the receivers hear of it."""
    rng = np.random.default_rng(seed)
    walk = Walk.through(flat.boxes.mean(axis=1)[[0, 1, 3, 2, 0]], flat.rate, rng)
    return walk, flat.site.louder(decibels).day.walk(walk.route, rng, floor, flat.rate)


def errors(lines, walk, start_s=CLOCKS_S[0]):
    at = walk.route[np.clip([round((line["time"] - start_s) * walk.rate) for line in lines], 0, len(walk.route) - 1)]
    return np.linalg.norm(at - [(line["x"], line["y"]) for line in lines], axis=1)


def test_the_tag_is_followed_on_the_first_sources_clock_while_receivers_die_and_return(flat_model, tmp_path):
    flat, model = flat_model
    walk, heard = across(flat, 1, 0)
    share, files = np.linspace(0, 1, len(walk.route)), {}
    kept = [share >= 0, share < 0.3, (share < 0.2) | (share > 0.6), share > 0.1]
    for (radio, start_s), frames in zip(zip(heard.heard, CLOCKS_S, strict=True), kept, strict=True):
        files[f"RX{radio[-1]}"] = tmp_path / f"{radio[-1]}.pcap"
        files[f"RX{radio[-1]}"].write_bytes(heard.pcap_at(radio, TAG, start_s, frames))
    lines, _ = run("track", model, *sources(files))
    assert len(lines) >= len(walk.route) // 40
    assert {(line["known"], line["device"]) for line in lines} == {(True, TAG)}
    assert errors(lines, walk).mean() < 1.8  # The centroid gives 2.8.
    assert {line["packets"] // 39 for line in lines[:-1]} >= {2, 4}

    files["RX2"].write_bytes(b"")
    lines, said = run("track", model, *sources(dict(reversed(files.items()))))
    assert "2.pcap" in said.partition("warning:")[2]
    assert errors(lines, walk, CLOCKS_S[3]).mean() < 2


def test_named_devices_are_tracked_at_once_each_with_its_offset_and_a_visitor_is_not(flat_model, tmp_path):
    flat, model = flat_model
    walks = {TAG: across(flat, 0, 1), OTHER: across(flat, 1, 2, decibels=-10), VISITOR: across(flat, 0, 3)}
    files = {f"rx{radio[-1]}": tmp_path / radio[-1] for radio in walks[TAG][1].heard}
    for radio, start_s, file in zip(walks[TAG][1].heard, CLOCKS_S, files.values(), strict=True):
        file.write_bytes(merged(*(heard.pcap_at(radio, device, start_s) for device, (_, heard) in walks.items())))
    lines, said = run("track", model, *sources(files), "--device", f"Keys={OTHER.upper()}")
    assert VISITOR not in json.dumps(lines) + said
    for device, name, floor, offset_db in ((TAG, TAG, "0", 0), (OTHER, "Keys", "1", -10)):
        own = [line for line in lines if line["device"] == name]
        assert own[-1]["offset_db"] == pytest.approx(offset_db, abs=2)
        assert np.mean([line["floor"] == floor for line in own]) > 0.9
        assert errors([line for line in own if line["known"]], walks[device][0]).mean() < 1.5
    assert {line["device"] for line in run("track", model, *sources(files))[0]} == {TAG}


def test_live_sources_with_clocks_of_their_own_are_merged_by_arrival(flat_model, tmp_path):
    flat, model = flat_model
    heard = flat.site.day.walk(np.tile(flat.boxes[2].mean(axis=0), (150, 1)), np.random.default_rng(0), 1, 100)
    logs = {
        f"rx{radio[-1]}": heard.pcap_at(radio, TAG, start_s)
        for radio, start_s in zip(heard.heard, CLOCKS_S, strict=True)
    }
    pipes = {name: tmp_path / name for name in logs}

    def play(name):
        with pipes[name].open("wb", buffering=0) as pipe:
            for start in range(0, len(logs[name]), 5 * RECORD.itemsize):
                pipe.write(logs[name][start : start + 5 * RECORD.itemsize])
                time.sleep(0.05)

    for name, pipe in pipes.items():
        os.mkfifo(pipe)
        Thread(target=play, args=[name], daemon=True).start()
    lines, _ = run("track", model, *sources(pipes))
    assert max(line["packets"] for line in lines) > 120
    assert lines[1]["room"] == ROOMS[1][2]
    assert lines[-1]["time"] == pytest.approx(CLOCKS_S[0] + 1.5, abs=1)


def test_a_survey_on_the_move_works_at_rest_through_python_the_table_and_the_command(flat_model, tmp_path):
    (flat, model), rng, rows = flat_model, np.random.default_rng(0), []
    locator, fixes = Locator.load(model), []
    for visit, floor, room in np.ndindex(3, 2, 4):
        files = flat.site.write(
            f"rest{visit}{floor}{room}",
            flat.site.day.listen(flat.boxes[room].mean(axis=0) + 0.1 * visit, 60, rng, floor),
        )
        fixes.append(locator.locate(files))
        rows += [(file, name) for name, file in files.items()]
    assert all(fix.familiar for fix in fixes)
    assert np.mean([fix.room == room for fix, room in zip(fixes, np.tile(np.ravel(ROOMS), 3), strict=True)]) > 0.8
    table = pd.DataFrame(rows, columns=["file", "receiver"])
    assert [line["x"] for line in locator.locate_table(table.sort_values("receiver", kind="stable"))] == [
        round(fix.x, 4) for fix in fixes
    ]
    assert run("locate", model, *sources(files), "--json")[0][0]["room"] == fixes[-1].room
    with pytest.raises(DriftlocError, match="unequal numbers of rows"):
        list(locator.locate_table(table[1:]))


def test_a_wrong_name_or_device_is_explained(flat_model):
    flat, model = flat_model
    locator, heard = Locator.load(model), flat.site.day.listen(np.ones(2), 40, np.random.default_rng(0))
    files = flat.site.write("visitor", heard, VISITOR)
    for take, said in (
        (files, "no device that the survey used"),
        (files["rx1"], "as rx1=FILE"),
        ({"attic": files["rx1"]}, "no receiver 'attic'"),
    ):
        with pytest.raises(DriftlocError, match=said):
            locator.locate(take)
    assert [line["reason"] for line in run("track", model, *sources(files))[0]] == ["no_packets"]


def test_status_names_a_receiver_that_has_gone_and_a_walk_is_retaken_in_pieces(flat_model):
    flat, model = flat_model
    walk, heard = across(flat, 0, 5)
    files = flat.site.write("day", heard)
    links = Locator.load(model).adapt([{name: files[name] for name in ("rx1", "rx2", "rx4")}]).status()["links"]
    assert {name: own["status"] for name, own in links.items()} == {
        "rx1": "ok",
        "rx2": "ok",
        "rx3": "gone",
        "rx4": "ok",
    }
    rows = pd.DataFrame(flat.site.walked("again", walk, np.random.default_rng(6), floor=0))
    locator = Locator.load(model)
    cells = locator.model.area.cells[[cell for cell, _ in locator.observe_session(rows)[1]]]
    assert (
        np.linalg.norm(cells - walk.route[np.linspace(20, len(walk.route) - 20, len(cells)).astype(int)], axis=1).max()
        < 1.5
    )


def test_the_moving_device_is_told_from_a_busier_access_point_and_check_names_each_receiver(flat_model, tmp_path):
    (flat, _), rng = flat_model, np.random.default_rng(0)
    table = pd.DataFrame(flat.site.walked("one", Walk.through(lanes(np.ones(2), np.array([9, 7]), 3), 20, rng), rng))
    beacons = flat.site.day.walk(np.tile([5.0, 1.0], (3000, 1)), rng, 0, 60)
    for file, radio, start_s in zip(table["file"], beacons.heard, CLOCKS_S, strict=True):
        with open(file, "r+b") as log:  # noqa: PTH123
            content = merged(log.read(), beacons.pcap_at(radio, VISITOR, start_s))
            log.seek(0)
            log.write(content[: len(content) // 4 if radio[-1] == "3" else None])
    table.to_csv(tmp_path / "survey.csv", index=False)
    said = CliRunner().invoke(app, ["check", str(tmp_path / "survey.csv"), "--map", str(tmp_path / "map.png")]).stdout
    assert f"The moving device is {TAG}." in said
    assert VISITOR not in said
    assert all(f"receiver rx{number}:" in said for number in "1234")
    assert "receiver rx3" in said.partition("Retake:")[2].partition("it lasts")[0]


def test_receivers_that_give_rssi_alone_are_scans(flat_model, tmp_path):
    (flat, _), rng = flat_model, np.random.default_rng(0)

    def as_scans(rows):
        for row in rows:
            with open(row["file"], "rb") as file:  # noqa: PTH123
                (stream,) = decode_capture(file.read()).streams()
            scans = pd.DataFrame({"time": stream.times[::4] / 1e9, "ap": "tag", "rssi": stream.rssi[::4, 0]})
            scans.to_csv(row["file"], index=False)
        return pd.DataFrame(rows)

    survey = as_scans(flat.site.walked("scan", Walk.through(lanes(np.ones(2), np.array([9, 7]), 6), 20, rng), rng))
    driftloc.fit(survey).save(tmp_path / "model")
    walk = Walk.through(flat.boxes.mean(axis=1)[[0, 1, 3, 2, 0]], 20, rng)
    files = as_scans(flat.site.walked("probe", walk, rng)).set_index("receiver")["file"]
    lines, _ = run("track", tmp_path / "model", *sources(files))
    assert {(line["device"], line["known"]) for line in lines} == {("tag", True)}
    assert errors(lines, walk).mean() < 1.8
