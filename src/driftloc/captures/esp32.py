"""Serial logs of ESP32-CSI-Tool and esp-csi."""

import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from driftloc.arrays import Bools, Complexes, Ints
from driftloc.captures.esp32_frames import training_fields
from driftloc.captures.packets import Fields, Frames, Packets, from_pairs, split_by
from driftloc.captures.records import MicrosecondClock, Scanner, keep
from driftloc.captures.text import read_integers, read_table

MARKER = b"CSI_DATA"
MAX_LINE_BYTES = 1 << 14
MAX_VALUES = 1024  # No chip reports more than 612.
DAMAGED_LINE = "damaged CSI_DATA line"
# Before the address come a role or a counter, and the radar example's labels. The numbers after it name the tool.
OPENING = re.compile(rb'CSI_DATA,(\w{0,18}+),(?:[^,\n]{0,64}+,){0,3}?([0-9A-Fa-f:]{17}),([-+.,e0-9]++)"?\[')
MAC = re.compile(rb"(?:[^:]{2}:){5}[^:]{2}")
RADIO = (
    *("rssi", "rate", "sig_mode", "mcs", "bandwidth", "smoothing", "not_sounding", "aggregation", "stbc"),
    *("fec_coding", "sgi", "noise_floor", "ampdu_cnt", "channel", "secondary_channel", "local_timestamp"),
    *("ant", "sig_len", "rx_state"),
)
C5_RADIO = ("rssi", "rate", "noise_floor", "fft_gain", "agc_gain", "channel", "local_timestamp", "sig_len", "rx_state")


@dataclass(frozen=True)
class Tool:
    """full_scale: None for esp-csi, which can scale the chip's 8-bit codes to undo gain control."""

    name: str
    columns: tuple[str, ...]
    separator: bytes = b","
    full_scale: float | None = None

    @property
    def row(self) -> np.dtype[Any]:
        wide = {"local_timestamp": np.int64, "real_timestamp": np.float64}
        return np.dtype([(name, wide.get(name, np.int32)) for name in self.columns])


CSI_TOOL = Tool("esp32-csi-tool", (*RADIO, "real_time_set", "real_timestamp", "len"), b" ", 127.0)
TOOLS = {
    len(tool.columns): tool
    for tool in (
        CSI_TOOL,
        Tool("esp-csi", (*RADIO, "len", "first_word")),
        Tool("esp-csi radar", (*RADIO, "agc_gain", "fft_gain", "len", "first_word")),
        Tool("esp-csi c5/c6", (*C5_RADIO, "len", "first_word")),
    )
}


@dataclass(frozen=True)
class Esp32:
    """Codes are [packets, bins, 2], imaginary first, with every training field that the line holds."""

    tool: Tool
    bins: int

    @property
    def name(self) -> str:
        return self.tool.name

    def values(self, codes: Ints) -> Complexes:
        return from_pairs(codes[..., ::-1])

    def frames(self, packets: Packets, unframed: Counter[str]) -> Iterator[Frames]:
        return training_fields(packets, self.tool.full_scale, unframed)


