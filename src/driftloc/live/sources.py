"""Where live packets come from: a file, a pipe or a UDP port. All three use the same decoders."""

import os
import re
import socket
import stat
import sys
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from queue import Full, Queue
from threading import Event, Thread
from typing import Generic, TypeVar

import numpy as np

from driftloc.captures import nexmon
from driftloc.captures.packets import Packets
from driftloc.captures.reader import Decoder, chunks, naming, no_csi
from driftloc.errors import DriftlocError

T = TypeVar("T")
POLL_S = 0.05
BUSY = 200  # Waiting items that are taken without a pause.
PIPE_BYTES = 1 << 16
DATAGRAM_BYTES = 4096  # More than any CSI datagram, so that junk takes little room.
WAITING_DATAGRAMS = 10_000
SO_RXQ_OVFL = 40  # Linux attaches to each datagram the number that its buffer has dropped so far.
UDP_ADDRESS = re.compile(r"(?:udp:(?://)?)?([^:/\\]+):(\d+)")


class Source(ABC):
    """description: for the user. recorded: whether the packets come from a file, and so without waiting."""

    description: str
    recorded = False
    truncated = False

    @abstractmethod
    def batches(self, stop: Event) -> Iterator[list[Packets]]:
        """Packets as they come, and an empty list now and then while none do. Ends with the input or on `stop`."""

    @property
    @abstractmethod
    def dropped(self) -> Counter[str]:
        """What has arrived but given no packet, by reason."""


def open_source(name: str) -> Source:
    """`-` is standard input, and udp://HOST:PORT an address to listen on. Anything else is a path."""
    if name == "-":
        if sys.stdin.isatty():
            raise DriftlocError("Nothing is piped in. Try: tcpdump -i wlan0 -U -w - udp port 5500 | driftloc track ...")
        return PipeSource("standard input", None)
    address = UDP_ADDRESS.fullmatch(name)
    if address and not Path(name).exists():
        return UdpSource(address[1], int(address[2]))
    if name.startswith("udp:"):
        raise DriftlocError(
            f"{name} is not an address. Write it as udp://HOST:PORT, such as udp://255.255.255.255:5500."
        )
    with naming(name):
        mode = Path(name).stat().st_mode
    return PipeSource(name, Path(name)) if stat.S_ISFIFO(mode) or stat.S_ISCHR(mode) else FileSource(name)


class _ByteSource(Source):
    def __init__(self, description: str) -> None:
        self.description = description
        self._decoder = Decoder()

    @abstractmethod
    def _chunks(self, stop: Event) -> Iterator[bytes]: ...

    def batches(self, stop: Event) -> Iterator[list[Packets]]:
        found = False
        with naming(self.description):
            try:
                for chunk in self._chunks(stop):
                    groups = self._decoder.feed(chunk) if chunk else []
                    found |= bool(groups)
                    yield groups
                    if stop.is_set():
                        return
            except EOFError:
                self.truncated = True
            if stop.is_set():
                return
            groups = self._decoder.finish()
            self.truncated |= self._decoder.truncated
            if not found and not groups:
                raise no_csi(self.dropped, self.truncated)
            yield groups

    @property
    def dropped(self) -> Counter[str]:
        return self._decoder.skipped


class FileSource(_ByteSource):
    recorded = True

    def _chunks(self, stop: Event) -> Iterator[bytes]:
        with Path(self.description).open("rb") as file:
            yield from chunks(file, os.fstat(file.fileno()).st_size)


class PipeSource(_ByteSource):
    """Reads no faster than packets are used, so it drops nothing itself."""

    def __init__(self, description: str, path: Path | None) -> None:
        super().__init__(description)
        self._path = path
        self._inbox: _Inbox[bytes] = _Inbox(BUSY)

    def _chunks(self, stop: Event) -> Iterator[bytes]:
        return map(b"".join, self._inbox.filled_by(self._read, stop))

    def _read(self) -> None:
        # Opening a named pipe waits for its writer, so that too happens off the main thread.
        descriptor = sys.stdin.fileno() if self._path is None else os.open(self._path, os.O_RDONLY | os.O_NOCTTY)
        if os.isatty(descriptor):
            import termios  # Windows has neither.
            import tty

            # A monitor may have left the port to return at once with nothing, which reads as its end.
            tty.setraw(descriptor, termios.TCSANOW)
        while chunk := os.read(descriptor, PIPE_BYTES):
            self._inbox.queue.put(chunk)


class UdpSource(Source):
    """Listens for Nexmon's datagrams. Their time is that of their arrival."""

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
        self.description = "udp://{}:{}".format(*self._socket.getsockname())
        self._inbox: _Inbox[tuple[bytes, int]] = _Inbox(WAITING_DATAGRAMS)
        self._skipped: Counter[str] = Counter()
        self._overflowed = self._lost_by_system = 0

    def batches(self, stop: Event) -> Iterator[list[Packets]]:
        received = 0
        for datagrams in self._inbox.filled_by(lambda: self._receive(stop), stop):
            if not datagrams:
                yield []
                continue
            payloads, time_ns = zip(*datagrams, strict=True)
            sizes = np.array([len(payload) for payload in payloads])
            record = np.arange(received, received := received + len(sizes))
            starts = np.cumsum(sizes) - sizes
            yield nexmon.decode(b"".join(payloads), starts, sizes, sizes, np.array(time_ns), record, self._skipped)

    @property
    def dropped(self) -> Counter[str]:
        return self._skipped + Counter(
            {"arrived faster than they could be used": self._overflowed + self._lost_by_system}
        )

    def _receive(self, stop: Event) -> None:
        with self._socket:
            while not stop.is_set():
                try:
                    payload, notes, _, _ = self._socket.recvmsg(DATAGRAM_BYTES, socket.CMSG_SPACE(4))
                    for _, _, count in notes:
                        self._lost_by_system = int.from_bytes(count, sys.byteorder)
                    self._inbox.queue.put_nowait((payload, time.time_ns()))
                except TimeoutError:
                    continue
                except Full:
                    self._overflowed += 1


class _Inbox(Generic[T]):
    """A bounded queue that a thread fills, so that waiting for input holds up neither positions nor Ctrl-C."""

    def __init__(self, size: int) -> None:
        self.queue: Queue[T] = Queue(size)
        self._failure: OSError | None = None

    def filled_by(self, fill: Callable[[], None], stop: Event) -> Iterator[list[T]]:
        def run() -> None:
            try:
                fill()
            except OSError as error:
                self._failure = error

        thread = Thread(target=run, daemon=True)
        thread.start()
        ended = False
        while not ended:
            # Letting items collect costs little delay, and decoding them together is far cheaper.
            thread.join(0 if self.queue.qsize() >= min(self.queue.maxsize, BUSY) else POLL_S)
            ended = stop.is_set() or not thread.is_alive()
            yield [self.queue.get_nowait() for _ in range(self.queue.qsize())]
        if self._failure:
            raise self._failure
