"""Captures that are not made as the survey's were: briefer, moving, with other headers or other kinds of frame."""

import json
from dataclasses import replace

import numpy as np
import pytest
from offices import OFFICE, changed, coverage, located, table_of
from typer.testing import CliRunner

import driftloc
from driftloc.captures.reader import decode_capture
from driftloc.cli.main import app
from driftloc.model.state import State
from driftloc.physics.frame_kinds import kind_levels, kind_offsets
from driftloc.surveys.simulator.channel import SUBCARRIERS
from driftloc.surveys.simulator.day import ACK_DB, route_through
from driftloc.surveys.simulator.pcap import pcap_bytes
from driftloc.surveys.simulator.radio import receive
from driftloc.surveys.simulator.site import TINY, first_day, simulate


def tracked(locator, data, folder):
    locator.save(folder / "model")
    (folder / "walk.pcap").write_bytes(data)
    said = CliRunner().invoke(app, ["track", str(folder / "model"), str(folder / "walk.pcap")], catch_exceptions=False)
    return [json.loads(line) for line in said.stdout.splitlines()]


@pytest.mark.parametrize("motion", ["walk", "sway"])
def test_a_moving_receiver_has_a_position(office, tmp_path, motion):
    rng = np.random.default_rng(OFFICE.seed)
    day, route = first_day(OFFICE, rng), route_through(np.array([[2, 2], [14, 2], [14, 6.0]]), 0.8)[:200]
    route = route if motion == "walk" else np.add([7, 5], rng.normal(0, 0.01, (80, 2)))
    lines = tracked(office[2], day.walk(route, rng).pcap(), tmp_path)
    assert [line["known"] for line in lines] == [True] * (len(route) // 40)
    found, truth = np.array([(line["fix_x"], line["fix_y"]) for line in lines]), route.reshape(-1, 40, 2).mean(axis=1)
    assert np.linalg.norm(found - truth, axis=1).mean() < 3


def test_white_noise_has_none(office, tmp_path):
    links, codes = list(office[2].model.links), np.random.default_rng(0).normal(0, 400, (600, 128)).view(complex)
    lines = tracked(office[2], pcap_bytes(codes, links * 200, -55.0, np.arange(600) / 30), tmp_path)
    assert [line["reason"] for line in lines] == ["unfamiliar_place"] * 5


@pytest.mark.parametrize("frames", [10, 4])
def test_links_too_brief_for_the_noise_floor_still_count(office, frames):
    _, test, locator = office
    brief = located(locator, test, lambda streams: [streams[0], *(own[:frames] for own in streams[1:])])
    assert brief["familiar"].mean() >= 0.9
    assert brief["error"].mean() < 0.8 * located(locator, test, lambda streams: streams[:1])["error"].mean()


def test_a_brief_capture_obeys_the_chosen_sources(office, tmp_path):
    reference, test, _ = office
    locator = driftloc.fit(table_of(reference, tmp_path), train={"sources": ["rssi"]})
    own = decode_capture(test[0].pcap()).streams()
    other = [replace(ours, csi=theirs.csi) for ours, theirs in zip(own, own[1:] + own[:1], strict=True)]
    first, second = (
        locator.model.fix(locator.model.observe(each[:12] for each in streams)) for streams in (own, other)
    )
    assert (first.x, first.y) == pytest.approx((second.x, second.y), abs=0.2)
    assert list(first.fusion.weights) == ["rssi", "neighbours"]


def test_another_nexmon_header_uses_the_shared_subcarriers(office, tmp_path):
    reference, test, locator = office

    def older(capture):
        """The header without RSSI, which leaves one more bin whole."""
        (codes, _), address = next(iter(capture.heard.values())), next(iter(capture.heard))
        return pcap_bytes(codes, address)

    newer = located(locator, test[:8], lambda streams: [replace(streams[0], rssi=streams[0].rssi * np.nan)])
    fixes = [locator.locate(decode_capture(older(capture))) for capture in test[:8]]
    np.testing.assert_allclose([(fix.x, fix.y) for fix in fixes], newer[["x", "y"]], atol=1e-6)

    table = table_of(reference, tmp_path)
    for capture, file in zip(reference, table["file"], strict=True):
        (tmp_path / file).write_bytes(older(capture))
    found = located(driftloc.fit(table), test)
    assert found["familiar"].mean() >= 0.85
    assert coverage(found) >= 0.8


@pytest.mark.parametrize("level", [20, 400])
def test_noise_in_the_bins_that_legacy_frames_leave_empty_is_left_out(office, level):
    _, test, locator = office
    rng, edge = np.random.default_rng(0), np.isin(np.abs(SUBCARRIERS), [27, 28])

    def legacy(codes, rssi):
        return np.where(edge, rng.normal(0, level, (len(codes), 128)).view(complex), codes), rssi

    found = located(locator, [changed(capture, legacy) for capture in test])
    assert found["familiar"].mean() >= 0.9
    assert found["error"].mean() < 1.1 * located(locator, test)["error"].mean()


def test_block_acks_during_the_survey_do_not_bias_beacons_later(tmp_path):
    captures = list(simulate(replace(TINY, acks=0.7, days=(1,))))
    locator = driftloc.fit(table_of(captures[:12], tmp_path))
    streams = decode_capture(captures[0].pcap()).streams()
    beacons, everything = (locator.model.observe(each) for each in ([own[own.kind == 0] for own in streams], streams))
    assert np.diff(kind_levels(streams[0])[:2]) == pytest.approx(ACK_DB, abs=1)
    for link, bursts in beacons.items():
        assert bursts.blocks["rssi"] == pytest.approx(everything[link].blocks["rssi"], abs=0.7)


def test_the_rssi_of_control_frames_is_not_guessed_at():
    only_data, only_acks = (np.where(np.arange(4) == kind, -50, np.nan) for kind in (2, 1))
    np.testing.assert_array_equal(kind_offsets([only_data]), [0, np.nan, 0, 0])
    np.testing.assert_array_equal(kind_offsets([only_acks]), [np.nan, 0, np.nan, 0])


def test_real_block_acks_are_stronger_than_beacons(shared):
    streams = driftloc.read_capture(shared / "captures/other-radios/nexmon_beacons_and_block_acks.pcap").streams()
    assert np.diff(kind_offsets([kind_levels(streams[0])])[:2]) == pytest.approx(5, abs=1.5)


def test_a_phone_that_went_along_gets_no_say(office, tmp_path):
    reference, _, locator = office
    rng = np.random.default_rng(0)

    def with_phone(capture):
        phone = receive(np.full((100, 64), 10 ** (rng.normal(-40, 3) / 20), complex), 0.0, rng)
        return replace(capture, heard=capture.heard | {"02:99:00:00:00:00": phone})

    with pytest.warns(UserWarning, match="went along with the receiver: 1"):
        carried = driftloc.fit(table_of(map(with_phone, reference), tmp_path))
    assert carried.model.links.keys() == locator.model.links.keys()


def test_empty_csi_is_named(office):
    with pytest.raises(driftloc.DriftlocError, match=r"no usable CSI .*60 x every value is zero"):
        office[2].locate(decode_capture(pcap_bytes(np.zeros((60, 64)), rssi=-50)))


def test_locate_repeats_the_alarm(office, tmp_path):
    _, test, locator = office
    driftloc.Locator(locator.model, State(drift=1.0)).save(tmp_path / "model", tmp_path / "state")
    arguments = ["locate", tmp_path / "model", table_of(test[:1], tmp_path)["file"][0], "--json"]
    quiet, said = (
        CliRunner().invoke(app, map(str, arguments + more)) for more in ([], ["--state", tmp_path / "state"])
    )
    assert (json.loads(quiet.stdout)["alarm"], quiet.stderr) == (False, "")
    assert json.loads(said.stdout)["alarm"]
    assert "`driftloc status` says" in said.stderr
