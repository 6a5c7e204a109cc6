"""Logs of the Atheros CSI Tool, in the byte order of the host that made them."""

import re
import struct
from functools import cache
from typing import Any

import numpy as np

from driftloc.arrays import Ints
from driftloc.captures.cards import Card, frame_fields
from driftloc.captures.packets import Fields, Packets, split_by
from driftloc.captures.records import DAMAGED, MicrosecondClock, SizedScanner, bit_fields, gather, keep, record_type

SHAPE_AT, CSI_AT = 18, 27
SHAPE = re.compile(rb"[\x38\x72][\1-\3][\1-\3]")
MEGAHERTZ = {56: 20, 114: 40}
NOISE_FLOOR_DBM = -95  # The driver gives RSSI in dB above it, and 128 for none.
NO_CSI = "record without CSI (the card measures only 802.11n sounding frames: send those from a second Atheros card)"


@cache
def _head(order: str) -> np.dtype[Any]:
    words = {"size": (0, "u2"), "clock_us": (2, "u8"), "csi_bytes": (10, "u2"), "channel": (12, "u2")}
    names = "error", "noise", "rate", "wide", "tones", "receivers", "streams", "rssi", "rssi_a", "rssi_b", "rssi_c"
    return record_type(
        **{name: (at, order + kind) for name, (at, kind) in words.items()},
        **{name: (14 + at, "u1") for at, name in enumerate(names)},
    )


def find(data: bytes, at: int = 0, end: int | None = None, orders: str = "<>") -> tuple[int, str] | None:
    """The start and byte order of a record whose lengths agree with its shape. A file has no header."""
    for found in SHAPE.finditer(data, at + SHAPE_AT, end or len(data)):
        (tones, receivers, streams), start = found[0], found.start() - SHAPE_AT
        for order in orders:
            size, csi_bytes = struct.unpack_from(f"{order}H8xH", data, start)
            if (
                0 <= csi_bytes - tones * receivers * streams * 5 // 2 < 4
                and 0 <= size + 2 - CSI_AT - csi_bytes < 1 << 13
            ):
                return start, order
    return None


def recognise(opening: bytes, end: int) -> AtherosScanner | None:
    """Some files open with a byte that marks their order. Records without CSI may come before the first with it."""
    if (found := find(opening, 0, end)) is None:
        return None
    (start, order), at = found, 0
    while at < start:
        at += 2 + struct.unpack_from(f"{order}H", opening, at)[0]
    return AtherosScanner(order, int(at != start and opening[0] in (0, 0xFF)))


class AtherosScanner(SizedScanner):
    """skip: the bytes before its first record."""

    size_at, overhead, largest = 0, 2, 1 << 14

    def __init__(self, order: str, skip: int) -> None:
        super().__init__()
        self._order, self._skip, self._clock = order, skip, MicrosecondClock()
        self.size_field = f"{order}H"

    def search(self, data: bytes, at: int) -> int | None:
        found = find(data, at, orders=self._order)
        return None if found is None else found[0]

    def scan(self, data: bytes) -> tuple[list[Packets], int]:
        (starts, used), self._skip = self.walk(data, self._skip), 0
        columns = gather(data, starts, _head(self._order)), starts, self.number(len(starts))
        heads, starts, record = keep(columns[0]["csi_bytes"] > 0, NO_CSI, self.skipped, *columns)
        receivers, streams, tones = (heads[name].astype(int) for name in ("receivers", "streams", "tones"))
        payload = heads["size"] - (CSI_AT - 2) - heads["csi_bytes"].astype(int)
        spare = heads["csi_bytes"] - tones * receivers * streams * 5 // 2
        agree = (spare >= 0) & (spare < 4) & (payload >= 0) & ((tones == 56) | (tones == 114))
        agree &= (np.minimum(receivers, streams) > 0) & (np.maximum(receivers, streams) <= 3)
        shaped = heads, starts, record, payload, (tones * 4 + receivers) * 4 + streams
        heads, starts, record, payload, shapes = keep(agree, DAMAGED, self.skipped, *shaped)
        time_ns = self._clock.nanoseconds((heads["clock_us"] % 2**32).astype(np.int64))
        groups = []
        for shape, rows in split_by(shapes):
            own, card = (
                heads[rows],
                Card("atheros", "qca9300", shape // 4 % 4, shape % 4, shape // 16, MEGAHERTZ[shape // 16]),
            )
            fields: Fields = {"record": record[rows], "time_ns": time_ns[rows]}
            fields |= frame_fields(data, starts[rows] + CSI_AT + own["csi_bytes"], payload[rows])
            fields |= {name: own[name].astype(np.uint16) for name in ("channel", "error", "rate")}
            fields |= {
                name: np.where(own[name] < 128, own[name] + np.int16(NOISE_FLOOR_DBM), 0)
                for name in ("rssi", "rssi_a", "rssi_b", "rssi_c")
            }
            codes = unpack(data, starts[rows] + CSI_AT, card.receivers, card.streams, card.tones)
            groups.append(card.packets(fields, codes))
        return groups, used


def unpack(data: bytes, starts: Ints, receivers: int, streams: int, tones: int) -> Ints:
    """int16 [packets, receivers, streams, tones, 2] from 10-bit pairs, imaginary first. The receiver varies fastest."""
    chain = np.arange(receivers)[:, None] + receivers * np.arange(streams)
    words = bit_fields(data, starts, 20 * (chain[..., None] + chain.size * np.arange(tones)).ravel())
    # Each number goes to the top of its half of a word, from where one shift extends its sign.
    imaginary = words << 22
    words >>= 4
    words &= 0xFFC0
    words |= imaginary
    halves = np.ascontiguousarray(words).view(np.int16)
    halves >>= 6
    return halves.reshape(len(starts), receivers, streams, tones, 2)
