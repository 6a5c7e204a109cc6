"""Logs of an ESP32, as its tools print them or as people have logged and saved them since."""

import codecs
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from driftloc.arrays import Bools, Complexes, Ints
from driftloc.captures.esp32_frames import is_twelve_bit, training_fields, twelve_bit_values
from driftloc.captures.esp32_lines import (
    CLOCKS,
    CSI_TOOL,
    LIST,
    MARKER,
    NUMBERS,
    SHORTEST_LIST,
    Form,
    Header,
    form_of,
    header_of,
    parted,
)
from driftloc.captures.packets import UNTIMED_NS, Fields, Frames, Packets, from_pairs, split_by
from driftloc.captures.records import MicrosecondClock, Scanner, keep
from driftloc.captures.scans import ADDRESS, LATEST_S, seconds_of
from driftloc.captures.text import TITLE_LINES, read_integers, read_table

MAX_LINE_BYTES = 1 << 15
MAX_VALUES = 1024  # No chip reports more than 612.
DAMAGED_LINE = "damaged CSI_DATA line"
NOT_PAIRS = "amplitudes or phases in place of I/Q (log the raw values: in ESP32-CSI-Tool, build with CSI_RAW)"
DIGITS, STAND_IN, OPENING = b"0123456789", LIST.encode(), ord("[")
OPEN_LIST = re.compile(rb"\[[-\d,\s]*")
WRAPPED = re.compile(rb" [-\d, ]++(?:\]|$)")  # NumPy prints a list over several lines.
NO_FRACTION = re.compile(rb"(?<=\d)\.0*+(?!\d)")
Rows = tuple[list[int], list[bytes], list[bytes]]
"""Each record's position in the file, its cells, and its values."""


@dataclass(frozen=True)
class Esp32:
    """Codes are [packets, bins, 2], imaginary first, with every training field that the line holds."""

    name: str
    bins: int
    columns: tuple[str, ...] = ()

    def values(self, codes: Ints) -> Complexes:
        # Reversing a pair's four bytes swaps its halves, and is far quicker than a strided copy.
        return from_pairs(np.ascontiguousarray(codes, "<i2").view("<u4").byteswap().view(">i2"))

    def frames(self, packets: Packets, unframed: Counter[str]) -> Iterator[Frames]:
        # esp-csi can scale the chip's 8-bit codes to undo gain control.
        return training_fields(packets, 127.0 if self.name == CSI_TOOL else None, unframed)


