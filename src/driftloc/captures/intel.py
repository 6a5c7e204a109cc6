"""Logs of the Linux 802.11n CSI Tool for the Intel 5300, and of the WSR Toolbox, whose records have a longer header."""

import re
import struct
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from driftloc.arrays import Complexes, Ints
from driftloc.captures.packets import EMPTY, Fields, Frames, Packets, commonest, from_pairs, is_filled, split_by
from driftloc.captures.records import MicrosecondClock, SizedScanner, bit_fields, gather, keep, record_type
from driftloc.captures.stream import Layout

CSI_CODE, CSI_AT = 0xBB, 23
HEAD = record_type(
    size=(0, ">u2"),
    code=(2, "u1"),
    clock_us=(3, "<u4"),
    sequence=(7, "<u2"),
    receivers=(11, "u1"),
    streams=(12, "u1"),
    rssi_a=(13, "u1"),
    rssi_b=(14, "u1"),
    rssi_c=(15, "u1"),
    noise=(16, "i1"),
    agc=(17, "u1"),
    antenna_selection=(18, "u1"),
    csi_bytes=(19, "<u2"),
    rate=(21, "<u2"),
    chains=(11, ">u2"),
)
KEPT = [name for name in HEAD.names or () if name not in ("size", "code", "csi_bytes", "chains")]
CSI_BYTES = np.pad(60 * np.outer((1, 2, 3), (1, 2, 3)) + 12, (1, 252), constant_values=-1).astype(np.int16).ravel()
"""By `chains`: the numbers of receivers and streams as two bytes."""
WSR_BYTES = 18
WSR_HEAD = record_type(seconds=(23, "<u4"), microseconds=(27, "<u4"), mac=(31, ">u8"), sequence=(37, "<u4"))
SUBCARRIERS = {64: (*range(-28, 0, 2), -1, *range(1, 28, 2), 28), 128: tuple(range(-58, 59, 4))}
RATE_40_MHZ = 0x800
RSSI_OFFSET_DB = 44
OTHER_ANTENNAS = "received on other antennas"


def _signature(receivers: int, streams: int, extra: int) -> bytes:
    csi_bytes = 60 * receivers * streams + 12
    parts = (
        struct.pack(">HB", csi_bytes + CSI_AT + extra - 2, CSI_CODE),
        bytes([receivers, streams]),
        csi_bytes.to_bytes(2, "little"),
    )
    return b"%b.{8}%b.{6}%b" % tuple(map(re.escape, parts))


# The file has no header, so it is known by a CSI record whose three lengths agree.
SIGNATURE = re.compile(
    b"|".join(_signature(*shape) for shape in product((1, 2, 3), (1, 2, 3), (0, WSR_BYTES))), re.DOTALL
)


@dataclass(frozen=True)
class Intel:
    """Codes are [packets, receivers, streams, 30, 2], the receivers in the order of the antennas A, B, C."""

    receivers: int
    streams: int
    name: str = "intel5300"

    def values(self, codes: Ints) -> Complexes:
        return from_pairs(codes)

    def antenna_sets(self, packets: Packets) -> Ints:
        """A bit for each of the antennas that a packet was received on [packets]."""
        return _antenna_sets(self.receivers)[1].take(packets.fields["antenna_selection"])

    def frames(self, packets: Packets, unframed: Counter[str]) -> Iterator[Frames]:
        fields = packets.fields
        antennas, in_use = (
            _antenna_sets(self.receivers)[0].take(fields["antenna_selection"], axis=0),
            self.antenna_sets(packets),
        )
        raw = np.column_stack([fields[f"rssi_{name}"] for name in "abc"])
        raw = raw if self.receivers == 3 else np.take_along_axis(raw, antennas, axis=1)
        rssi = np.where(raw > 0, raw - (fields["agc"][:, None] + np.float32(RSSI_OFFSET_DB)), np.float32("nan"))
        rows, filled = np.arange(len(packets)), is_filled(packets.codes)
        rows, filled = keep(in_use == commonest(in_use), OTHER_ANTENNAS, unframed, rows, filled)
        (rows,) = keep(filled, EMPTY, unframed, rows)
        for wide, chosen in split_by(fields["rate"][rows] & RATE_40_MHZ):
            size = 128 if wide else 64
            layout = Layout(size, SUBCARRIERS[size], SUBCARRIERS[size], self.receivers, self.streams, 127.0)
            yield Frames(layout, rows[chosen, None], rssi.take(rows[chosen], axis=0))