class Esp32Scanner(Scanner):
    suffix = ".csv"

    def __init__(self) -> None:
        super().__init__()
        self.clock = MicrosecondClock()

    def scan(self, data: bytes) -> tuple[list[Packets], int]:
        used = data.rfind(b"\n") + 1
        if len(data) - used > MAX_LINE_BYTES:
            used = max(data.rfind(MARKER), len(data) - MAX_LINE_BYTES)
        return self._decode(data[:used]), used

    def finish(self) -> list[Packets]:
        last = self.pending.rfind(MARKER)
        if MARKER.startswith(self.pending) or (last >= 0 and b"]" not in self.pending[last:]):
            whole, self.pending = self.pending[: max(last, 0)], self.pending[max(last, 0) :]
            return self._decode(whole)
        return self.feed(b"\n")

    def _decode(self, text: bytes) -> list[Packets]:
        parts = OPENING.split(text)
        counters, macs, heads, values = parts[1::4], parts[2::4], parts[3::4], []
        self.skipped.update(_leftovers(parts[0]))
        for rest in parts[4::4]:
            numbers, closed, after = rest.partition(b"]")
            values.append(numbers.strip() if closed else b"")
            if not closed or len(after) > 3:
                self.skipped.update(_leftovers((after if closed else rest).partition(b"\n")[2]))
        address = {mac: int(mac.replace(b":", b""), 16) if MAC.fullmatch(mac) else -1 for mac in set(macs)}
        fields: Fields = {"record": self.number(len(macs)), "mac": np.array([address[mac] for mac in macs], np.int64)}
        groups: list[Packets] = []
        for columns, rows in split_by(np.array([head.count(b",") for head in heads])):
            if columns not in TOOLS:
                self.skipped[DAMAGED_LINE] += len(rows)
                continue
            texts = ([column[row] for row in rows.tolist()] for column in (counters, heads, values))
            groups += self._groups(TOOLS[columns], {name: column[rows] for name, column in fields.items()}, *texts)
        return self._timed(groups)

    def _groups(
        self, tool: Tool, fields: Fields, counters: list[bytes], head_texts: list[bytes], value_texts: list[bytes]
    ) -> Iterator[Packets]:
        if tool is not CSI_TOOL:
            fields["sequence"] = np.array([int(text) if text.isdigit() else -1 for text in counters])
        heads, heads_read = read_table(head_texts, tool.row)
        values, counts, values_read = read_integers(value_texts, tool.separator)
        fields |= {name: heads[name] for name in tool.columns}
        read = heads_read & values_read & (np.abs(heads["rssi"]) <= 128) & (fields["mac"] >= 0)
        firsts = np.cumsum(counts) - counts
        for count, alike in split_by(counts):
            codes = sliding_window_view(values, count)[firsts[alike]]
            chosen = self._whole(tool, heads["len"][alike], codes, read[alike])
            if len(chosen):
                columns = {name: column[alike[chosen]] for name, column in fields.items()}
                yield Packets(Esp32(tool, count // 2), columns, codes[chosen].reshape(len(chosen), -1, 2))

    def _whole(self, tool: Tool, declared: Ints, values: Ints, read: Bools) -> Ints:
        """The rows whose header and values agree, of lines that all have the same number of values."""
        count = values.shape[1]
        whole = read.copy()
        not_pairs = np.zeros(len(read), bool)
        if tool is CSI_TOOL:
            # This tool often prints the first 128 values alone. Its other builds print one value a bin, unmarked.
            lowest, highest = values.min(axis=1), values.max(axis=1)
            one_a_bin = (2 * count == declared) | ((count == 64) & (declared > 128))
            not_pairs = one_a_bin & (~read | (lowest >= 0) | ((lowest >= -3) & (highest <= 3)))
            whole &= ((declared == count) | ((count == 128) & (declared > 128))) & (lowest >= -128) & (highest <= 127)
        else:
            whole &= declared == count
        reason = "amplitudes or phases in place of I/Q (build the tool with CSI_RAW)"
        chosen, whole = keep(~not_pairs, reason, self.skipped, np.arange(len(read)), whole)
        (chosen,) = keep(whole & (count % 2 == 0 and count <= MAX_VALUES), DAMAGED_LINE, self.skipped, chosen)
        return chosen

    def _timed(self, groups: list[Packets]) -> list[Packets]:
        """Adds `time_ns`. The groups share one clock, so it is unwrapped over all of them in file order."""
        if groups:
            order = np.argsort(np.concatenate([group.fields["record"] for group in groups]))
            ticks = np.concatenate([group.fields["local_timestamp"] for group in groups]) % 2**32
            ticks[order] = self.clock.nanoseconds(ticks[order])
            for group, time_ns in zip(groups, np.split(ticks, np.cumsum(list(map(len, groups)))), strict=False):
                group.fields["time_ns"] = time_ns
        return groups


def _leftovers(text: bytes) -> Iterator[str]:
    """Why each line between two records is not one. Times and colours that a terminal adds to a record are no line."""
    *lines, before_record = text.split(b"\n")
    for line in [*lines, before_record] if MARKER in before_record else lines:
        if not line.strip() or line.removeprefix(BOM_UTF8).startswith(b"type,"):
            continue
        if MARKER not in line:
            yield "line without CSI"
        elif b"[" not in line and re.search(rb",[A-Za-z0-9+/]{64}", line):
            yield "base64 values (set the radar example to decimal output)"
        else:
            yield DAMAGED_LINE
