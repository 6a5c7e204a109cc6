"""Radios that driftloc sets up itself: an ESP32 on a serial port, and a Wi-Fi interface that scans."""

import errno
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from itertools import cycle
from threading import Event

from driftloc.captures.esp32 import Esp32Scanner
from driftloc.captures.esp32_lines import MARKER
from driftloc.captures.reader import Decoder
from driftloc.captures.scans import TABLE_HEADER, IwScanner, table_rows
from driftloc.errors import DriftlocError
from driftloc.live.inbox import POLL_S
from driftloc.live.sources import ThreadedSource

BAUDS = (921_600, 115_200, 2_000_000, 1_500_000, 460_800)
GARBLED_S, GARBLED_BYTES = 3.0, 512  # With no CSI line, after which the next baud is tried.
RETRY_S = 0.5
SCAN_TIMEOUT_S, SCAN_PAUSE_S = 30, 1.0


class SerialSource(ThreadedSource):
    """It waits for a port that is not there, or has gone. Without a `baud`, it tries each usual one until one reads."""

    def __init__(self, device: str, baud: int | None) -> None:
        super().__init__(f"serial:{device}", Decoder(Esp32Scanner()))
        self._device, self._bauds = device, cycle([baud] if baud else BAUDS)
        self._baud = next(self._bauds)

    def read(self, stop: Event) -> Iterator[bytes]:
        while not stop.is_set():
            try:
                yield from self._until_unplugged(stop)
            except (OSError, ValueError) as error:
                number = getattr(error, "errno", None)
                self.trouble = "is not plugged in. Waiting for it."
                if number == errno.EACCES:
                    self.trouble = "may not be read by this user. Add the user to the group dialout."
                elif number in (errno.EBUSY, errno.EAGAIN):
                    self.trouble = "is in use. Close the other program."
                yield b"\n"  # Ends the line that was cut.
                stop.wait(RETRY_S)

    def _until_unplugged(self, stop: Event) -> Iterator[bytes]:
        import serial

        port = serial.Serial(baudrate=self._baud, timeout=POLL_S, exclusive=True)
        port.port, port.dtr, port.rts = self._device, False, False  # Most boards wire those two to their reset.
        with port:
            self.trouble, since, garbled, reads = "", time.monotonic(), b"", False
            while not stop.is_set():
                yield (chunk := port.read(max(1, port.in_waiting)))
                garbled = b"" if reads else garbled[-GARBLED_BYTES:] + chunk
                if MARKER in garbled:
                    self.trouble, reads = "", True
                elif len(garbled) > GARBLED_BYTES and time.monotonic() - since > GARBLED_S:
                    self.trouble = "sends no CSI_DATA lines. Check its firmware, or give its speed as ?baud=N."
                    port.baudrate = self._baud = next(self._bauds)
                    since, garbled = time.monotonic(), b""


class ScanSource(ThreadedSource):
    """Runs `iw` again and again. A scan has the time at which it ended."""

    def __init__(self, interface: str) -> None:
        super().__init__(f"scan:{interface}")
        if not re.fullmatch(r"\w[\w.-]*", interface):
            raise DriftlocError(f"scan:{interface} names no interface. Write it as scan:wlan0; `iw dev` lists them.")
        self._program = shutil.which("iw") or shutil.which("iw", path="/usr/sbin:/sbin") or ""
        if not self._program:
            raise DriftlocError(f"scan:{interface} needs the program iw, on Linux. Install it.")
        self._interface = interface

    def read(self, stop: Event) -> Iterator[bytes]:
        yield TABLE_HEADER
        while not stop.is_set():
            yield self._scanned()
            stop.wait(SCAN_PAUSE_S)

    def _scanned(self) -> bytes:
        command = [self._program, "dev", self._interface, "scan", "flush"]
        try:
            done = subprocess.run(command, capture_output=True, timeout=SCAN_TIMEOUT_S, stdin=subprocess.DEVNULL)
        except subprocess.TimeoutExpired:
            self.trouble = "does not finish a scan. Bring the interface down and up."
            return b""
        said = done.stderr.decode(errors="replace").strip()
        if f"(-{errno.EPERM})" in said:
            self.trouble = f"may not scan. Run as root, or once: sudo setcap cap_net_admin+ep {self._program}"
        elif f"(-{errno.EBUSY})" not in said:  # The system's own scan will be over in a moment.
            self.trouble = f"cannot scan ({said}). Is the interface there, and up?" * bool(done.returncode)
        scanner, now_ns = IwScanner("utf-8"), time.time_ns()
        return b"".join(table_rows(group, now_ns) for group in scanner.feed(done.stdout) + scanner.finish())