class IntelScanner(SizedScanner):
    size_field, size_at, overhead, largest = ">H", 0, 2, 4096

    def __init__(self) -> None:
        super().__init__()
        self.clock = MicrosecondClock()

    def search(self, data: bytes, at: int) -> int | None:
        found = SIGNATURE.search(data, at)
        return found and found.start()

    def scan(self, data: bytes) -> tuple[list[Packets], int]:
        starts, used = self.walk(data, 0)
        heads, record = gather(data, starts, HEAD), self.number(len(starts))
        is_csi = (gather(data, starts + 2, "u1") == CSI_CODE) & (starts + CSI_AT <= len(data))
        heads, starts, record = keep(is_csi, "not a CSI record", self.skipped, heads, starts, record)
        extra = heads["size"] - (heads["csi_bytes"] + np.int32(CSI_AT - 2))
        agree = (heads["csi_bytes"] == CSI_BYTES[heads["chains"]]) & (extra >= 0)
        columns = heads, starts, record, 2 * heads["chains"] + (extra == WSR_BYTES)
        heads, starts, record, shapes = keep(agree, "length contradicts the antenna counts", self.skipped, *columns)
        time_ns = self.clock.nanoseconds(heads["clock_us"])
        groups = []
        for shape, rows in split_by(shapes):
            is_wsr, (receivers, streams), own = shape % 2, divmod(shape // 2, 256), starts[rows]
            alike = gather(data, own, HEAD)
            fields: Fields = {"record": record[rows], "time_ns": time_ns[rows], **{name: alike[name] for name in KEPT}}
            fields |= _wsr_fields(gather(data, own, WSR_HEAD)) if is_wsr else {}
            codes = unpack(data, own + (CSI_AT + is_wsr * WSR_BYTES), receivers, streams, fields["antenna_selection"])
            groups.append(Packets(Intel(receivers, streams, "wsr" if is_wsr else Intel.name), fields, codes))
        return groups, used


def _wsr_fields(heads: NDArray[np.void]) -> Fields:
    """The host's clock, the transmitter, and that one's count of its frames in place of the receiver's."""
    microseconds = heads["seconds"].astype(np.int64) * 10**6 + heads["microseconds"]
    return {"time_ns": microseconds * 1000, "mac": heads["mac"] >> 16, "sequence": heads["sequence"]}


def unpack(data: bytes, starts: Ints, receivers: int, streams: int, selection: Ints) -> Ints:
    """int8 [packets, receivers, streams, 30, 2], in the order of the antennas that each `selection` byte names."""
    usual = commonest(selection)
    pairs = bit_fields(data, starts, _bit_positions(receivers, streams, usual)).astype("<u2", order="C")
    pairs, others = pairs.reshape(len(starts), receivers, -1), np.flatnonzero(selection != usual)
    if len(others):
        chains = np.argsort(_antennas(receivers)[selection[others]])
        pairs[others] = pairs[others[:, None], np.argsort(np.argsort(_antennas(receivers)[usual]))[chains]]
    return pairs.view(np.int8).reshape(len(starts), receivers, streams, 30, 2)


@cache
def _bit_positions(receivers: int, streams: int, selection: int) -> Ints:
    """Of each pair, by antenna, stream and subcarrier. The stream skips 3 bits before each subcarrier."""
    chains = streams * np.argsort(_antennas(receivers)[selection])[:, None] + np.arange(streams)
    return (3 + np.arange(30) * (16 * chains.size + 3) + 16 * chains[..., None]).ravel()


@cache
def _antenna_sets(receivers: int) -> tuple[Ints, Ints]:
    """By selection byte: the antennas in ascending order [256, receivers], and a bit for each of them [256]."""
    return np.sort(_antennas(receivers)), (1 << _antennas(receivers)).sum(axis=1)


@cache
def _antennas(receivers: int) -> Ints:
    """The antenna of each receive chain [256 selection bytes, receivers]. An invalid byte leaves chains in order."""
    antennas = np.arange(256)[:, None] >> 2 * np.arange(receivers) & 3
    valid = (np.diff(np.sort(antennas), append=3) > 0).all(axis=1, keepdims=True)
    return np.where(valid, antennas, np.arange(receivers))
