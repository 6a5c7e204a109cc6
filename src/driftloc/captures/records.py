"""Finds the records in bytes that arrive in pieces of any size."""

import io
import struct
from abc import ABC, abstractmethod
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from driftloc.arrays import Ints
from driftloc.captures.packets import Packets
from driftloc.errors import DriftlocError

MAX_BYTES = 4 << 30
MAX_EXPANSION = 100  # Real captures shrink by a factor of 2 to 5 under gzip.
FREE_EXPANSION_BYTES = 64 << 20
DAMAGED = "damaged stretch of the file"
LOOKBACK = 64  # Bytes kept while searching, in case a record's signature straddles two pieces.
STREAK = 6  # Records of one size after which the next are tested at once,
GALLOP = 64  # up to this many for each in the streak so far.


class Scanner(ABC):
    """Decodes one kind of file. The result does not depend on where the bytes were split.

    heading: what a file of its later records must start with. suffix: of such a file's name.
    """

    suffix = ".dat"

    def __init__(self) -> None:
        self.skipped: Counter[str] = Counter()
        self.records = 0
        self.pending = b""
        self.lost = False
        self.heading = b""
        self._latest = memoryview(b"")

    @property
    def latest(self) -> bytes:
        """The whole records of the latest piece."""
        return bytes(self._latest).removeprefix(self.heading)

    def feed(self, chunk: bytes) -> list[Packets]:
        data = self.pending + chunk
        groups, used = self.scan(data)
        self.pending, self._latest = data[used:], memoryview(data)[:used]
        return groups

    def finish(self) -> list[Packets]:
        """The packets that only the end of the input completes. Whatever is then `pending` was cut off."""
        return []

    @abstractmethod
    def scan(self, data: bytes) -> tuple[list[Packets], int]:
        """The packets in `data`, and the number of bytes that are finished with."""

    def number(self, count: int) -> Ints:
        """Positions in the file for the next `count` records."""
        self.records += count
        return np.arange(self.records - count, self.records)

    def lose_place(self) -> None:
        if not self.lost:
            self.skipped[DAMAGED] += 1
        self.lost = True


class SizedScanner(Scanner):
    """For records that state their own size: a `size_field` at `size_at`, which leaves out `overhead` bytes.

    magic: what follows that field in every record.
    """

    size_field: str
    size_at: int
    overhead: int
    largest: int
    magic = b""

    @abstractmethod
    def search(self, data: bytes, at: int) -> int | None:
        """The first place from `at` on where a CSI record seems to start."""

    def walk(self, data: bytes, at: int) -> tuple[Ints, int]:
        """The starts of the whole records from `at` on, and the place to resume at."""
        read_size = struct.Struct(f"{self.size_field}{len(self.magic)}s").unpack_from
        size_at, overhead = self.size_at, self.overhead
        runs: list[Ints] = []
        singles: list[int] = []
        end, previous, streak, magic, largest = len(data), 0, 0, self.magic, self.largest
        last = end - overhead - len(magic)
        while at <= last:
            if self.lost:
                found = self.search(data, at)
                if found is None:
                    at = max(at, end - LOOKBACK)
                    break
                at = found
            size, mark = read_size(data, at + size_at)
            if not 0 < size <= largest or mark != magic:
                self.lose_place()
                at += 1
                continue
            self.lost = False
            if (after := at + size + overhead) > end:
                break
            if size != previous:
                streak, previous = 0, size
            elif (streak := streak + 1) >= STREAK:
                step = after - at
                ahead = min((end - at) // step, GALLOP * streak)
                sizes: Ints = np.ndarray(ahead, self.size_field, data, at + size_at, (step,))
                count = int((sizes != size).argmax()) or ahead
                runs.append(np.arange(at, at := at + count * step, step))
                streak += count
                continue
            singles.append(at)
            at = after
        return np.sort(np.concatenate([*runs, np.array(singles, np.intp)]), kind="stable"), at


class WholeFileScanner(Scanner):
    """For a file that cannot be read until it has ended."""

    def __init__(self) -> None:
        super().__init__()
        self._file = io.BytesIO()

    def scan(self, data: bytes) -> tuple[list[Packets], int]:
        return [], self._file.write(data)

    def finish(self) -> list[Packets]:
        self._file.seek(0)
        return self.read(self._file)

    @abstractmethod
    def read(self, file: io.BytesIO) -> list[Packets]: ...


class MicrosecondClock:
    """Unwraps a radio's 32-bit clock, which starts again every 71.6 minutes."""

    def __init__(self) -> None:
        self.last: int | None = None

    def nanoseconds(self, ticks: Ints) -> Ints:
        if len(ticks) == 0:
            return np.zeros(0, np.int64)
        start = int(ticks[0]) if self.last is None else self.last
        steps = (ticks - np.concatenate([[start], ticks[:-1]])).astype(np.int32)
        unwrapped = start + np.cumsum(steps, dtype=np.int64)
        self.last = int(unwrapped[-1])
        return unwrapped * 1000


def check_size(unpacked: int, packed: int) -> None:
    """In bytes. `packed` is 0 if it is not known."""
    if unpacked > MAX_BYTES:
        raise DriftlocError(f"it holds more than {MAX_BYTES >> 30} GiB. Split it, for example with editcap -c.")
    if packed and unpacked > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * packed):
        raise DriftlocError(f"it expands over {MAX_EXPANSION} times, as no capture does. Unpack it first.")


