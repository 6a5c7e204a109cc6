"""`driftloc survey` in a browser of a phone's size, with simulated radios behind real ports."""

import json
import os
import re
import time
from itertools import product
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import numpy as np
import pandas as pd
import pytest
from browser import Page, chromium, shoot
from radios import Command, Mosquitto, Receivers, free_port, until

from driftloc import Locator, read_capture
from driftloc.atomic import write_text
from driftloc.surveys.paths import Waypoints
from driftloc.surveys.table import read_survey
from studies.walk_sites import TAG, Flat

pytestmark = pytest.mark.slow
HOSTILE = "=<img src=x onerror=alert(1)>/#+{{7*7}}"
PLAN = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 500 400"><g fill="none" stroke="#222" stroke-width="5">'
    '<path d="M3 3H497V397H3Z M250 3V80M250 130V270M250 320V397M3 200H100M150 200H350M400 200H497"/></g></svg>'
)
DEVICE_LACKS = "torch pandas dvc scipy pyarrow matplotlib openpyxl joblib yaml shapely jinja2 dateutil"


@pytest.fixture
def receivers(tmp_path):
    with Receivers(Flat(tmp_path, np.random.default_rng(0), 40).site.day, tmp_path) as own:
        yield own


def post(url, name, /, headers=(("X-Driftloc", "1"),), **content):
    try:
        return json.load(
            urlopen(Request(url + name, json.dumps({"floor": "ground", **content}).encode(), dict(headers)))
        )
    except HTTPError as error:
        return json.load(error)["error"] if error.code == 400 else error.code


def get(url, name):
    return json.load(urlopen(url + name))


def record(url, **content):
    assert post(url, "record", seconds=1, **content) == {}
    until(lambda: not get(url, "live")["take"])


def test_from_nothing_to_a_room_at_a_real_broker_with_two_commands(receivers, tmp_path):
    folder, rooms = tmp_path / "flat", {HOSTILE: [(0, 0), (5, 4)], "Living room": [(5, 4), (10, 8)]}
    (tmp_path / "plan.svg").write_text(PLAN)
    with chromium(390, 800) as browser, Command("survey", folder, *receivers.sources, "--port", 0) as survey:
        page = Page(browser, survey.url)
        page.until("#sources", "pi: ")
        page["#image"].send_keys(str(tmp_path / "plan.svg"))
        page.until("#hint", "Set the scale")
        until(lambda: page["#map img"].is_displayed())
        page.tap((0.5, 4), (5.5, 4))
        page["#metres"].send_keys("5\n")
        page.until("#hint", "The scale is set")
        page["#next"].click()
        for name, corners in rooms.items():
            page.tap(*corners)
            page["#room-name"].send_keys(f"{name}\n")
            page.until("#rooms", name)
        shoot(browser, "survey-rooms")
        page["#steps [value=record]"].click()
        page["#seconds"].clear()
        page["#seconds"].send_keys("1")
        spots = [(x + shift, y + 0.8 * shift) for shift in (0, 5) for x in (1, 4) for y in (1, 3)]
        for count, spot in enumerate([(2.5, 6), *spots], 0):
            receivers.stands(np.array(spot))
            page.tap(spot)
            page["#record"].click()
            page.until("#count", f"{max(count, 1)} point")
            if not count:
                page["#undo"].click()
                page.until("#count", "0 points")
            elif count == 6:
                assert "Next: the ring in" in page["#hint"].text
                shoot(browser, "survey-record")
        page["#steps [value=fit]"].click()
        page["#fit"].click()
        page.until("#score", "Off by")
        shoot(browser, "survey-fit")
        page["#report"].click()
        page.until("#steps", "driftloc track")
        assert HOSTILE in page[".where table"].text
        shoot(browser, "report")
        assert browser.get_log("browser") == []

    table = read_survey(folder / "survey.csv").drop_duplicates("first_row")
    np.testing.assert_allclose(table[["x", "y"]], spots, atol=0.15)
    assert all(re.fullmatch(r"[\w.-]+", path.name) for path in folder.rglob("*"))
    assert f"\n'{HOSTILE}" in (folder / "survey.rooms.csv").read_text()
    assert Locator.load(folder / "model.driftloc").model.plans["ground"].extent == pytest.approx(
        (0, 0, 10, 8), abs=0.15
    )

    receivers.stands(np.array([8.0, 6.0]))
    with Mosquitto(tmp_path) as broker, broker.listener() as client, chromium(390, 800) as browser:
        arguments = folder / "model.driftloc", *receivers.sources, "--mqtt", broker.url, "--web", "--port", 0
        with Command("track", *arguments, lacking=DEVICE_LACKS) as track:

            def state():
                return next((own for topic, own in client.heard.copy().items() if topic.endswith("/state")), {})

            until(lambda: state().get("room") == "Living room")
            page = Page(browser, track.url)
            page.until("#devices", "Living room")
            assert page["#map img"].is_displayed()
            shoot(browser, "track")
            receivers.stands(np.array([2.0, 2.0]))
            until(lambda: state()["room"] == HOSTILE)
            page.until("#devices", HOSTILE)
            assert browser.get_log("browser") == []
        assert all(re.fullmatch(r"[\w/-]+", topic) for topic in client.heard)
        assert not any("7*7" in own for own in re.findall(r'"value_template": "[^"]*"', json.dumps(client.heard)))


