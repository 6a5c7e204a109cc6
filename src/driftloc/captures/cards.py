"""Packets that hold a whole frame, on its occupied tones alone: those of FeitCSI, PicoScenes and the Atheros tool."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from driftloc.arrays import Bools, Complexes, Ints
from driftloc.captures import intel
from driftloc.captures.grids import PILOTS, sent_subcarriers
from driftloc.captures.packets import EMPTY, NO_ADDRESS, Fields, Frames, Packets, from_pairs, is_filled, known_dbm
from driftloc.captures.records import gather, keep, record_type
from driftloc.captures.rotation import Rotation
from driftloc.captures.stream import UNKNOWN_KIND, Layout

FFT_SIZES = {52: 64, 56: 64, 114: 128, 242: 256, 484: 512}
"""By the number of tones, up to 802.11ac."""
HE_DENSITY = 4  # 802.11ax tones to one of the older grid.
HE_TONES = {242: (2, 122), 484: (3, 244), 996: (3, 500)}
"""The innermost and outermost k. 160 MHz is two of the last."""
HE_PILOTS = {
    242: (22, 48, 90, 116),
    484: (10, 36, 78, 104, 144, 170, 212, 238),
    996: (24, 92, 158, 226, 266, 334, 400, 468),
}
PADDED = {498: (242, 256), 2020: (996, 1024)}
"""At 160 MHz, the tones that firmware can insert between the halves."""
UNKNOWN_TONES = "a number of tones that is not read (capture single-user frames of 802.11a to ax)"
ANONYMOUS = "an ACK or CTS frame, which names no transmitter (capture data frames or beacons)"
ACK, CTS = 0xD4, 0xC4
FRAME_HEAD = record_type(frame_control=(0, "u1"), mac=(10, ">u8"), sequence=(22, "<u2"))


@dataclass(frozen=True)
class Card:
    """Codes are [packets, receivers, streams, tones, 2], the tones ascending. chip: ax200, iwl5300 or qca9300.

    Fields have `rssi`, and may have each antenna's as `rssi_a` and so on. All are in dBm, or else not negative.
    """

    tool: str
    chip: str
    receivers: int
    streams: int
    tones: int
    megahertz: int

    @property
    def name(self) -> str:
        return f"{self.tool} {self.chip}"

    @property
    def is_known(self) -> bool:
        return _grid(self) is not None

    def values(self, codes: Ints) -> Complexes:
        return from_pairs(codes)

    def packets(self, fields: Fields, codes: Ints) -> Packets:
        shape = {"receivers": self.receivers, "streams": self.streams, "megahertz": self.megahertz}
        return Packets(self, fields | {name: np.full(len(codes), own, np.uint8) for name, own in shape.items()}, codes)

    def frames(self, packets: Packets, unframed: Counter[str]) -> Iterator[Frames]:
        fields, grid = packets.fields, _grid(self)
        assert grid is not None
        names = [f"rssi_{name}" for name in "abc"[: self.receivers]]
        rssi = np.column_stack(
            [fields[name] for name in (names if self.receivers > 1 and names[-1] in fields else ["rssi"])]
        )
        rows, filled = np.arange(len(packets)), is_filled(packets.codes)
        if "frame_control" in fields:
            rows, filled = keep(~_is_anonymous(fields["frame_control"]), ANONYMOUS, unframed, rows, filled)
        (rows,) = keep(filled, EMPTY, unframed, rows)
        if len(rows):
            layout, bins, rotation = grid
            yield Frames(layout, rows[:, None], known_dbm(rssi[rows]), bins, rotation)


def ax_packets(data: bytes, starts: Ints, card: Card, fields: Fields) -> Packets:
    """From the int16 pairs of an AX200 or AX210. `card` counts any padding among its tones, and the result does not."""
    codes = gather(data, starts, ("<i2", (card.receivers, card.streams, card.tones, 2)))
    if card.tones in PADDED:
        codes = np.delete(codes, slice(*PADDED[card.tones]), axis=3)
    return replace(card, tones=codes.shape[3]).packets(fields, codes)


def frame_fields(data: bytes, starts: Ints, sizes: Ints) -> Fields:
    """What the 802.11 frames at `starts` say of themselves, if their `sizes` in bytes reach that far."""
    head = gather(data if starts[-1] + FRAME_HEAD.itemsize <= len(data) else data + bytes(32), starts, FRAME_HEAD)
    control = np.where(sizes > 0, head["frame_control"], UNKNOWN_KIND << 2).astype(np.uint8)
    is_named = (sizes >= 16) & ~_is_anonymous(control)
    return {
        "mac": np.where(is_named, (head["mac"] >> 16).astype(np.int64), NO_ADDRESS),
        "frame_control": control,
        "sequence": head["sequence"] * (sizes >= FRAME_HEAD.itemsize),
    }


def _is_anonymous(frame_control: Ints) -> Bools:
    return (frame_control == ACK) | (frame_control == CTS)


@cache
def _grid(card: Card) -> tuple[Layout, Ints | None, Rotation] | None:
    """Its layout, where that one's subcarriers are stored, and the rotation of its tones. None if it is not known."""
    tones, size = card.tones - np.diff(PADDED.get(card.tones, (0, 0))).item(), card.megahertz * 64 // 20
    if card.chip == "iwl5300":
        k = intel.SUBCARRIERS.get(size)
        return (Layout(size, k, k, card.receivers, card.streams, 127.0), None, "kept") if k and tones == 30 else None
    if is_he := FFT_SIZES.get(tones) != size and tones > 52:
        half = min(tones, max(HE_TONES))
        if size != {242: 64, 484: 128, 996: 256, 1992: 512}.get(tones):
            return None
        (inner, outer), centres = HE_TONES[half], (0,) if half == tones else (-512, 512)
        stored = [centre + k for centre in centres for k in range(-outer, outer + 1) if abs(k) >= inner]
        pilots = {centre + side * k for centre in centres for side in (-1, 1) for k in HE_PILOTS[half]}
    elif tones in FFT_SIZES:
        size = FFT_SIZES[tones]
        stored = sent_subcarriers(size, legacy=tones == 52)
        pilots = {side * k for side in (-1, 1) for k in PILOTS[size] if card.chip == "ax200"}
    else:
        return None
    density = HE_DENSITY if is_he else 1
    position = {k // density: at for at, k in enumerate(stored) if k % density == 0 and k not in pilots}
    # Frames of every kind share the grid of 802.11n and ac, on which those need no reordering.
    grid, rail = tuple(sent_subcarriers(size)), 511.0 if card.chip == "qca9300" else None
    layout = Layout(size, grid, tuple(k for k in grid if k in position), card.receivers, card.streams, rail)
    bins = None if tuple(stored) == grid else np.array([position.get(k, -1) for k in grid])
    return layout, bins, "none" if is_he else "either way"
