"""A UDP port that takes the datagrams of Nexmon, FeitCSI or PicoScenes, or the lines of an ESP32."""

import socket
import sys
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from queue import Full
from threading import Event

from driftloc.captures import feitcsi, nexmon, picoscenes
from driftloc.captures.esp32_lines import MARKER
from driftloc.captures.pcap import DATAGRAMS_HEADER, datagram_record
from driftloc.errors import DriftlocError
from driftloc.live.inbox import POLL_S, Inbox
from driftloc.live.sources import Source

LONGEST_BYTES, USUAL_BYTES = 1 << 16, 8192  # Only a record of 160 MHz is kept beyond that, so junk takes little room.
WAITING_DATAGRAMS = 10_000
SO_RXQ_OVFL = 40  # Linux attaches to each datagram the number that its buffer has dropped so far.
FEITCSI_PORT = 8008
SENDER_NS = 10 * 10**9  # After so long a silence, a board may come back under another address.
OTHER_SENDER = "from a second board (give each receiver a port of its own)"


class UdpSource(Source):
    """The first datagram of any kind decides. Nexmon's have the time of their arrival."""

    def __init__(self, host: str, port: int) -> None:
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self._socket.bind((host, port))
        except (OSError, OverflowError, TypeError) as error:
            self._socket.close()
            raise DriftlocError(
                f"Cannot listen on {host}:{port} ({error}). Name an address of this machine and a free port."
            ) from None
        self._socket.settimeout(POLL_S)
        with suppress(OSError):
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
            if sys.platform == "linux":
                self._socket.setsockopt(socket.SOL_SOCKET, SO_RXQ_OVFL, 1)
        super().__init__("udp://{}:{}".format(*self._socket.getsockname()))
        self._inbox: Inbox[tuple[bytes, int, str]] = Inbox(WAITING_DATAGRAMS)
        self._skipped: Counter[str] = Counter()
        self._overflowed = self._lost_by_system = 0
        self._nexmon = self._records = False
        self._board: tuple[str, int] | None = None

    def chunks(self, stop: Event) -> Iterator[bytes]:
        for datagrams in self._inbox.filled_by(lambda: self._receive(stop), stop):
            yield b"".join(self._as_saved(*own) for own in datagrams)

    @property
    def dropped(self) -> Counter[str]:
        lost = Counter({"arrived faster than they could be used": self._overflowed + self._lost_by_system})
        return super().dropped + self._skipped.copy() + lost

    def _as_saved(self, payload: bytes, time_ns: int, sender: str) -> bytes:
        if self._nexmon:
            return datagram_record(payload, time_ns)
        if self._board is None and payload.startswith(nexmon.MAGIC.to_bytes(2)):
            self._nexmon = True
            return DATAGRAMS_HEADER + datagram_record(payload, time_ns)
        is_free = self._board is None or time_ns - self._board[1] > SENDER_NS
        record = _record_in(payload)
        is_csi = bool(record) or MARKER in payload
        if (is_free and is_csi) or (self._board and sender == self._board[0]):
            self._board, self._records = (sender, time_ns), self._records or bool(record)
            if not self._records:
                return payload + b"\n" * payload.endswith((b"]", b'"'))  # A relay may also split a line anywhere.
            if record:
                return record
        self._skipped[OTHER_SENDER if is_csi and not is_free else nexmon.OTHER_TRAFFIC] += 1
        return b""

    def _asking(self) -> AbstractContextManager[None]:
        """Around the time for which datagrams are wanted."""
        return nullcontext()

    def _receive(self, stop: Event) -> None:
        with self._socket, self._asking():
            while not stop.is_set():
                try:
                    payload, notes, _, sender = self._socket.recvmsg(LONGEST_BYTES, socket.CMSG_SPACE(4))
                    for _, _, count in notes:
                        self._lost_by_system = int.from_bytes(count, sys.byteorder)
                    payload = payload if len(payload) <= USUAL_BYTES else _record_in(payload)
                    self._inbox.queue.put_nowait((payload, time.time_ns(), sender[0]))
                except TimeoutError:
                    continue
                except Full:
                    self._overflowed += 1


class FeitSource(UdpSource):
    """`feitcsi --udp-socket` sends its records to whoever has asked it to measure, with those `options`."""

    def __init__(self, host: str, port: int, options: Mapping[str, str]) -> None:
        try:
            with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
                probe.connect((host, port))
                own, self._tool = probe.getsockname()[0], probe.getpeername()
        except (OSError, OverflowError, UnicodeError) as error:
            raise DriftlocError(f"Cannot reach FeitCSI at {host}:{port} ({error}). Check the address.") from None
        super().__init__(own, 0)
        self.description = f"feitcsi://{host}:{port}"
        self._command = " ".join(["feitcsi --mode measure", *(f"--{name} {own}" for name, own in options.items())])

    def _as_saved(self, payload: bytes, time_ns: int, sender: str) -> bytes:
        self.trouble = ""
        return super()._as_saved(payload, time_ns, sender) if sender == self._tool[0] else b""

    @contextmanager
    def _asking(self) -> Iterator[None]:
        self.trouble = "has sent nothing. Start `feitcsi --udp-socket` there first, and check the frequency."
        self._socket.sendto(self._command.encode(), self._tool)
        try:
            yield
        finally:
            with suppress(OSError):
                self._socket.sendto(b"stop", self._tool)


def _record_in(payload: bytes) -> bytes:
    """The whole record of FeitCSI or PicoScenes with which it ends, or nothing. A relay may put a header first."""
    at = 0 if feitcsi.find(payload, 0, 64) == 0 else payload.rfind(picoscenes.MAGIC, 0, 64) - picoscenes.MAGIC_AT
    overhead = (
        picoscenes.MAGIC_AT if payload.startswith(picoscenes.MAGIC, at + picoscenes.MAGIC_AT) else feitcsi.HEAD_BYTES
    )
    return (
        payload[at:]
        if at >= 0 and at + overhead + int.from_bytes(payload[at : at + 4], "little") == len(payload)
        else b""
    )
