"""Simulated radios behind real sockets and pseudo-terminals, a real broker, and the command as a process."""

import getpass
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from threading import Event, Thread

import numpy as np
import pytest
from capture_files import esp32, nexmon
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from studies.walk_sites import TAG


def until(test, seconds=40):
    """What `test` gives once that is true."""
    deadline = time.monotonic() + seconds
    while not (found := test()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return found


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Command:
    """`said` and `lines` grow as it prints. Without the libraries named in `lacking`."""

    def __init__(self, *arguments, env=(), lacking=""):
        program = f"import sys; sys.modules.update(dict.fromkeys({lacking.split()}))"
        program += "; from driftloc.cli.main import main; main()"
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen(
            [sys.executable, "-c", program, *map(str, arguments)], env=os.environ | dict(env), **pipes
        )
        self._said, self.lines = [], []
        Thread(target=lambda: self._said.extend(map(bytes.decode, self.process.stderr)), daemon=True).start()
        Thread(target=lambda: self.lines.extend(map(json.loads, self.process.stdout)), daemon=True).start()

    said = property(lambda self: "".join(self._said))
    url = property(lambda self: re.search(r"http://\S+", self.said)[0])

    def __enter__(self):
        until(lambda: "Reading" in self.said or "error" in self.said or "Traceback" in self.said)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        assert "Traceback" not in self.said, self.said


class Receivers:
    """Four that hear a tag: an ESP32 on a serial port, two over UDP, and a Raspberry Pi's datagrams.

    They repeat what the tag last `stands` to have sent, until it is `silent`.
    """

    RATE = 50

    def __init__(self, day, folder):
        self.day, self.link, self.silent = day, folder / "ttyUSB0", False
        self.ports = [free_port(socket.SOCK_DGRAM) for _ in range(3)]
        names = ("usb", "den", "<b>attic #+", "pi")
        self.sources = [
            f"{names[0]}=serial:{self.link}",
            *(f"{name}=udp://127.0.0.1:{port}" for name, port in zip(names[1:], self.ports, strict=True)),
        ]
        self._rng, self._stop, self._master = np.random.default_rng(0), Event(), None
        self.plug()
        self.stands(np.ones(2))

    def stands(self, spot, floor=0):
        """It shifts about by a few centimetres, as in a hand."""
        self._heard = list(
            self.day.walk(spot + self._rng.normal(0, 0.03, (100, 2)), self._rng, floor, self.RATE).heard.values()
        )

    def plug(self):
        master, port = os.openpty()
        os.set_blocking(master, False)
        self.link.symlink_to(os.ttyname(port))
        self._master, self._port = master, port

    def unplug(self):
        master, self._master = self._master, None
        self.link.unlink()
        time.sleep(0.1)
        for end in (master, self._port):
            os.close(end)

    def __enter__(self):
        self._thread = Thread(target=self._send, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()

    def _send(self):
        start, frame = time.monotonic(), 0
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            while not self._stop.wait(max(0, start + (frame := frame + 1) / self.RATE - time.monotonic())):
                for index, (codes, rssi) in enumerate([] if self.silent else self._heard):
                    csi, dbm = codes[frame % 100], int(rssi[frame % 100])
                    if index == 3:
                        packet = nexmon(csi, "rssi18", TAG, frame % 4096 * 16, rssi=dbm)
                    else:
                        small = np.clip(np.round(csi.view(np.float32) / 16), -127, 127).view(np.complex64)
                        packet = esp32(
                            small, clock_us=index * 10**8 + frame * 10**6 // self.RATE, first_word=0, mac=TAG, rssi=dbm
                        )
                    with suppress(OSError, TypeError):
                        sender.sendto(packet, ("127.0.0.1", self.ports[index - 1])) if index else os.write(
                            self._master, packet
                        )


class Mosquitto:
    def __init__(self, folder, *settings):
        self.program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        if not self.program:
            pytest.skip("mosquitto is not installed")
        self.port, self.config = free_port(), folder / "mosquitto.conf"
        lines = [
            f"user {getpass.getuser()}",
            f"listener {self.port} 127.0.0.1",
            *(settings or ["allow_anonymous true"]),
        ]
        self.config.write_text("\n".join([*lines, ""]))
        self.url = f"mqtt://127.0.0.1:{self.port}"

    def __enter__(self):
        self.process = subprocess.Popen([self.program, "-c", self.config], stderr=subprocess.DEVNULL)

        def answers():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        until(answers)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    @contextmanager
    def listener(self, prepare=lambda client: None):
        """A client, whose `heard` has the latest message on each topic and `count` how many there have been."""
        client = Client(CallbackAPIVersion.VERSION2)
        client.heard, client.count = {}, {}

        def note(_, __, message):
            text = message.payload.decode()
            client.heard[message.topic] = json.loads(text) if text.startswith("{") else text
            client.count[message.topic] = client.count.get(message.topic, 0) + 1

        client.on_connect, client.on_message = lambda *_: client.subscribe("#"), note
        prepare(client)
        client.connect("127.0.0.1", self.port)
        client.loop_start()
        yield client
        client.disconnect()
