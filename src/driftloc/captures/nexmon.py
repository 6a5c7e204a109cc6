"""Nexmon CSI datagrams: their headers and number formats."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftloc.arrays import Complexes, Ints
from driftloc.captures.grids import trusted_bins
from driftloc.captures.nexmon_frames import assemble
from driftloc.captures.packets import Fields, Frames, Packets, from_pairs, split_by, to_pairs
from driftloc.captures.records import gather, keep, record_type, view_or_gather

OTHER_TRAFFIC = "not a CSI packet"
MAGIC = 0x1111
WIDTH_CODES = {64: 2, 128: 3, 256: 4}


@dataclass(frozen=True)
class Header:
    """A firmware's header. CSI starts at `size`, and `trailer` bytes follow it."""

    name: str
    size: int
    fields: np.dtype[Any]
    overwrites_bins: bool = False
    trailer: int = 0


def _common(mac: int, sequence: int, chain: int) -> dict[str, tuple[int, str]]:
    # The address is read as 8 bytes, of which the last two are shifted out.
    return {"mac": (mac, ">u8"), "sequence": (sequence, "<u2"), "chain": (chain, "<u2"), "chanspec": (chain + 2, "<u2")}


_RSSI18 = {**_common(4, 10, 12), "chip": (16, "<u2"), "rssi": (2, "i1"), "frame_control": (3, "u1")}
_GAINS = ("elna", "lna1", "lna2", "mixer", "lpf0", "lpf1", "dvga", "tr_loss")
_GAIN70 = {f"{name}_{i}": (18 + 6 * stage + i, "i1") for stage, name in enumerate(_GAINS) for i in range(6)}
MAGIC4 = Header("magic4", 18, record_type(**_common(4, 10, 12), chip=(16, "<u2")))
RSSI18 = Header("rssi18", 18, record_type(**_RSSI18), overwrites_bins=True)
RSSI20 = Header(
    "rssi20", 20, record_type(**_common(6, 12, 14), chip=(18, "<u2"), rssi=(4, "i1"), frame_control=(5, "u1"))
)
PLUS44 = Header(
    "plus44", 44, record_type(**_common(10, 24, 38), chip=(42, "<u2"), rssi=(26, "<i2"), frame_control=(22, "u1"))
)
GAIN70 = Header("gain70", 70, record_type(**_RSSI18, **_GAIN70, agc_gain=(66, "<i2")), overwrites_bins=True)
UBILOCATE = Header("ubilocate", 18, record_type(**_common(4, 10, 12), counter=(16, "<u2")), trailer=128)
HEADERS = MAGIC4, RSSI18, RSSI20, PLUS44, GAIN70, UBILOCATE
# Only its length gives a datagram's header away. MAGIC4 shares RSSI18's, and has two more bytes of magic.
BY_LENGTH = {header.size + 4 * bins + header.trailer: (header, bins) for header in HEADERS[1:] for bins in WIDTH_CODES}
REFUSED_LENGTHS = {
    **dict.fromkeys((270, 526, 1034, 1038), "2018 extractor header, which is not supported (use nexmon_csi)"),
    18 + 4 * 512: "160 MHz CSI, which is not supported (capture at 80 MHz or less)",
}


@dataclass(frozen=True)
class Numbers:
    """A chip's 4 bytes per bin: two int16, or sign, magnitude, sign, magnitude and a shared exponent."""

    name: str
    magnitude_bits: int = 0
    exponent_bits: int = 0

    @property
    def bits(self) -> int:
        return 2 * (self.magnitude_bits + 1) + self.exponent_bits


NUMBERS = INT16, BCM4358, BCM4366C0 = Numbers("int16"), Numbers("bcm4358", 8, 5), Numbers("bcm4366c0", 11, 6)
CHIPS = {0x0001: INT16, 0x0065: INT16, 0x0003: BCM4358, 0x006A: BCM4366C0}
INT16_FULL_SCALE = 8191.0
FLOAT_GAIN_BITS = 10  # One fixed power of 2 brings packed floats to about the size of the other chips' codes.


