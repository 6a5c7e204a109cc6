"""Where live packets come from. Every source gives the bytes of a capture file, so all use the same decoders."""

import os
import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from threading import Event

from driftloc.captures.packets import Packets
from driftloc.captures.reader import Decoder, chunks, naming, no_csi
from driftloc.live.inbox import Inbox

PIPE_BYTES = 1 << 16


class Source(ABC):
    """description: for the user. recorded: whether the packets come from a file, and so without waiting.

    trouble: what is wrong for now and what to do about it, or "".
    """

    recorded = False

    def __init__(self, description: str, decoder: Decoder | None = None) -> None:
        self.description, self.decoder = description, decoder or Decoder()
        self.truncated, self.trouble = False, ""

    @abstractmethod
    def chunks(self, stop: Event) -> Iterator[bytes]:
        """Empty ones come now and then while nothing else does."""

    def batches(self, stop: Event) -> Iterator[list[Packets]]:
        """Packets as they come, and an empty list now and then while none do. Ends with the input or on `stop`."""
        found = False
        with naming(self.description):
            try:
                for chunk in self.chunks(stop):
                    groups = self.decoder.feed(chunk) if chunk else []
                    found |= bool(groups)
                    yield groups
                    if self.recorded and stop.is_set():  # The others end by themselves, with what has arrived.
                        return
            except EOFError:
                self.truncated = True
            if stop.is_set():
                return
            groups = self.decoder.finish()
            self.truncated |= self.decoder.truncated
            if not found and not groups:
                raise no_csi(self.dropped, self.truncated)
            yield groups

    @property
    def dropped(self) -> Counter[str]:
        """What has arrived but given no packet, by reason. It is a copy, since other threads ask too."""
        return self.decoder.skipped.copy()


class FileSource(Source):
    recorded = True

    def chunks(self, stop: Event) -> Iterator[bytes]:
        with Path(self.description).open("rb") as file:
            yield from chunks(file, os.fstat(file.fileno()).st_size)


class ThreadedSource(Source):
    """Reads no faster than packets are used, so it drops nothing itself."""

    @abstractmethod
    def read(self, stop: Event) -> Iterator[bytes]:
        """May wait for input."""

    def chunks(self, stop: Event) -> Iterator[bytes]:
        inbox: Inbox[bytes] = Inbox()

        def fill() -> None:
            for chunk in self.read(stop):
                inbox.queue.put(chunk)

        return map(b"".join, inbox.filled_by(fill, stop))


class PipeSource(ThreadedSource):
    def __init__(self, description: str, path: Path | None) -> None:
        super().__init__(description)
        self._path = path

    def read(self, stop: Event) -> Iterator[bytes]:
        # Opening a named pipe waits for its writer, so that too happens off the main thread.
        descriptor = sys.stdin.fileno() if self._path is None else os.open(self._path, os.O_RDONLY | os.O_NOCTTY)
        if os.isatty(descriptor):
            import termios  # Windows has neither.
            import tty

            # A monitor may have left the port to return at once with nothing, which reads as its end.
            tty.setraw(descriptor, termios.TCSANOW)
        while chunk := os.read(descriptor, PIPE_BYTES):
            yield chunk
