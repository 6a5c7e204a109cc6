import os
import socket
import termios
from threading import Event

import pytest
from capture_files import channel, esp32, feitcsi, picoscenes
from radios import until

from driftloc import DriftlocError
from driftloc.live import radios
from driftloc.live.addresses import open_source
from driftloc.live.udp import OTHER_SENDER

LINE = esp32(channel(64, scale=30))
IW = "BSS 02:00:00:00:00:0{}(on wlan0)\\n\\tsignal: -5{}.00 dBm\\n\\tlast seen: 300 ms ago\\n"


class Listening:
    def __init__(self, name):
        self.source, self.stop, self.groups = open_source(name), Event(), []
        self._batches = self.source.batches(self.stop)

    def until(self, test, act=lambda: None):
        def polled():
            act()
            self.groups += next(self._batches)
            return test()

        until(polled)

    @property
    def packets(self):
        return sum(map(len, self.groups))


def test_a_serial_port_is_waited_for_set_up_and_found_again_at_the_baud_that_reads(tmp_path, monkeypatch):
    monkeypatch.setattr(radios, "GARBLED_S", 0.1)
    link = tmp_path / "ttyUSB0"
    heard = Listening(f"serial:{link}")
    for plugged in (1, 2):
        heard.until(lambda: "not plugged in" in heard.source.trouble)
        master, port = os.openpty()
        link.symlink_to(os.ttyname(port))

        def board(master=master, port=port):
            os.write(master, LINE if termios.tcgetattr(port)[4] == termios.B115200 else b"\xf8\x80" * 100)

        heard.until(lambda: "not plugged in" not in heard.source.trouble)
        assert not termios.tcgetattr(port)[3] & (termios.ECHO | termios.ICANON)
        heard.until(lambda wanted=heard.packets + 3: heard.packets >= wanted and not heard.source.trouble, board)
        link.unlink()
        os.close(master)
        os.close(port)
        assert heard.packets >= 3 * plugged
    heard.stop.set()


def test_esp32_lines_over_udp_may_be_split_and_a_second_board_is_kept_out():
    heard = Listening("udp://127.0.0.1:0")
    address = "127.0.0.1", int(heard.source.description.rpartition(":")[2])
    with socket.socket(type=socket.SOCK_DGRAM) as board, socket.socket(type=socket.SOCK_DGRAM) as other:
        other.bind(("127.0.0.2", 0))
        for sender, datagram in (
            (board, b"junk"),
            (board, LINE.strip()),
            (other, LINE),
            (board, LINE + LINE[:99]),
            (board, LINE[99:]),
        ):
            sender.sendto(datagram, address)
    heard.until(lambda: heard.packets == 3)
    heard.stop.set()
    assert (heard.source.dropped[OTHER_SENDER], heard.source.dropped.total()) == (1, 2)


def test_iw_is_run_again_and_again_and_its_refusal_is_explained(tmp_path, monkeypatch):
    refusal = f"[ -e {tmp_path}/allowed ] || {{ echo 'command failed: Operation not permitted (-1)' >&2; exit 255; }}"
    (tmp_path / "iw").write_text(
        f"#!/bin/sh\n{refusal}\n[ $2 = wlan0 ] && printf '{IW.format(1, 1)}{IW.format(2, 2)}'\n"
    )
    (tmp_path / "iw").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(radios, "SCAN_PAUSE_S", 0.05)
    heard = Listening("scan:wlan0")
    heard.until(lambda: "setcap" in heard.source.trouble)
    (tmp_path / "allowed").touch()
    heard.until(lambda: heard.packets >= 4 and not heard.source.trouble)
    heard.stop.set()
    times, rssi = (
        [own for group in heard.groups for own in group.fields[name].tolist()][:4] for name in ("time_ns", "rssi")
    )
    assert times[0] == times[1] < times[2] == times[3]
    assert rssi == [-51, -52] * 2


@pytest.mark.parametrize(
    "name", ["scan:", "scan:-h", "scan:wlan0;ls", "serial:", "serial:/dev/x?baud=fast", "udp:5500x"]
)
def test_a_mistyped_source_is_explained(name):
    with pytest.raises(DriftlocError, match="Write it as"):
        open_source(name)


CHAINS = channel(112).reshape(2, 1, 56)


@pytest.mark.parametrize("record", [feitcsi(CHAINS), bytes(16) + picoscenes(CHAINS)], ids=["feitcsi", "picoscenes"])
def test_a_cards_records_over_udp_are_kept_apart_from_junk(record):
    heard = Listening("udp://127.0.0.1:0")
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for datagram in (b"junk", record, record[:-9], record):
            sender.sendto(datagram, ("127.0.0.1", int(heard.source.description.rpartition(":")[2])))
    heard.until(lambda: heard.packets == 2)
    heard.stop.set()
    assert all((group.csi == CHAINS).all() for group in heard.groups)


def test_feitcsi_is_asked_to_measure_and_told_to_stop():
    with socket.socket(type=socket.SOCK_DGRAM) as tool:
        tool.bind(("127.0.0.1", 0))
        tool.settimeout(20)
        heard = Listening(f"feitcsi://127.0.0.1:{tool.getsockname()[1]}?frequency=5180&format=VHT")
        heard.until(lambda: "has sent nothing" in heard.source.trouble)
        command, asker = tool.recvfrom(200)
        assert command == b"feitcsi --mode measure --frequency 5180 --format VHT"
        tool.sendto(feitcsi(CHAINS), asker)
        heard.until(lambda: heard.packets == 1 and not heard.source.trouble)
        heard.stop.set()
        assert tool.recv(200) == b"stop"