@dataclass(frozen=True)
class Nexmon:
    header: Header
    numbers: Numbers
    bins: int

    @property
    def name(self) -> str:
        return f"nexmon {self.header.name} {self.numbers.name}"

    def values(self, codes: NDArray[Any]) -> Complexes:
        if self.numbers == INT16:
            return from_pairs(codes)
        magnitude_bits, exponent_bits = self.numbers.magnitude_bits, self.numbers.exponent_bits
        words = codes.view("<i4")
        exponent = (words << 32 - exponent_bits >> 32 - exponent_bits) + FLOAT_GAIN_BITS
        parts = np.stack([words >> exponent_bits + magnitude_bits + 1, words >> exponent_bits], axis=-1)
        signed = (parts & (1 << magnitude_bits) - 1) * (1 - 2 * (parts >> magnitude_bits & 1))
        return np.ldexp(signed.astype(np.float32), exponent[..., None]).view(np.complex64)[..., 0]

    def frames(self, packets: Packets, unframed: Counter[str]) -> Iterator[Frames]:
        status_bins = (28, 29, 30) if self.bins == 64 else (0, 1, 2)
        full_scale = INT16_FULL_SCALE if self.numbers == INT16 else None
        lost = status_bins if self.header.overwrites_bins else ()
        found = assemble(packets, 2**32 - 2**self.numbers.exponent_bits, full_scale, lost, unframed)
        is_ordered = self.header is not MAGIC4 or self.numbers != INT16
        return found if is_ordered else (replace(frames, rotation="either way") for frames in found)

    @classmethod
    def named(cls, name: str, bins: int) -> Nexmon:
        every = (cls(header, numbers, bins) for header in HEADERS for numbers in NUMBERS)
        return {own.name: own for own in every}[name]

    def codes(self, csi: Complexes) -> NDArray[Any]:
        """The inverse of `values`."""
        if self.numbers == INT16:
            return to_pairs(csi)
        magnitude_bits, exponent_bits = self.numbers.magnitude_bits, self.numbers.exponent_bits
        parts = np.array([csi.real, csi.imag])
        exponent = np.frexp(np.abs(parts).max(axis=0))[1] - magnitude_bits - FLOAT_GAIN_BITS
        exponent = np.maximum(exponent, -(2 ** (exponent_bits - 1)))
        real, imag = np.ldexp(np.abs(parts), -exponent - FLOAT_GAIN_BITS).astype(int) | (parts < 0) << magnitude_bits
        return ((real << magnitude_bits + 1 | imag) << exponent_bits | exponent % 2**exponent_bits).astype(np.uint32)


def decode(
    data: bytes, starts: Ints, sizes: Ints, captured: Ints, time_ns: Ints, record: Ints, skipped: Counter[str]
) -> list[Packets]:
    """The CSI in the UDP payloads of `sizes` bytes at `starts`, of which `captured` bytes are present."""
    magic = gather(data, starts, ("<u2", 2))
    opens_right = (magic[:, 0] == MAGIC) & (np.minimum(sizes, captured) >= 4)
    columns = keep(opens_right, OTHER_TRAFFIC, skipped, sizes, captured, magic[:, 1], starts, time_ns, record)
    reason = "cut by the snap length (capture with tcpdump -s 0)"
    sizes, _, more_magic, starts, time_ns, record = keep(columns[0] <= columns[1], reason, skipped, *columns)
    groups: list[Packets] = []
    for key, rows in split_by(2 * sizes + (more_magic == MAGIC)):
        size, long_magic = divmod(key, 2)
        if size not in BY_LENGTH:
            skipped[REFUSED_LENGTHS.get(size, "Nexmon magic with an unknown length")] += len(rows)
            continue
        header, bins = BY_LENGTH[size]
        header = MAGIC4 if header is RSSI18 and long_magic else header
        groups += _packets(data, header, bins, starts[rows], time_ns[rows], record[rows], skipped)
    return groups


def _packets(
    data: bytes, header: Header, bins: int, starts: Ints, time_ns: Ints, record: Ints, skipped: Counter[str]
) -> Iterator[Packets]:
    heads = gather(data, starts, header.fields)
    right_width = heads["chanspec"] >> 11 & 7 == WIDTH_CODES[bins]
    reason = "channel width contradicts the length"
    heads, starts, time_ns, record = keep(right_width, reason, skipped, heads, starts, time_ns, record)
    fields: Fields = {"record": record, "time_ns": time_ns, **{name: heads[name] for name in heads.dtype.names or ()}}
    fields["mac"] = fields["mac"] >> 16
    chain = fields.pop("chain")
    chain = (chain | chain >> 8).astype(np.uint8)  # bcm4366c0 can use the high byte.
    core, stream = (chain >> 2 & 3, chain & 3) if header is UBILOCATE else (chain & 7, chain >> 3 & 7)
    fields |= {"core": core, "stream": stream}
    words = view_or_gather(data, starts + header.size, ("<u4", bins))
    for index, rows in split_by(_number_formats(fields.get("chip"), words)):
        numbers = NUMBERS[index]
        codes = words.view("<i2").reshape(-1, bins, 2) if numbers is INT16 else words
        packets = Packets(Nexmon(header, numbers, bins), fields, codes)
        yield packets if len(rows) == len(packets) else packets[rows]


def _number_formats(chips: Ints | None, words: Ints) -> Ints:
    """Each packet's index into NUMBERS.

    Older firmware names no chip. A packed float gives itself away by its unused top bits and negative exponent.
    """
    indices = np.full(len(words), NUMBERS.index(BCM4366C0), np.uint8)
    for chip, rows in split_by(chips) if chips is not None else ():
        if chip in CHIPS:
            indices[rows] = NUMBERS.index(CHIPS[chip])
            continue
        trusted = words[rows][:, trusted_bins(words.shape[1])]
        indices[rows] = NUMBERS.index(INT16)
        for numbers in (BCM4366C0, BCM4358):
            negative_exponent = (trusted >> numbers.exponent_bits - 1 & 1 == 1) | (trusted == 0)
            fits = (trusted >> numbers.bits == 0).all(axis=1) & negative_exponent.all(axis=1)
            indices[rows[fits]] = NUMBERS.index(numbers)
    return indices