class Esp32Scanner(Scanner):
    suffix = ".csv"

    def __init__(self, encoding: str | None = None) -> None:
        super().__init__()
        self._decoder = codecs.getincrementaldecoder(encoding)("replace") if encoding else None
        self._clock, self._header, self._is_known = MicrosecondClock(), Header(), False

    def feed(self, chunk: bytes) -> list[Packets]:
        return super().feed(self._decoder.decode(chunk).encode() if self._decoder else chunk)

    def scan(self, data: bytes) -> tuple[list[Packets], int]:
        used = max(data.rfind(b"\n"), data.rfind(b"\r", -MAX_LINE_BYTES)) + 1
        if OPEN_LIST.fullmatch(data, opened := max(data.rfind(b"[", 0, used), 0), used):
            used = data.rfind(b"\n", 0, opened) + 1
        if len(data) - used > MAX_LINE_BYTES:
            used = max(data.rfind(MARKER), len(data) - MAX_LINE_BYTES)
        return self._decode(data[:used]), used

    def finish(self) -> list[Packets]:
        if MARKER.startswith(self.pending):
            return []
        damaged, groups = self.skipped[DAMAGED_LINE], self._decode(self.pending + b'"' * (self.pending.count(b'"') % 2))
        if self.skipped[DAMAGED_LINE] > damaged:
            self.skipped -= Counter([DAMAGED_LINE])  # It was cut.
        else:
            self.pending = b""
        return groups

    def _decode(self, text: bytes) -> list[Packets]:
        found: defaultdict[Form, Rows] = defaultdict(lambda: ([], [], []))
        text, latest_shape = text.removeprefix(codecs.BOM_UTF8), None
        lines = (text.splitlines() if b"\r" in text else text.split(b"\n"))[::-1]  # The second is ten times as fast.
        while lines:
            before, _, rest = (line := lines.pop()).partition(b"[")
            values, closed, after = rest.partition(b"]")
            row = before + STAND_IN + after
            if not closed or len(values) < SHORTEST_LIST or len(after) > SHORTEST_LIST or OPENING in values:
                if rest and not closed and lines and len(line) < MAX_LINE_BYTES and WRAPPED.match(lines[-1]):
                    lines[-1] = line + lines[-1]
                    continue
                row, values = parted(line, self._header) or (b"", b"")
            if (shape := row.translate(None, DIGITS)) != latest_shape:
                form = form_of(shape, self._header)
                if form is None or (form.is_guess and self._is_known):
                    lines += self._no_record(line)
                    latest_shape = None
                    continue
                (records, rows, lists), latest_shape = found[form], shape
                self._is_known |= not form.is_guess
            records.append(self.records)
            rows.append(row)
            lists.append(values)
            self.records += 1
        return self._timed([group for form, own in found.items() for group in self._groups(form, *own)])

    def _no_record(self, line: bytes) -> list[bytes]:
        """Takes it as a header or counts it, unless it is several lines that lost their ends. Those come last first."""
        if line.count(MARKER) > 1:
            return [MARKER + part for part in line.split(MARKER)[:0:-1]]
        if header := header_of(line[:MAX_LINE_BYTES]):
            self._header, self.heading = header, line + b"\n"
        elif (MARKER in line or NUMBERS.search(line)) and line.strip(b",;\t "):
            is_base64 = b"[" not in line and re.search(rb",[A-Za-z0-9+/]{64}", line)
            self.skipped["base64 values (set the radar example to decimal output)" if is_base64 else DAMAGED_LINE] += 1
        elif line.strip(b",;\t "):
            self.skipped["line without CSI"] += 1
        return []

    def _groups(self, form: Form, records: list[int], rows: list[bytes], lists: list[bytes]) -> Iterator[Packets]:
        fields, read = _fields(form, rows)
        fields["record"] = np.array(records)
        values, counts, are_integers = read_integers(lists)
        if not are_integers.all():
            values, counts, are_integers = read_integers([NO_FRACTION.sub(b"", own) for own in lists])
        fractions = np.zeros(len(rows), bool)
        fractions[~are_integers] = [lists[row].count(b".") > counts[row] / 2 for row in np.flatnonzero(~are_integers)]
        firsts, read = np.cumsum(counts) - counts, read & are_integers & (counts % 2 == 0) & (counts <= MAX_VALUES)
        for count, alike in split_by(counts):
            codes = sliding_window_view(values, count)[firsts[alike]]
            declared = fields["len"][alike] if "len" in fields else np.full(len(alike), count)
            columns = np.arange(len(alike)), read[alike] & _is_whole(form.tool, declared, codes)
            chosen, whole = keep(~(fractions[alike] | _one_a_bin(declared, codes)), NOT_PAIRS, self.skipped, *columns)
            (chosen,) = keep(whole, DAMAGED_LINE, self.skipped, chosen)
            for packed, own in split_by(is_twelve_bit(codes)[chosen]):
                pairs = codes[chosen[own]].reshape(len(own), -1, 2)
                pairs = twelve_bit_values(pairs) if packed else pairs
                kept = {name: column[alike[chosen[own]]] for name, column in fields.items()}
                yield Packets(Esp32(form.tool, pairs.shape[1], tuple(sorted(kept))), kept, pairs)

    def _timed(self, groups: list[Packets]) -> list[Packets]:
        """Adds `time_ns`. The groups share one clock, so it is unwrapped over all of them in file order."""
        if ticking := [group for group in groups if "local_timestamp" in group.fields]:
            order = np.argsort(np.concatenate([group.fields["record"] for group in ticking]))
            ticks = np.concatenate([group.fields["local_timestamp"] for group in ticking]) % 2**32
            ticks[order] = self._clock.nanoseconds(ticks[order])
            for group, time_ns in zip(ticking, np.split(ticks, np.cumsum(list(map(len, ticking)))), strict=False):
                group.fields["time_ns"] = time_ns
        for group in groups:
            group.fields.setdefault("time_ns", group.fields["record"] * UNTIMED_NS)
        return groups