def gather(data: bytes, starts: Ints, dtype: DTypeLike) -> NDArray[Any]:
    """One `dtype` from each of `starts`. A start too near the end gives other bytes: check lengths as well."""
    dtype = np.dtype(dtype)
    data = data.ljust(dtype.itemsize, b"\0")
    last = len(data) - dtype.itemsize
    # Opaque items are copied whole, several times faster than field by field.
    everywhere: NDArray[Any] = np.ndarray(last + 1, f"V{dtype.itemsize}", data, 0, (1,))
    return np.frombuffer(everywhere[np.minimum(starts, last)], dtype)


def view_or_gather(data: bytes, starts: Ints, dtype: DTypeLike) -> NDArray[Any]:
    """As `gather`, without a copy if the starts are evenly spaced and most of `data` is wanted anyway."""
    steps = starts[1:] - starts[:-1]
    if len(steps) and 2 * len(starts) * np.dtype(dtype).itemsize > len(data) and (steps == steps[0]).all():
        return np.ndarray(len(starts), [("item", dtype)], data, starts[0], (steps[0],))["item"]
    return gather(data, starts, dtype)


def bit_fields(data: bytes, starts: Ints, bits: Ints) -> Ints:
    """uint32 [records, fields] whose low 25 bits are those from `bits` [fields] on, counted from each start."""
    size = int(bits.max()) // 8 + 4
    records = gather(data if starts[-1] + size <= len(data) else data + bytes(size), starts, f"V{size}")
    everywhere: Ints = np.ndarray((len(starts), size - 3), "<u4", records, 0, (size, 1))
    words = everywhere[:, bits // 8]
    words >>= (bits % 8).astype(np.uint32)
    return words


def record_type(**fields: tuple[int, str]) -> np.dtype[Any]:
    """A structured type from name=(offset, format)."""
    offsets, formats = zip(*fields.values(), strict=True)
    return np.dtype({"names": list(fields), "offsets": offsets, "formats": formats})


def keep(good: NDArray[np.bool_], reason: str, skipped: Counter[str], *columns: NDArray[Any]) -> list[NDArray[Any]]:
    """The `good` rows of each column. The others are counted under `reason`."""
    bad = len(good) - int(np.count_nonzero(good))
    if bad == 0:
        return list(columns)
    skipped[reason] += bad
    return [column[good] for column in columns]