def test_a_kill_loses_no_finished_take_and_a_walk_is_timed_on_its_first_file(receivers, tmp_path):
    arguments = "survey", tmp_path / "flat", *receivers.sources, "--listen", "127.0.0.1", "--port", free_port()
    with Command(*arguments, lacking=DEVICE_LACKS) as survey:
        url = survey.url
        until(lambda: not any(own["trouble"] for own in get(url, "live")["sources"]))
        record(url, at=[1, 1])
        receivers.unplug()
        record(url, at=[2, 1], test=True)
        assert "nothing came from usb" in get(url, "live")["notice"]
        receivers.plug()
        until(lambda: not get(url, "live")["sources"][0]["trouble"])
        post(url, "record", at=[1, 1], walk=True)
        time.sleep(1.5)
        post(url, "waypoint", at=[1.5, 1], time=get(url, "live")["take"]["started_at"] + 1)  # It is late.
        post(url, "finish")
        assert "either places on the map or room names" in post(url, "record", room="den", seconds=1)
        assert "Another `driftloc survey`" in Command(*arguments[:2], "-").__enter__().said
        post(url, "record", at=[3, 1], seconds=60)
        until(lambda: get(url, "live")["take"]["packets"])
    assert "▄" in survey.said

    with Command(*arguments):
        assert [own["places"] for own in get(url, "site")["takes"]] == [[[1, 1]], [[2, 1]], [[1, 1], [1.5, 1]]]
        record(url, at=[3, 1])
    table = read_survey(tmp_path / "flat" / "survey.csv")
    assert table.groupby("first_row").size().tolist() == [4, 3, 4, 4]
    captures = list(map(read_capture, table["capture"]))
    assert all(list(own.transmitters) == [TAG] and not own.truncated and len(own) > 30 for own in captures)
    first = table["waypoints"].first_valid_index()
    start_s = captures[first].fields["time_ns"][0] / 1e9
    assert Waypoints.from_cell(table["waypoints"][first]).time_s - start_s == pytest.approx([0, 1], abs=0.3)


def test_every_request_needs_the_secret_and_no_other_site_can_post(tmp_path):
    with Command("survey", tmp_path, "udp://127.0.0.1:0", "--listen", "127.0.0.1", "--port", 0) as survey:
        root = survey.url.rsplit("/", 2)[0] + "/"
        for name in ("", "live", "site", "survey.js", "plan", "x" * 22 + "/live", survey.url[len(root) : -2] + "/live"):
            with pytest.raises(HTTPError, match="403"):
                urlopen(root + name)
        assert post(root, "undo") == post(survey.url, "undo", headers=()) == 403
        assert post(survey.url, "undo") == "There is nothing to undo."
        assert "not understood" in post(survey.url, "record", at=["nan", 0], seconds=1)
        record(survey.url, room="den")
        assert get(survey.url, "live?from=phone")["notice"] == "Not saved: no packets came."
    assert not (tmp_path / "survey.csv").exists()


def test_a_table_that_the_user_has_edited_is_resumed_whole(receivers, tmp_path):
    (tmp_path / "old.pcap").write_bytes(b"kept")
    (tmp_path / "survey.csv").write_text("My flat\nFile;X;Y;Role;Note\nold.pcap;1,5;2;ref;by the door\n")
    with Command("survey", tmp_path, receivers.sources[3].partition("=")[2], "--port", 0) as survey:
        record(survey.url, at=[3, 1], floor="")
    table = pd.read_csv(tmp_path / "survey.csv", dtype=str)
    assert table[["file", "x", "note"]].to_numpy().tolist()[0] == ["old.pcap", "1,5", "by the door"]
    assert len(table) == 2
    assert "My flat" in next(tmp_path.glob("survey-before-*.csv")).read_text()


