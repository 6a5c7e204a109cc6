"""Packets as recorded, and what a format has to say about them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from driftloc.arrays import Bools, Complexes, Floats, Ints
from driftloc.captures.rotation import Rotation
from driftloc.captures.stream import Layout

Fields = dict[str, NDArray[Any]]
NO_ADDRESS = -1
UNTIMED_NS = 10_000_000  # Between packets that have no time.
EMPTY = "every value is zero (restart the radio's CSI extraction; if that does not help, use other firmware)"


@dataclass(frozen=True)
class Frames:
    """Where frames of one layout lie in a group of packets.

    rows: the packets of each frame [frames, packets per frame], in chain order.
    rssi: dBm [frames, 1 or receivers].
    bins: the stored position of each of the layout's subcarriers (-1 for none), or None if they are as stored.
    rotation: what the values keep of the transmitter's tone rotation.
    """

    layout: Layout
    rows: Ints
    rssi: Floats
    bins: Ints | None = None
    rotation: Rotation = "kept"


class Format(Protocol):
    """One way of storing a packet. Packets whose formats are equal have the same fields and shape."""

    @property
    def name(self) -> str: ...

    def values(self, codes: NDArray[Any]) -> Complexes:
        """The complex64 CSI [packets, ..., bins] that `codes` stand for."""

    def frames(self, packets: Packets, unframed: Counter[str]) -> Iterator[Frames]:
        """Assembles frames, and counts in `unframed` the packets that belong to none."""


@dataclass(frozen=True)
class Packets:
    """Packets of one format, in arrival order.

    fields: header fields, each [packets]. Every format has `record` (the position among the file's records, from 0),
        `time_ns` and, if it names the transmitter, `mac` as a 48-bit integer (or NO_ADDRESS) or `ap` as text.
    codes: the integers that the radio wrote [packets, ...].
    """

    format: Format
    fields: Fields
    codes: NDArray[Any]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice | NDArray[Any]) -> Packets:
        return Packets(self.format, {name: column[rows] for name, column in self.fields.items()}, self.codes[rows])

    @property
    def csi(self) -> Complexes:
        return self.format.values(self.codes)

    def transmitters(self) -> tuple[list[str], Ints]:
        """The transmitters' names, and each packet's index into them."""
        if "ap" in self.fields:
            aps, which = np.unique(self.fields["ap"], return_inverse=True)
            return aps.tolist(), which
        if "mac" not in self.fields:
            return [self.format.name], np.zeros(len(self), np.intp)
        macs, which = self.fields["mac"][:1], np.zeros(len(self), np.intp)
        if (self.fields["mac"] != macs).any():
            macs, which = np.unique(self.fields["mac"], return_inverse=True)
        return [self.format.name if mac == NO_ADDRESS else mac.to_bytes(6).hex(":") for mac in macs.tolist()], which

    def columns(self) -> Fields:
        """The fields, with the transmitter as text."""
        names, which = self.transmitters()
        numbers = {name: column for name, column in self.fields.items() if name not in ("mac", "ap")}
        return {"transmitter": np.array(names, object)[which], **numbers}


def join(pieces: list[Packets]) -> Packets:
    """Consecutive pieces of one format as one. Empties the list as it copies, so that memory is not doubled."""
    if len(pieces) == 1:
        return pieces.pop()
    fields = {name: np.concatenate([piece.fields[name] for piece in pieces]) for name in pieces[0].fields}
    end = sum(map(len, pieces))
    joined = Packets(pieces[0].format, fields, np.empty((end, *pieces[0].codes.shape[1:]), pieces[0].codes.dtype))
    while pieces:
        codes = pieces.pop().codes
        joined.codes[end - len(codes) : end] = codes
        end -= len(codes)
    return joined


def from_pairs(codes: Ints) -> Complexes:
    """Integer (real, imaginary) pairs [..., 2] as complex64 [...]."""
    return codes.astype(np.float32, order="C").view(np.complex64)[..., 0]


def to_pairs(csi: Complexes) -> Ints:
    """The inverse, as int16."""
    return np.stack([csi.real, csi.imag], axis=-1).astype(np.int16)


def is_filled(codes: Ints) -> Bools:
    """Whether each of the packets [packets, ...] has a value that is not zero."""
    flat = codes.reshape(len(codes), -1)
    filled = flat[:, flat.shape[1] // 4] != 0  # One value settles it for nearly all.
    filled[~filled] = flat[~filled].any(axis=1)
    return filled


def known_dbm(rssi: NDArray[Any]) -> Floats:
    """RSSI as float32. Firmware writes 0 until it has a reading, and no receiver reports more."""
    return np.where(rssi < 0, rssi, np.nan).astype(np.float32)


def split_by(keys: NDArray[Any]) -> Iterator[tuple[Any, Ints]]:
    """Each distinct key, with the ascending positions that hold it."""
    if len(keys) == 0:
        return
    if (keys == keys[0]).all():
        yield keys[0].item(), np.arange(len(keys))
        return
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    edges = [0, *(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1).tolist(), len(keys)]
    for start, stop in pairwise(edges):
        yield ordered[start].item(), order[start:stop]


def commonest(keys: Ints) -> int:
    """The most frequent of some small non-negative keys, the largest in a tie."""
    counts = np.bincount(keys)
    return len(counts) - 1 - int(counts[::-1].argmax())