def recognise(text: str, encoding: str) -> tuple[Esp32Scanner | None, bool]:
    """A scanner if these first lines may be a log's, and whether any of them holds values."""
    lines, header = text.encode().splitlines()[:TITLE_LINES], Header()
    for line in lines:
        header = header_of(line) or header
        row, _ = parted(line, header) or (b"", b"")
        if MARKER in line or form_of(row.translate(None, DIGITS), header):
            return Esp32Scanner(encoding), True
    return Esp32Scanner(encoding) if header else None, bool(NUMBERS.search(b"".join(lines)))


def _fields(form: Form, rows: list[bytes]) -> tuple[Fields, Bools]:
    """Each column that the form names, and which rows held them all."""
    if form.is_quoted_whole:
        rows = [row.replace(b'"', b"") for row in rows]
    if form.separator != "," and any(kind == "f8" for _, _, kind in form.columns):
        rows = [row.replace(b",", b".") for row in rows] if b"," in b"".join(rows) else rows
    row = np.dtype([(name, kind) for name, _, kind in form.columns])
    table, read = read_table(rows, row, [place for _, place, _ in form.columns], form.separator)
    fields: Fields = {}
    for name, _, _ in form.columns:
        if name == "mac":
            fields[name] = np.array(list(map(_address, table[name].tolist())), np.int64)
            read &= fields[name] >= 0
        elif name in CLOCKS[1:]:
            fields["time_ns"] = np.array([_nanoseconds(text.decode("latin-1"), name) for text in table[name]], np.int64)
            read &= fields["time_ns"] >= 0
        else:
            fields[name] = table[name] if name == "real_timestamp" else _integers(table[name], name)
    return fields, read & (np.abs(fields.get("rssi", 0)) <= 128)


def _integers(column: NDArray[Any], name: str) -> Ints:
    return column.clip(-(2**31), 2**62).astype(np.int64 if name in ("local_timestamp", "sequence") else np.int32)


@lru_cache(maxsize=1 << 12)
def _address(typed: bytes) -> int:
    found = ADDRESS.fullmatch(typed.decode("latin-1").strip())
    return int(re.sub("[:-]", "", found[0]), 16) if found else -1


def _nanoseconds(typed: str, clock: str) -> int:
    """-1 if it is no time. Firmware prints its microseconds as `timestamp`, and a host its date or seconds."""
    if of_day := re.fullmatch(r"\s*(\d\d?:\d\d:\d\d[.,\d]*)\s*", typed):
        typed = f"1970-01-01 {of_day[1].zfill(8)}"
    try:
        seconds = seconds_of(typed)
    except ValueError:
        return -1
    is_count = typed.strip().replace(".", "", 1).isdecimal() and float(typed) <= LATEST_S
    unit = {"milliseconds": 1e-3, "timestamp": 1 if "." in typed else 1e-6}.get(clock, 1) if is_count else 1
    return round(seconds * unit * 1e6) * 1000


def _is_whole(tool: str, declared: Ints, values: Ints) -> Bools:
    """Whether each of lines [n, count] holds what it declares, or its first field, as ESP32-CSI-Tool often prints."""
    count = values.shape[1]
    whole = (count > 0) & ((declared == count) | ((count == 128) & (declared > 128)))
    if tool == CSI_TOOL and (values.min(initial=0) < -128 or values.max(initial=0) > 127):
        whole &= (values == values.astype(np.int8)).all(axis=1)
    return whole


def _one_a_bin(declared: Ints, values: Ints) -> Bools:
    """Of lines [n, count]. ESP32-CSI-Tool can print amplitudes or phases, unmarked, whose guard bins lie elsewhere."""
    count = values.shape[1]
    found = (2 * count == declared) | ((count == 64) & (declared > 128))
    own = values[found]
    guarded = (count >= 128) & ~(own[:, 54:76].any(axis=1) & np.hstack([own[:, 4:10], own[:, 120:128]]).any(axis=1))
    found[found] = ~guarded & ((own >= 0).all(axis=1) | (np.abs(own) <= 3).all(axis=1))
    return found
