"""Scans, which give RSSI alone: a table of `time,ap,rssi`, or what `iw dev wlan0 scan` prints.

Each reading is a packet, and the readings of one time are a scan.
"""

import codecs
import csv
import io
import math
import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftloc.arrays import Bools, Complexes
from driftloc.captures.capture import Capture
from driftloc.captures.packets import Frames, Packets
from driftloc.captures.records import Scanner
from driftloc.captures.stream import RSSI_RANGE_DBM, Layout, Stream, scans_of
from driftloc.captures.text import LONGEST_LINE, TITLE_LINES, cells_of
from driftloc.errors import DriftlocError

STALE_S = 8.0  # A scan of every channel takes about five. Systems go on listing an access point for thirty.
STALE = f"readings over {STALE_S:.0f} s old (scan again, and not from the system's cache)"
LATEST_S = 9e9  # Nanoseconds overflow beyond it.
IW_PERIOD_S, IW_JITTER_S = 4.0, 0.5
HEADINGS = {
    **dict.fromkeys(("time", "timestamp"), "time"),
    **dict.fromkeys(("ap", "bssid", "mac"), "ap"),
    **dict.fromkeys(("rssi", "rss", "signal", "level"), "rssi"),
    "age": "age",
}
TABLE_HEADER = b"time,ap,rssi,age\n"
REQUIRED = ("time", "ap", "rssi")
ADDRESS = re.compile(r"[0-9a-f]{2}(?:[:-][0-9a-f]{2}){5}", re.IGNORECASE)
BSS = re.compile(rf"^BSS ({ADDRESS.pattern})", re.MULTILINE | re.IGNORECASE)
IW_FIELD = re.compile(r"\s*(?:signal: (?P<rssi>\S+) dBm|last seen: (?:(?P<age>\d+) ms ago|(?P<seen>[\d.]+)s \[boot))")
GROUPED = re.compile(r"\d{1,3}(?:(?:[.,]\d{3})+[.,]\d+|(?:\s\d{3})+(?:[.,]\d+)?)")
UNIT = re.compile(r"\s*(?:dbm|s)$", re.IGNORECASE)
NUMERALS = str.maketrans(",\u2212\u2013", ".--", "'")
Reading = tuple[float, str, float, float]
"""Seconds, the access point, dBm, and the age in seconds."""


@dataclass(frozen=True)
class ScanFormat:
    name: str

    def values(self, codes: NDArray[Any]) -> Complexes:
        return codes.astype(np.complex64)

    def frames(self, packets: Packets, unframed: Counter[str]) -> Iterator[Frames]:
        """None: a frame is one transmitter's."""
        return iter(())


class ScanCapture(Capture):
    """Its one stream has a row for each scan and a column for each access point."""

    @property
    def unframed(self) -> dict[str, int]:
        return dict(+Counter({STALE: int((~self._fresh).sum())}))

    def frame_counts(self) -> dict[tuple[str, Layout], int]:
        return {(stream.transmitter, stream.layout): len(stream) for stream in self.streams()}

    def median_rssi(self) -> dict[tuple[str, Layout], float]:
        return dict.fromkeys(self.frame_counts(), math.nan)

    def streams(self) -> list[Stream]:
        return self._streams

    @cached_property
    def _fresh(self) -> Bools:
        return self.groups[0].fields["age"] <= STALE_S

    @cached_property
    def _streams(self) -> list[Stream]:
        fields = self.groups[0][self._fresh].fields
        return [scans_of(fields["time_ns"], fields["ap"].tolist(), fields["rssi"])] if self._fresh.any() else []


class _TextScanner(Scanner):
    format: ScanFormat

    def __init__(self, encoding: str) -> None:
        super().__init__()
        self._decoder, self._line = codecs.getincrementaldecoder(encoding)("replace"), ""

    def scan(self, data: bytes) -> tuple[list[Packets], int]:
        *lines, self._line = re.split(r"\r\n?|\n", self._line + self._decoder.decode(data))
        if len(self._line) > LONGEST_LINE:
            self._line = ""
            self.lose_place()
        return self._packets(list(self.readings(lines))), len(data)

    def finish(self) -> list[Packets]:
        return self._packets(list(self.readings([self._line], last=True)))

    @abstractmethod
    def readings(self, lines: list[str], last: bool = False) -> Iterator[Reading]: ...

    def _packets(self, readings: list[Reading]) -> list[Packets]:
        weakest, loudest = RSSI_RANGE_DBM
        heard = [reading for reading in readings if weakest <= reading[2] < loudest]
        self.skipped += Counter({"rssi is not in dBm, such as -55": len(readings) - len(heard)})
        if not heard:
            return []
        time, ap, rssi, age = zip(*heard, strict=True)
        fields = {
            "record": self.number(len(heard)),
            "time_ns": np.rint(np.array(time) * 1e6).astype(np.int64) * 1000,
            "ap": np.array(list(map(ap_name, ap)), object),
            "rssi": np.array(rssi, np.float32),
            "age": np.array(age, np.float32),
        }
        return [Packets(self.format, fields, np.zeros((len(heard), 0), np.int8))]


