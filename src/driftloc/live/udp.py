"""A UDP port that takes Nexmon's datagrams, or the lines of an ESP32."""

import socket
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from queue import Full
from threading import Event

from driftloc.captures import esp32, nexmon
from driftloc.captures.pcap import DATAGRAMS_HEADER, datagram_record
from driftloc.errors import DriftlocError
from driftloc.live.inbox import POLL_S, Inbox
from driftloc.live.sources import Source

DATAGRAM_BYTES = 8192  # More than any CSI datagram, so that junk takes little room.
WAITING_DATAGRAMS = 10_000
SO_RXQ_OVFL = 40  # Linux attaches to each datagram the number that its buffer has dropped so far.
SENDER_NS = 10 * 10**9  # After so long a silence, a board may come back under another address.
OTHER_SENDER = "from a second board (give each receiver a port of its own)"


class UdpSource(Source):
    """The first datagram of either kind decides. Nexmon's have the time of their arrival."""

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
        self._nexmon = False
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
        if (is_free and esp32.MARKER in payload) or (self._board and sender == self._board[0]):
            self._board = sender, time_ns
            return payload + b"\n" * payload.endswith((b"]", b'"'))  # A relay may also split a line anywhere.
        self._skipped[OTHER_SENDER if esp32.MARKER in payload else nexmon.OTHER_TRAFFIC] += 1
        return b""

    def _receive(self, stop: Event) -> None:
        with self._socket:
            while not stop.is_set():
                try:
                    payload, notes, _, sender = self._socket.recvmsg(DATAGRAM_BYTES, socket.CMSG_SPACE(4))
                    for _, _, count in notes:
                        self._lost_by_system = int.from_bytes(count, sys.byteorder)
                    self._inbox.queue.put_nowait((payload, time.time_ns(), sender[0]))
                except TimeoutError:
                    continue
                except Full:
                    self._overflowed += 1
