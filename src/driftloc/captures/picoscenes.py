"""Files of PicoScenes, from the Intel AX200, AX210 and 5300 and the QCA9300. A frame is a list of named segments."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from driftloc.arrays import Ints
from driftloc.captures import atheros, feitcsi, intel
from driftloc.captures.cards import UNKNOWN_TONES, Card, ax_packets, frame_fields
from driftloc.captures.packets import Fields, Packets, split_by
from driftloc.captures.records import DAMAGED, MicrosecondClock, SizedScanner, gather, keep, record_type

MAGIC, MAGIC_AT = b"\x15\x03\x15\x20", 4
HEAD = record_type(size=(0, "<u4"), version=(8, "<u2"), segments=(10, "u1"))
SEGMENT = record_type(size=(0, "<u4"), name_bytes=(4, "u1"), name=(4, "<u4"))
BASIC, EXTRA, CSI = (int.from_bytes(name, "little") for name in (b"RxS", b"MVM", b"CSI"))
MOST_SEGMENTS = 16
NOISE_AT = np.array([0, 21, 23, 27, 35, 37])
"""By the version of RxSBasic. RSSI follows: in all, and at each antenna. Up to version 2 it is over the noise."""
CHIPS = {0x2000: "ax200", 0x2100: "ax200", 0x5300: "iwl5300", 0x9300: "qca9300"}
PAIR_BYTES = {"ax200": 4, "iwl5300": 2, "qca9300": 2.5}
OTHER_DEVICE = "PicoScenes frame of a radio that is not read (save its CSI as an .npz)"
NEWER = "PicoScenes segment of an unknown version (save its CSI as an .npz)"


@cache
def _csi_head(version: int) -> np.dtype[Any]:
    fields = [("device", "<u2"), *[("firmware", "u1")] * (version > 3), ("modulation", "i1"), ("megahertz", "<u2")]
    fields += [("radio", "V20"), ("tones", "<u2"), ("streams", "u1"), ("receivers", "u1"), ("extra_streams", "u1")]
    fields += [*[("count", "<u2")] * (version > 2), ("selection", "u1"), *[("offset", "<i2")] * (version > 1)]
    return np.dtype([*fields, ("size", "<u4")])


class PicoScanner(SizedScanner):
    size_field, size_at, overhead, largest, magic, suffix = "<I", 0, MAGIC_AT, 1 << 24, MAGIC, ".csi"

    def __init__(self) -> None:
        super().__init__()
        self._clock = MicrosecondClock()

    def search(self, data: bytes, at: int) -> int | None:
        found = data.find(MAGIC, at + MAGIC_AT)
        return None if found < 0 else found - MAGIC_AT

    def scan(self, data: bytes) -> tuple[list[Packets], int]:
        starts, used = self.walk(data, 0)
        if not len(starts):
            return [], used
        places = self.number(len(starts)), *_places(data, starts)
        record, basic, extra, csi, frame, ends = keep(places[4] <= places[5] + 4, DAMAGED, self.skipped, *places)
        basic_version, version = gather(data, basic - 2, "<u2"), gather(data, csi - 2, "<u2")
        known = (basic > 0) & (csi > 0) & (basic_version - 1 < len(NOISE_AT) - 1) & (version - 1 < 4)
        columns = record, basic, basic_version, extra, csi, version, frame, ends
        record, basic, basic_version, extra, csi, version, frame, ends = keep(known, NEWER, self.skipped, *columns)
        if not len(record):
            return [], used
        fields: Fields = {"record": record, "time_ns": self._times(data, basic, basic_version, extra)}
        fields |= frame_fields(data, frame, ends - frame) | _levels(data, basic, basic_version)
        return [
            group
            for own, rows in split_by(version)
            for group in self._groups(data, csi[rows], frame[rows], _csi_head(own), fields, rows)
        ], used

    def _times(self, data: bytes, basic: Ints, version: Ints, extra: Ints) -> Ints:
        """The host's clock from version 4 on, and else the card's. An AX200 has that in a segment of its own."""
        ticks = gather(data, np.where(extra > 0, extra + feitcsi.CLOCK_AT, basic) + 2, "<u4")
        host_ns = gather(data, basic + 10, "<i8")
        return np.where((version > 3) & (host_ns > 0), host_ns, self._clock.nanoseconds(ticks))

    def _groups(
        self, data: bytes, starts: Ints, ends: Ints, head: np.dtype[Any], fields: Fields, places: Ints
    ) -> Iterator[Packets]:
        heads, starts = gather(data, starts, head), starts + head.itemsize
        heads, starts, places = keep(starts + heads["size"] <= ends, DAMAGED, self.skipped, heads, starts, places)
        shapes = np.zeros(len(heads), np.uint64)
        for name in ("device", "megahertz", "tones", "receivers", "streams", "size"):
            shapes = shapes * np.uint64(65_599) + heads[name]
        for _, rows in split_by(shapes):
            first = dict(zip(head.names or (), heads[rows[0]].item(), strict=True))
            chip, receivers, streams, tones = (
                CHIPS.get(first["device"], ""),
                first["receivers"],
                first["streams"],
                first["tones"],
            )
            card = Card("picoscenes", chip, receivers, streams, tones, first["megahertz"])
            # An 802.11n frame can sound more streams than it carries.
            sounded = int(
                (first["size"] - 12 * (chip == "iwl5300")) / max(1, receivers * tones * PAIR_BYTES.get(chip, 1))
            )
            if not chip or not (0 < receivers <= 3 and 0 < streams <= sounded <= 4 and card.megahertz <= 160):
                self.skipped[DAMAGED if chip else OTHER_DEVICE] += len(rows)
            elif not card.is_known:
                self.skipped[UNKNOWN_TONES] += len(rows)
            else:
                # The older cards' figures for each antenna are not in dBm.
                at = places[rows]
                own = {name: column[at] for name, column in fields.items() if chip == "ax200" or "rssi_" not in name}
                if chip == "ax200":
                    yield ax_packets(data, starts[rows], card, own)
                elif chip == "iwl5300":
                    codes = intel.unpack(data, starts[rows], receivers, sounded, heads["selection"][rows])
                    yield card.packets(own, codes[:, :, :streams])
                else:
                    yield card.packets(
                        own, atheros.unpack(data, starts[rows], receivers, sounded, tones)[:, :, :streams]
                    )


def _places(data: bytes, starts: Ints) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    """The bodies of each frame's segments BASIC, EXTRA and CSI, or 0; its first 802.11 frame; and its end."""
    heads = gather(data, starts, HEAD)
    is_list = heads["version"] > 1  # Of 802.11 frames, with their number and each one's size.
    at, bodies = starts + HEAD.itemsize + 2 * is_list, np.zeros((3, len(starts)), np.intp)
    for index in range(min(heads["segments"].max(), MOST_SEGMENTS)):
        segment, has_more = gather(data, at, SEGMENT), index < heads["segments"]
        is_named = (segment["name"] >> 8 == np.array([[BASIC], [EXTRA], [CSI]])) & has_more
        np.copyto(bodies, at + 7 + segment["name_bytes"], where=is_named & (bodies == 0))
        at = at + has_more * (4 + segment["size"].astype(np.intp))
    return bodies[0], bodies[1], bodies[2], at + 4 * is_list, starts + MAGIC_AT + heads["size"]


def _levels(data: bytes, basic: Ints, version: Ints) -> Fields:
    noise, *levels = gather(data, basic + NOISE_AT[version], ("i1", 4)).T.astype(np.int16)
    dbm = np.array(levels) + noise * (version < 3)
    return dict(zip(("rssi", "rssi_a", "rssi_b"), dbm * (dbm > -128), strict=True))
