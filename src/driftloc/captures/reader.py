"""Reads a capture of any format, which is recognised from its content."""

import gzip
import io
import os
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from driftloc.captures import atheros, esp32, feitcsi, intel, npz, parquet, pcap, picoscenes, scans
from driftloc.captures.capture import Capture
from driftloc.captures.esp32_lines import MARKER
from driftloc.captures.packets import Format, Packets, join
from driftloc.captures.records import Scanner, check_size
from driftloc.captures.text import opening_text
from driftloc.errors import DriftlocError

CHUNK_BYTES = 2 << 20
RECOGNITION_BYTES = 1 << 20
UTF_16 = b"\xff\xfe", b"\xfe\xff"
GZIP_MAGIC = b"\x1f\x8b"
FORMATS = (
    "Give a capture of Nexmon, an ESP32, FeitCSI, PicoScenes or the Intel 5300 or Atheros tool, "
    "scans (a table of time,ap,rssi or what iw scan prints), or save its CSI as an .npz."
)
FIRST_RECORD_BYTES = 64  # Within which a format without a file header shows what it is.
BY_MAGIC: dict[bytes, Callable[[], Scanner]] = {
    pcap.PCAPNG_MAGIC: pcap.PcapngScanner,
    npz.MAGIC: npz.NpzScanner,
    parquet.MAGIC: parquet.ParquetScanner,
}
OTHER_FILES = {
    (
        b"BZh",
        b"\xfd7zXZ",
        b"\x28\xb5\x2f\xfd",
        b"7z\xbc\xaf",
        GZIP_MAGIC,
    ): "compressed. Unpack it first.",
    (b"MATLAB ", b"\x89HDF", b"\x93NUMPY"): "arrays in another format. Save them as an .npz: see docs/captures.md.",
    (b"version https://git-lfs",): "a Git LFS pointer. Fetch the capture with git lfs pull.",
}

# glibc hands freed memory back to the system once it exceeds twice the largest block freed so far. Without one
# large block, each small file would fault its temporary arrays in afresh, which doubles the time to read it.
np.empty(4 * CHUNK_BYTES, np.uint8)


def read_capture(path: str | os.PathLike[str]) -> Capture:
    """Every CSI packet in a file. Raises DriftlocError if it holds none."""
    with opened(path) as file:
        return _read(file, os.fstat(file.fileno()).st_size)


def decode_capture(data: bytes, name: str = "capture") -> Capture:
    """As `read_capture`, for a file's content. Errors call it `name`."""
    with naming(name):
        return _read(io.BufferedReader(io.BytesIO(data)), len(data))


class Decoder:
    """Decodes a capture from pieces of any size, as a file or a pipe delivers them."""

    def __init__(self, scanner: Scanner | None = None) -> None:
        self._scanner = scanner
        self._opening = b""

    @property
    def skipped(self) -> Counter[str]:
        return self._scanner.skipped if self._scanner else Counter()

    @property
    def truncated(self) -> bool:
        """Whether the bytes so far end inside a record."""
        return bool(self._scanner and self._scanner.pending)

    def latest(self) -> tuple[str, bytes, bytes]:
        """To save the packets that were just given: the file's suffix, its heading, and their records."""
        assert self._scanner is not None
        return self._scanner.suffix, self._scanner.heading, self._scanner.latest

    def feed(self, chunk: bytes) -> list[Packets]:
        if self._scanner is None:
            chunk = self._opening + chunk
            self._scanner = _recognise(chunk)
            if self._scanner is None:
                self._opening = chunk
                return self.finish() if len(chunk) >= RECOGNITION_BYTES else []
            self._opening = b""
        return self._scanner.feed(chunk)

    def finish(self) -> list[Packets]:
        if self._scanner is None and self._opening.startswith(UTF_16):
            raise DriftlocError(f"it is UTF-16 text in no known format. PowerShell's > spoils a pcap so. {FORMATS}")
        if self._scanner is None:
            raise DriftlocError(f"it is {'in no known format' if self._opening else 'empty'}. {FORMATS}")
        return self._scanner.finish()


def merge(pieces: list[Packets]) -> tuple[Packets, ...]:
    """One group for each format, in file order. Empties `pieces`."""
    by_format: defaultdict[Format, list[Packets]] = defaultdict(list)
    while pieces:
        by_format[pieces[-1].format].append(pieces.pop())
    groups = []
    for alike in by_format.values():
        alike.reverse()
        several, group = len(alike) > 1, join(alike)
        # Two interfaces of a pcapng file can interleave packets of one format.
        shuffled = several and (np.diff(group.fields["record"]) < 0).any()
        groups.append(group[np.argsort(group.fields["record"])] if shuffled else group)
    return tuple(sorted(groups, key=lambda group: group.fields["record"][0]))


