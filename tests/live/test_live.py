import socket
import time
from dataclasses import replace
from threading import Event

import numpy as np
import pytest
from capture_files import MAC, channel, esp32, intel, nexmon, pcap
from hypothesis import given
from hypothesis import strategies as st

from driftloc import Locator
from driftloc.captures.reader import Decoder, decode_capture
from driftloc.live import sources
from driftloc.live.sources import FileSource, UdpSource
from driftloc.live.tracker import Tracker
from driftloc.live.updates import LiveTrack
from driftloc.live.watch import DriftWatch
from driftloc.live.windowing import Windower
from driftloc.model.params import TrackerParams
from driftloc.model.state import State
from driftloc.surveys.simulator.site import TINY, simulate

CSI = [channel(64, seed, scale=30) for seed in range(130)]
STRANGER = "02:aa:aa:aa:aa:aa"
RECORDINGS = {
    "two cores": pcap([nexmon(csi, sequence=0, core=n % 2) for n, csi in enumerate(CSI)]),
    "copied stream": pcap(
        [nexmon(csi, sequence=n, stream=stream) for n, csi in enumerate(CSI[:65]) for stream in (0, 1)]
    ),
    "intel": b"".join(intel(csi[:60].reshape(2, 1, 30)) for csi in CSI[:65]),
    "esp32": b"".join(esp32(np.tile(csi, 1 + n % 3)) for n, csi in enumerate(CSI[:65])),
}


def windows_of(data, layouts, size=1 << 20):
    decoder, windower = Decoder(), Windower(layouts, 40)
    batches = (decoder.feed(data[at : at + size]) for at in range(0, len(data), size))
    return [window for groups in batches for window in windower.feed(groups)] + list(windower.finish())


@pytest.mark.parametrize("name", RECORDINGS)
@given(size=st.sampled_from([300, 333, 700, 1500, 5000, 1 << 20]))
def test_windows_hold_the_captures_frames_however_they_arrive(name, size):
    (stream,) = decode_capture(RECORDINGS[name]).streams()
    windows = windows_of(RECORDINGS[name], {stream.transmitter: stream.layout}, size)
    assert [len(window.streams[0]) for window in windows] == [40, 25]
    np.testing.assert_array_equal(np.concatenate([window.streams[0].csi for window in windows]), stream.csi)


LAYOUTS = {MAC: decode_capture(pcap([nexmon(CSI[0])])).streams()[0].layout}


@pytest.mark.parametrize(
    ("datagrams", "reasons"),
    [
        ([nexmon(CSI[0])] * 19, ["too_few_packets"]),
        ([nexmon(CSI[0], mac=STRANGER)] * 120, ["unknown_ap"] * 3),
        ([nexmon(channel(256))] * 9, ["other_layout"]),
        ([nexmon(CSI[0], mac=STRANGER), nexmon(CSI[0])] * 80, [None, None]),
        ([nexmon(CSI[0]), nexmon(CSI[0], mac=STRANGER)] * 45, [None]),
    ],
)
def test_a_window_without_enough_says_why(datagrams, reasons):
    assert [window.reason for window in windows_of(pcap(datagrams), LAYOUTS)] == reasons


def test_no_window_spans_a_gap_or_a_clock_step():
    # Each file's clock starts again from 0.
    data = (
        pcap([nexmon(CSI[0])] * 70) + pcap([nexmon(CSI[1])] * 30)[24:] + pcap([nexmon(CSI[2])] * 3, step_us=10**7)[24:]
    )
    windows = windows_of(data, LAYOUTS)
    assert [sum(map(len, window.streams)) for window in windows] == [40, 30, 31, 0, 0]


@pytest.fixture(scope="module")
def survey_point():
    mac, (codes, rssi) = next(iter(next(simulate(TINY)).heard.items()))
    return [nexmon(row, "rssi18", mac, rssi=int(dbm)) for row, dbm in zip(codes, rssi, strict=True)]


def updates(model, source, stop=None):
    track = LiveTrack(model, source, DriftWatch(model, State()), 40, 10.0, TrackerParams())
    return track.updates(stop or Event())


def test_the_first_answer_is_that_of_locate_and_an_unfamiliar_place_gets_none(tiny_site, survey_point, tmp_path):
    path, locator = tmp_path / "one.pcap", Locator.load(tiny_site.model)
    path.write_bytes(pcap(survey_point[:40]))
    (update,) = updates(locator.model, FileSource(str(path)))
    fix = locator.locate(path)
    found = [update.line[name] for name in ("fix_x", "fix_y", "x", "y", "radius_90")]
    assert found == pytest.approx([fix.x, fix.y, fix.x, fix.y, fix.radius_90], abs=0.01)

    strict = replace(locator.model, misfit_limits={"map": -np.inf})
    (update,) = updates(strict, FileSource(str(path)))
    assert (update.line["known"], update.line["reason"], update.line["x"]) == (False, "unfamiliar_place", None)


@pytest.mark.parametrize(("step_us", "elapsed_s"), [(1000, 4.0), (110_000, 4.0), (1_000_000, 40.0)])
def test_the_clock_counts_only_when_it_shows_a_long_wait(
    tiny_site, survey_point, tmp_path, monkeypatch, step_us, elapsed_s
):
    seen = []
    monkeypatch.setattr(Tracker, "update", lambda _, posterior, elapsed: seen.append(elapsed) or posterior)
    (tmp_path / "slow.pcap").write_bytes(pcap(survey_point[:80], step_us=step_us))
    list(updates(Locator.load(tiny_site.model).model, FileSource(str(tmp_path / "slow.pcap"))))
    assert seen == [4.0, elapsed_s]


def test_another_building_raises_the_drift_score_without_adapting(tiny_site):
    model = Locator.load(tiny_site.model).model
    scores = []
    for seed in (TINY.seed, TINY.seed + 1):
        watch = DriftWatch(model, before := State())
        for capture in simulate(replace(TINY, seed=seed, days=(1,))):
            watch.add(model.observe(decode_capture(capture.pcap()).streams()))
        scores.append(watch.score)
        assert watch.state is before
    assert 0 == scores[0] < scores[1]


def test_silence_is_reported(tiny_site, monkeypatch):
    monkeypatch.setattr("driftloc.live.updates.GAP_S", 0.0)
    stop = Event()
    update = next(updates(Locator.load(tiny_site.model).model, UdpSource("127.0.0.1", 0), stop))
    stop.set()
    assert update.line["reason"] == "no_packets"


def test_datagrams_that_find_no_room_are_counted(monkeypatch):
    monkeypatch.setattr(sources, "WAITING_DATAGRAMS", 5)
    source, stop = UdpSource("127.0.0.1", 0), Event()
    batches = source.batches(stop)
    next(batches)
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for _ in range(12):
            sender.sendto(nexmon(CSI[0]), ("127.0.0.1", int(source.description.rpartition(":")[2])))
    for _ in range(1000):
        time.sleep(0.01 * (source.dropped.total() < 7))
    stop.set()
    assert (sum(len(group) for groups in batches for group in groups), source.dropped.total()) == (5, 7)