class TableScanner(_TextScanner):
    format = ScanFormat("scan table")

    def __init__(self, encoding: str, separator: str) -> None:
        super().__init__(encoding)
        self._separator = separator
        self._columns: dict[str, int] = {}

    def readings(self, lines: list[str], last: bool = False) -> Iterator[Reading]:
        for line in lines:
            cells = cells_of(line, self._separator)
            try:
                time, ap, rssi = (cells[self._columns[name]] for name in REQUIRED)
                age = cells[at] if (at := self._columns.get("age", len(cells))) < len(cells) else ""
                if any(cells[self._columns[""] :]):
                    raise DriftlocError(f"the row {line!r} has more values than headings. Quote any that hold a comma.")
                if not ap.strip():
                    raise ValueError(ap)
                yield seconds_of(time), ap, _number(rssi), _number(age) if age.strip() else 0.0
            except LookupError, ValueError:
                if columns := _header(cells):
                    self._columns = columns
                elif self._columns and any(map(GROUPED.fullmatch, cells[self._columns["time"] :][:1])):
                    raise DriftlocError(f"the row {line!r} has thousands separators. Save it without them.") from None
                elif self._columns and any(map(str.strip, cells)):
                    self.skipped["row without a time in seconds, an ap and an rssi"] += 1


class IwScanner(_TextScanner):
    """iw prints nothing between scans. A new one starts where an address repeats or the clock has moved on."""

    format = ScanFormat("iw scan")

    def __init__(self, encoding: str) -> None:
        super().__init__(encoding)
        self._ap, self._fields = "", dict[str, float]()
        self._listed: set[str] = set()
        self._time = 0.0

    def readings(self, lines: list[str], last: bool = False) -> Iterator[Reading]:
        for line in lines:
            if bss := BSS.match(line.lstrip("\ufeff")):
                yield from self._close()
                self._ap = bss[1]
            elif self._ap and (field := IW_FIELD.match(line)) and field.lastgroup:
                try:
                    self._fields[field.lastgroup] = _number(field[field.lastgroup])
                except ValueError:
                    continue
                if self._fields.keys() >= {"rssi", "age"}:
                    yield from self._close()
        if last:
            yield from self._close()

    def _close(self) -> Iterator[Reading]:
        ap, fields, self._ap, self._fields = self._ap, self._fields, "", {}
        if "rssi" not in fields:
            self.skipped += Counter({"BSS without a signal in dBm": bool(ap)})
            return
        age = fields.get("age", 0.0) / 1e3
        now = fields["seen"] + age if "seen" in fields and "age" in fields else None
        moved_on = now is not None and abs(now - self._time) > IW_JITTER_S
        if moved_on or ap in self._listed:
            self._time, self._listed = now if moved_on and now else self._time + IW_PERIOD_S, set()
        self._listed.add(ap)
        yield min(self._time, LATEST_S), ap, fields["rssi"], age


def table_rows(readings: Packets, time_ns: int | None = None) -> bytes:
    """As rows under TABLE_HEADER, at their own times or all at one."""
    fields = readings.fields
    times = fields["time_ns"] if time_ns is None else np.full(len(readings), time_ns)
    rows = zip((times / 1e9).round(3).tolist(), fields["ap"], fields["rssi"], fields["age"], strict=True)
    csv.writer(file := io.StringIO(), lineterminator="\n").writerows(rows)
    return file.getvalue().encode()


def recognise(text: str, encoding: str) -> Scanner | None:
    """A scanner, if the first lines of a file are those of scans."""
    if BSS.search(text):
        return IwScanner(encoding)
    for line in text.splitlines()[:TITLE_LINES]:
        for separator in ",;\t| ":
            if _header(cells_of(line, separator)):
                return TableScanner(encoding, separator)
    return None


@lru_cache(maxsize=1 << 16)
def ap_name(typed: str) -> str:
    """An address in one spelling. Any other name stays as it is."""
    name = typed.strip()
    return name.lower().replace("-", ":") if ADDRESS.fullmatch(name) else name


def _header(cells: list[str]) -> dict[str, int]:
    """Each column's place, and under "" their number. Empty if these are no headings of scans."""
    words = [next(iter(re.findall(r"[a-z]+", cell.casefold())), "") for cell in cells]
    # A column with the very name comes before one with a synonym.
    ranked = sorted(range(len(words)), key=lambda place: (words[place] in HEADINGS.values(), -place))
    columns = {HEADINGS[words[place]]: place for place in ranked if words[place] in HEADINGS}
    return columns | {"": len(cells)} if columns.keys() >= set(REQUIRED) else {}


@lru_cache(maxsize=1 << 10)
def _number(typed: str) -> float:
    if math.isfinite(value := float(UNIT.sub("", typed.strip()).translate(NUMERALS))):
        return value
    raise ValueError(typed)


@lru_cache(maxsize=1 << 10)
def seconds_of(typed: str) -> float:
    """A number too large for seconds since 1970 is of milliseconds, or finer."""
    try:
        seconds = _number(typed)
    except ValueError:
        moment = datetime.fromisoformat(typed.strip().replace("/", "-"))
        seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    while abs(seconds) > LATEST_S:
        seconds /= 1e3
    return seconds