def no_csi(skipped: Counter[str], truncated: bool) -> DriftlocError:
    if not skipped:
        cause = "it ends inside its first record" if truncated else "it has no records"
        return DriftlocError(f"no CSI packets: {cause}. Check that the radio reports CSI, and capture again.")
    reasons = "; ".join(f"{count} x {reason}" for reason, count in skipped.most_common(3))
    return DriftlocError(f"no CSI packets or scans. Skipped {reasons}. Check how it was captured.")


@contextmanager
def naming(name: object) -> Iterator[None]:
    """Puts the input's name on whatever goes wrong with reading it."""
    try:
        yield
    except DriftlocError as error:
        raise DriftlocError(f"{name}: {error}") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise DriftlocError(f"{name}: the gzip data is damaged ({error}). Copy the file again.") from None
    except OSError as error:
        raise DriftlocError(f"{name}: {error.strerror}. Check the path.") from None


@contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[io.BufferedReader]:
    with naming(path), Path(path).open("rb") as file:
        yield file


def _read(file: io.BufferedReader, size: int) -> Capture:
    check_size(size, 0)
    decoder, pieces, cut = Decoder(), [], False
    try:
        for chunk in chunks(file, size):
            pieces += decoder.feed(chunk)
    except EOFError:
        cut = True
    pieces += decoder.finish()
    cut |= decoder.truncated
    if not pieces:
        raise no_csi(decoder.skipped, cut)
    kind = scans.ScanCapture if isinstance(pieces[0].format, scans.ScanFormat) else Capture
    return kind(merge(pieces), dict(decoder.skipped.most_common()), cut)


def chunks(file: io.BufferedReader, size: int) -> Iterator[bytes]:
    """The content of a file of `size` bytes (0 if unknown), unzipped. Ends with EOFError if the gzip data is cut."""
    total = 0
    for chunk in _unzipped(file) if file.peek(2).startswith(GZIP_MAGIC) else _plain(file, size):
        total += len(chunk)
        check_size(total, size)
        yield chunk


def _plain(file: io.BufferedReader, size: int) -> Iterator[bytes]:
    # Asking for no more than there is spares the allocator a fresh mapping for each small file.
    while file.peek(1):
        yield file.read(min(size or CHUNK_BYTES, CHUNK_BYTES))


def _unzipped(file: io.BufferedReader) -> Iterator[bytes]:
    # One large read would lose what it had unpacked when it met a cut.
    unzipped, chunk = gzip.GzipFile(fileobj=file), bytearray()
    try:
        while piece := unzipped.read1(CHUNK_BYTES):
            chunk += piece
            if len(chunk) >= CHUNK_BYTES:
                yield bytes(chunk)
                chunk.clear()
    except EOFError:
        yield bytes(chunk)
        raise
    yield bytes(chunk)


def _recognise(opening: bytes) -> Scanner | None:
    if opening[:4] in pcap.PCAP_MAGICS:
        return pcap.PcapScanner(opening[:4])
    if opening[:4] in BY_MAGIC:
        return BY_MAGIC[opening[:4]]()
    for magics, description in OTHER_FILES.items():
        if opening.startswith(magics):
            raise DriftlocError(f"it is {description}")
    if opening.startswith(UTF_16):
        return _text_scanner(opening)
    if scanner := _record_scanner(opening, FIRST_RECORD_BYTES):
        return scanner
    marker = opening.find(MARKER, 0, RECOGNITION_BYTES)
    end = RECOGNITION_BYTES if marker < 0 else marker
    scanner = _record_scanner(opening, end) if opening.find(b"\0", 0, end) >= 0 else None
    return scanner or (esp32.Esp32Scanner() if marker >= 0 else _text_scanner(opening))


def _record_scanner(opening: bytes, end: int) -> Scanner | None:
    """By a record before `end`."""
    if opening.find(picoscenes.MAGIC, 0, end) >= 0:
        return picoscenes.PicoScanner()
    if intel.SIGNATURE.search(opening, 0, end):
        return intel.IntelScanner()
    if feitcsi.find(opening, 0, end) is not None:
        return feitcsi.FeitScanner()
    return atheros.recognise(opening, end)


def _text_scanner(opening: bytes) -> Scanner | None:
    """A log's header can pass for that of scans, and a table of scans can have a column named data."""
    text, encoding = opening_text(opening)
    (log, has_values), table = esp32.recognise(text, encoding), scans.recognise(text, encoding)
    return (log or table) if has_values else (table or log)
