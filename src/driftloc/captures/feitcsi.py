"""Records of FeitCSI, for the Intel AX200 and AX210."""

import re
import struct

import numpy as np

from driftloc.captures.cards import UNKNOWN_TONES, Card, ax_packets
from driftloc.captures.packets import Fields, Packets, split_by
from driftloc.captures.records import DAMAGED, MicrosecondClock, SizedScanner, gather, keep, record_type

HEAD_BYTES, CHAINS_AT, CLOCK_AT, MOST_TONES = 272, 46, 88, 2048
HEAD = record_type(
    size=(0, "<u4"),
    host_us=(12, "<u8"),
    receivers=(CHAINS_AT, "u1"),
    streams=(CHAINS_AT + 1, "u1"),
    tones=(52, "<u4"),
    rssi_a=(60, "<u4"),
    rssi_b=(64, "<u4"),
    mac=(68, ">u8"),
    clock_us=(CLOCK_AT, "<u4"),
    rate=(92, "<u4"),
)
CHAINS_AND_TONES = re.compile(rb"(?=([\1\2][\1\2].{4}.[\0-\7]\0\0))", re.DOTALL)
HOST_TIMES_US = 10**15, 9 * 10**15  # From 2001 until nanoseconds overflow.


def find(data: bytes, at: int = 0, end: int | None = None) -> int | None:
    """A file has no header, so a record is known by a size that agrees with its shape."""
    for found in CHAINS_AND_TONES.finditer(data, at + CHAINS_AT, end or len(data)):
        (receivers, streams, tones), start = struct.unpack("<BB4xI", found[1]), found.start() - CHAINS_AT
        if tones and struct.unpack_from("<I", data, start)[0] == 4 * receivers * streams * tones:
            return start
    return None


class FeitScanner(SizedScanner):
    size_field, size_at, overhead, largest, suffix = "<I", 0, HEAD_BYTES, 16 * MOST_TONES, ".csi"

    def __init__(self) -> None:
        super().__init__()
        self._clock = MicrosecondClock()

    def search(self, data: bytes, at: int) -> int | None:
        return find(data, at)

    def scan(self, data: bytes) -> tuple[list[Packets], int]:
        starts, used = self.walk(data, 0)
        heads, record = gather(data, starts, HEAD), self.number(len(starts))
        receivers, streams, tones = (heads[name].astype(np.int64) for name in ("receivers", "streams", "tones"))
        agree = (heads["size"] == 4 * receivers * streams * tones) & (np.maximum(receivers, streams) <= 2)
        shapes = ((tones * 4 + receivers) * 4 + streams) * 8 + (heads["rate"] >> 11 & 7)
        heads, starts, record, shapes = keep(agree, DAMAGED, self.skipped, heads, starts, record, shapes)
        is_host = (heads["host_us"] > HOST_TIMES_US[0]) & (heads["host_us"] < HOST_TIMES_US[1])
        time_ns = np.where(
            is_host, heads["host_us"].astype(np.int64) * 1000, self._clock.nanoseconds(heads["clock_us"])
        )
        groups = []
        for _, rows in split_by(shapes):
            own = heads[rows]
            first = dict(zip(HEAD.names or (), own[0].item(), strict=True))
            megahertz = 20 << min(first["rate"] >> 11 & 7, 3)
            card = Card("feitcsi", "ax200", first["receivers"], first["streams"], first["tones"], megahertz)
            if not card.is_known:
                self.skipped[UNKNOWN_TONES] += len(rows)
                continue
            fields: Fields = {
                "record": record[rows],
                "time_ns": time_ns[rows],
                "mac": (own["mac"] >> 16).astype(np.int64),
            }
            fields |= {name: -np.where(own[name] < 128, own[name], 0).astype(np.int16) for name in ("rssi_a", "rssi_b")}
            weakest_first = np.sort([fields["rssi_a"], fields["rssi_b"]], axis=0)
            fields |= {"rssi": np.where(weakest_first[1] < 0, *weakest_first[::-1]), "rate": own["rate"]}
            groups.append(ax_packets(data, starts[rows] + HEAD_BYTES, card, fields))
        return groups, used
