import os
import socket
import termios
import time
from dataclasses import replace
from itertools import cycle, islice
from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest
from capture_files import MAC, channel, esp32, intel, nexmon, pcap
from hypothesis import given
from hypothesis import strategies as st

from driftloc import Locator
from driftloc.captures.reader import Decoder, decode_capture
from driftloc.live import udp
from driftloc.live.addresses import open_source
from driftloc.live.arrivals import Arrivals
from driftloc.live.feeds import Feed, Feeds
from driftloc.live.sources import FileSource, Source
from driftloc.live.tracker import Tracker
from driftloc.live.udp import UdpSource
from driftloc.live.updates import LiveTrack, TrackOptions
from driftloc.live.watch import DriftWatch
from driftloc.live.windowing import Windower
from driftloc.model.params import TrackerParams
from driftloc.model.state import State
from driftloc.surveys.simulator.site import TINY, simulate

CSI = [channel(64, seed, scale=30) for seed in range(130)]
STRANGER = "02:aa:aa:aa:aa:aa"
RECORDINGS = {
    "two cores": pcap([nexmon(csi, sequence=0, core=n % 2) for n, csi in enumerate(CSI)], step_us=50_000),
    "copied stream": pcap(
        [nexmon(csi, sequence=n, stream=stream) for n, csi in enumerate(CSI[:65]) for stream in (0, 1)], step_us=50_000
    ),
    "intel": b"".join(intel(csi[:60].reshape(2, 1, 30)) for csi in CSI[:65]),
    "intel, at times on other antennas": b"".join(
        intel(csi[:60].reshape(2, 1, 30), (0, 2) if n % 6 == 5 else (0, 1)) for n, csi in enumerate(CSI[:77])
    ),
    "esp32": b"".join(esp32(np.tile(csi, 1 + n % 3)) for n, csi in enumerate(CSI[:65])),
}


def windows_of(data, layouts, size=1 << 20):
    decoder, windower = Decoder(), Windower(layouts, 40)
    arrivals = Arrivals(any(layout.chains > 1 for layout in layouts.values()))
    frames = [own for at in range(0, len(data), size) for own in arrivals.feed(decoder.feed(data[at : at + size]))]
    return [*windower.add([*frames, *arrivals.finish()]), *windower.finish()]


@pytest.mark.parametrize("name", RECORDINGS)
@given(size=st.sampled_from([155, 300, 333, 700, 1500, 5000, 1 << 20]))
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
        ([nexmon(CSI[0], mac=STRANGER), nexmon(CSI[0])] * 50, [None, None]),
        ([nexmon(CSI[0]), nexmon(CSI[0], mac=STRANGER)] * 30, [None]),
        ([nexmon(0 * CSI[0])] * 120, ["empty_csi"] * 3),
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
    assert [sum(map(len, window.streams)) for window in windows] == [40, 30, 31, 0, 0, 0]
    assert [window.reason for window in windows[3:]] == ["no_packets", "too_few_packets", "too_few_packets"]


def test_a_window_holds_the_slow_links_too():
    macs = [MAC, MAC, "02:00:00:00:00:0b", MAC, "02:00:00:00:00:0c"]
    data = pcap([nexmon(CSI[0], mac=mac) for mac in macs] * 120, step_us=20_000)
    windows = windows_of(data, dict.fromkeys(macs, LAYOUTS[MAC]))
    assert [sorted(map(len, window.streams)) for window in windows] == [[40, 40, 120]] * 3


def test_a_trickle_gives_a_reason_every_few_seconds_and_a_slow_link_a_position_too():
    trickle = windows_of(pcap([nexmon(CSI[0])] * 41, step_us=3 * 10**6), LAYOUTS)
    assert [window.reason for window in trickle] == ["too_few_packets"] * 20
    slow = windows_of(pcap([nexmon(CSI[0])] * 41, step_us=10**6), LAYOUTS)
    assert [window.reason for window in slow] == [*["too_few_packets"] * 3, None] * 2


