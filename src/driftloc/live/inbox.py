"""A bounded queue that a thread fills, so that waiting for input holds up neither positions nor Ctrl-C."""

from collections.abc import Callable, Iterator
from queue import Queue
from threading import Event, Thread

POLL_S = 0.05
BUSY = 200  # Waiting items that are taken without a pause.


class Inbox[T]:
    def __init__(self, size: int = BUSY) -> None:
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
