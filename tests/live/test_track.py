"""The command, as a process with real pipes, signals and loopback sockets."""

import fcntl
import json
import signal
import socket
import subprocess
import sys
import termios
import time
from contextlib import contextmanager

import numpy as np
import pytest
from capture_files import channel, nexmon, pcap
from typer.testing import CliRunner

from driftloc import DriftlocError, Locator
from driftloc.cli.main import app
from driftloc.model.files import load_state, undo_state
from driftloc.surveys.simulator.site import TINY, simulate

PLAN = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 14 10"><path d="M1 1h12v8H1z"/></svg>'


@pytest.fixture(scope="module")
def walk():
    """Datagrams from three reference points in turn, 120 frames of each AP at each, with junk among them."""
    stops = [capture for capture in simulate(TINY) if capture.role == "reference"][:3]
    datagrams = [
        nexmon(codes[frame], "rssi18", mac, rssi=int(rssi[frame]))
        for stop in stops
        for frame in range(TINY.packets)
        for mac, (codes, rssi) in stop.heard.items()
    ]
    return [b"junk", *datagrams[:100], b"\x11\x11\x11\x11 cut", *datagrams[100:]], stops


def recording(datagrams):
    return pcap(datagrams, step_us=33_000)


@contextmanager
def tracking(*arguments):
    """The running command, and what it said before it began to read."""
    command = [sys.executable, "-c", "from driftloc.cli.main import main; main()", "track", *map(str, arguments)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            said = ""
            while "Reading" not in said:
                line = process.stderr.readline().decode()
                assert line, said
                said += line
            yield process, said
        finally:
            process.kill()


def answers(output):
    return [
        {name: value for name, value in json.loads(line).items() if name not in ("time", "dropped")} for line in output
    ]


@pytest.mark.slow
def test_a_file_a_pipe_and_udp_give_the_same_answers(tiny_site, walk, tmp_path):
    datagrams, stops = walk
    (tmp_path / "walk.pcap").write_bytes(recording(datagrams))
    with tracking(tiny_site.model, tmp_path / "walk.pcap", "--rate", 10) as (process, _):
        from_file = answers(process.stdout)
    known = [line for line in from_file if line["known"]]
    assert len(known) >= 8
    assert np.hypot(known[-1]["x"] - stops[-1].x, known[-1]["y"] - stops[-1].y) < TINY.spacing

    with tracking(tiny_site.model, "-", "--rate", 10) as (process, _):
        assert answers(process.communicate(recording(datagrams))[0].splitlines()) == from_file
        assert process.returncode == 0

    with (
        tracking(tiny_site.model, "udp://127.0.0.1:0", "--rate", 10) as (process, said),
        socket.socket(type=socket.SOCK_DGRAM) as sender,
    ):
        for datagram in datagrams:
            sender.sendto(datagram, ("127.0.0.1", int(said.rpartition(":")[2])))
            time.sleep(0.0005)
        lines = [process.stdout.readline() for _ in from_file[:-1]]
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        assert answers([*lines, *process.stdout]) == from_file
        assert process.wait() == 0
        totals = process.stderr.read().decode()
    assert f"{len(datagrams) - 2} CSI packets received" in totals
    assert "1  not a CSI packet" in totals


def test_a_closed_pipe_stops_it_quietly(tiny_site, walk):
    with tracking(tiny_site.model, "-") as (process, _):
        process.stdout.close()
        process.stdin.write(recording(walk[0][:150]))
        process.stdin.flush()
        assert process.wait(30) == 0
        assert b"Error" not in process.stderr.read()


def test_sigterm_stops_it_when_nobody_reads_its_output(tiny_site, walk, tmp_path):
    strangers = [nexmon(channel(64), mac="02:aa:aa:aa:aa:aa")] * 3000
    (tmp_path / "long.pcap").write_bytes(pcap(strangers, step_us=5 * 10**6))
    with tracking(tiny_site.model, tmp_path / "long.pcap") as (process, _):
        waiting = [-1, 0]
        while not waiting[-2] == waiting[-1] > 0:  # Until the pipe is full.
            time.sleep(0.2)
            waiting.append(int.from_bytes(fcntl.ioctl(process.stdout, termios.FIONREAD, bytes(4)), sys.byteorder))
        assert process.poll() is None
        process.terminate()
        assert process.wait(30) == 0


def run(*arguments):
    return CliRunner().invoke(app, ["track", *map(str, arguments)], catch_exceptions=False)


def test_adapt_creates_and_extends_the_state(tiny_site, walk, tmp_path):
    model, state = Locator.load(tiny_site.model).model, tmp_path / "live.state"
    sessions = []
    for part in (walk[0], walk[0][50:400]):
        (tmp_path / "walk.pcap").write_bytes(recording(part))
        run(tiny_site.model, tmp_path / "walk.pcap", "--adapt", "--state", state, "--window", 20)
        sessions.append(load_state(state, model).sessions)
    assert sessions == [2, 3], "one update in the background, and one at the end of each run"
    assert [undo_state(state, model).sessions for _ in range(2)] == [2, 0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.pcap"], "absent.pcap: No such file"),
        (["empty.pcap"], "empty.pcap: no CSI packets"),
        (["udp://127.0.0.1"], "udp://HOST:PORT"),
        (["udp://127.0.0.1:99999"], "Cannot listen"),
        (["empty.pcap", "--plan", "plan.svg"], "Add --web"),
        (["empty.pcap", "--web", "--plan", "plan.svg", "--plan-extent", "0,0,nan,1"], "LEFT,BOTTOM,RIGHT,TOP"),
        (["empty.pcap", "--web", "--plan", "empty.pcap"], "PNG, JPEG or SVG"),
    ],
)
def test_bad_input_gets_a_remedy(tiny_site, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.pcap").write_bytes(pcap([]))
    (tmp_path / "plan.svg").write_text(PLAN)
    with pytest.raises(DriftlocError, match=message):
        run(tiny_site.model, *arguments)