@pytest.fixture(scope="module")
def survey_point():
    mac, (codes, rssi) = next(iter(next(simulate(TINY)).heard.items()))
    return [nexmon(row, "rssi18", mac, rssi=int(dbm)) for row, dbm in zip(codes, rssi, strict=True)]


def updates(model, source, stop=None, rate=None):
    track = LiveTrack(model, Feeds([Feed(source)]), DriftWatch(model, State()), TrackOptions(TrackerParams(), 40, rate))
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


@pytest.mark.parametrize(
    ("step_us", "rate", "elapsed_s"),
    [(1000, None, 0.04), (110_000, None, 4.4), (1000, 10.0, 4.0), (110_000, 10.0, 4.0)],
)
def test_time_is_the_streams_unless_a_rate_is_given(
    model, survey_point, tmp_path, monkeypatch, step_us, rate, elapsed_s
):
    seen = []
    monkeypatch.setattr(Tracker, "update", lambda _, posterior, elapsed, moving: seen.append(elapsed) or posterior)
    (tmp_path / "slow.pcap").write_bytes(pcap(survey_point[:80], step_us=step_us))
    list(updates(model, FileSource(str(tmp_path / "slow.pcap")), rate=rate))
    assert seen == pytest.approx([elapsed_s] * 2, rel=0.03)


class Scripted(Source):
    """Gives each batch in turn, at its time in seconds on a clock of its own."""

    chunks = None

    def __init__(self, script):
        super().__init__("script")
        self.script, self.now = script, 0.0

    def batches(self, stop):
        for self.now, groups in self.script:  # noqa: B020
            yield groups


def test_frames_from_before_a_silence_give_no_position_after_it(model, survey_point, monkeypatch):
    (packets,) = decode_capture(pcap(survey_point[:85])).groups
    later = replace(packets[70:], fields=packets[70:].fields | {"time_ns": packets.fields["time_ns"][70:] + 30 * 10**9})
    source = Scripted([(0, [packets[:70]]), *((second, []) for second in range(1, 30)), (30, [later])])
    monkeypatch.setattr("driftloc.live.updates.time", SimpleNamespace(monotonic=lambda: source.now))
    assert [update.line["reason"] for update in updates(model, source)] == [
        None,
        *["no_packets"] * 4,
        "too_few_packets",
    ]


def test_links_that_disagree_raise_the_drift_score_without_adapting(office):
    _, test, locator = office
    model, scores = locator.model, []
    takes = [decode_capture(capture.pcap()).streams() for capture in test]
    # Each link where it is loudest, as when the access points have been moved together.
    by_link = [sorted(streams, key=lambda own: -own.rssi.mean())[:4] for streams in zip(*takes, strict=True)]
    for traffic in (takes, zip(*by_link, strict=True)):
        watch = DriftWatch(model, before := State())
        for streams in islice(cycle(traffic), 16):
            watch.add(model.observe(streams))
        scores.append(watch.state.drift)
        assert watch.learnt is before
    assert 0 == scores[0] < scores[1]


def test_a_serial_port_that_returns_at_once_is_read_on():
    master, port = os.openpty()
    settings = termios.tcgetattr(port)
    settings[3] &= ~termios.ICANON
    settings[6][termios.VMIN] = settings[6][termios.VTIME] = 0
    termios.tcsetattr(port, termios.TCSANOW, settings)
    batches = open_source(os.ttyname(port)).batches(Event())
    assert list(islice(batches, 4)) == [[]] * 4
    os.write(master, b"".join(esp32(csi) for csi in CSI[:3]))
    assert next(filter(None, batches))
    for end in (master, port):
        os.close(end)


def test_silence_is_reported(tiny_site, monkeypatch):
    monkeypatch.setattr("driftloc.live.windowing.Windower.gap_s", 0.0)
    stop = Event()
    update = next(updates(Locator.load(tiny_site.model).model, UdpSource("127.0.0.1", 0), stop))
    stop.set()
    assert update.line["reason"] == "no_packets"


def test_datagrams_that_find_no_room_are_counted(monkeypatch):
    monkeypatch.setattr(udp, "WAITING_DATAGRAMS", 5)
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