def test_a_walk_on_the_blank_grid(receivers, tmp_path):
    with chromium(390, 800) as browser, Command("survey", tmp_path, *receivers.sources, "--port", 0) as survey:
        page = Page(browser, survey.url)
        page.until("#next", "Use the grid")
        for button in ("#next", "#steps [value=record]", "#kinds [value=walk]"):
            page[button].click()
        page.tap((1, 1))
        page["#record"].click()
        page.until("#record", "Finish")
        for corner in [(3, 1), (9, 9), None, (3, 3)]:
            time.sleep(0.6)
            page.tap(corner) if corner else page["#undo"].click()
        shoot(browser, "survey-walk")
        page["#record"].click()
        page.until("#count", "1 walk")
        assert browser.get_log("browser") == []
    walk = Waypoints.from_cell(read_survey(tmp_path / "survey.csv")["waypoints"][0])
    np.testing.assert_allclose(walk.positions, [(1, 1), (3, 1), (3, 3)], atol=0.1)


def test_rooms_that_are_only_named_give_a_model_and_a_page_of_tiles(receivers, tmp_path):
    rooms = {"den": (2, 2), "loft": (8, 6)}
    with chromium(390, 800) as browser:
        with Command("survey", tmp_path, *receivers.sources, "--port", 0) as survey:
            page = Page(browser, survey.url)
            page.until("#sources", "pi: ")
            for button in ("#steps [value=record]", "#kinds [value=room]"):
                page[button].click()
            for (name, middle), count in product(rooms.items(), (1, 2, 3)):
                receivers.stands(np.add(middle, 0.7 * (count - 2)))
                for field, text in (("#seconds", "2"), ("#here", name)):
                    page[field].clear()
                    page[field].send_keys(text)
                page["#record"].click()
                page.until("#count", f"{name}: {count}")
            page["#steps [value=fit]"].click()
            page["#fit"].click()
            page.until("#score", "Right room")
            shoot(browser, "survey-names")
            page["#report"].click()
            page.until(".lead", "The room is right")
            shoot(browser, "report-names")
        with Command("track", tmp_path / "model.driftloc", *receivers.sources, "--web", "--port", 0) as track:
            Page(browser, track.url).until("#tiles .here", "loft")
            shoot(browser, "track-names")
        assert (track.lines[-1]["room"], track.lines[-1]["x"]) == ("loft", None)


def test_a_laptop_alone_surveys_with_iw_and_tracks(tmp_path):
    (tmp_path / "iw").write_text(f"#!/bin/sh\ncat {tmp_path}/air\n")
    (tmp_path / "iw").chmod(0o755)
    env, aps = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}, np.array(list(product((-1, 5, 11), (-1, 9))))

    def stand(spot):
        levels = -35 - 35 * np.log10(1 + np.linalg.norm(aps - spot, axis=1))
        lines = (f"BSS 02:00:00:00:00:0{at}(on wlan0)\n\tsignal: {own:.2f} dBm\n" for at, own in enumerate(levels))
        write_text(tmp_path / "air", "".join(lines))

    stand((0, 0))
    with Command("survey", tmp_path / "flat", "scan:wlan0", "--port", 0, env=env) as survey:
        for spot in product((1, 5, 9), (1, 7)):
            stand(spot)
            post(survey.url, "record", at=spot, walk=spot == (5, 7), seconds=60)
            until(lambda: get(survey.url, "live")["take"]["packets"] >= 2 * len(aps))
            post(survey.url, "waypoint", at=[5, 6.5], time=get(survey.url, "live")["now"])
            post(survey.url, "finish")
        assert [len(own["places"]) for own in get(survey.url, "site")["takes"]] == [1, 1, 1, 2, 1, 1]
        post(survey.url, "fit")
        until(lambda: not get(survey.url, "live")["fit"].get("running"))
    stand((9, 1))
    with Command("track", tmp_path / "flat" / "model.driftloc", "scan:wlan0", env=env) as track:
        line = until(lambda: track.lines)[0]
    assert np.hypot(line["x"] - 9, line["y"] - 1) < 3, "the centroid is 5 m off"


def test_each_take_from_a_pipe_is_a_whole_capture(tmp_path):
    day, rng = Flat(tmp_path, np.random.default_rng(0), 40).site.day, np.random.default_rng(0)
    sent = [day.listen(np.array([x, 1.0]), 30, rng).pcap(10 * x) for x in (1, 2)]
    with Command("survey", tmp_path / "flat", "-", "--port", 0) as survey:
        for x, content in enumerate([sent[0], sent[1][24:]]):
            post(survey.url, "record", at=[x, 1], seconds=60)
            survey.process.stdin.write(content)
            survey.process.stdin.flush()
            until(lambda: get(survey.url, "live")["take"]["packets"] == 120)
            post(survey.url, "finish")
    assert [file.read_bytes() for file in sorted((tmp_path / "flat").glob("captures/*"))] == sent
