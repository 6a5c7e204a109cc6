"""Chooses one training field of each ESP32 line, on a grid that legacy, HT and HE frames share.

Every frame opens with the legacy field (LLTF), so older chips give that one. C5 and C6 chips report a single field,
which is cut to the legacy subcarriers if it is 20 MHz wide.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from driftloc.arrays import Bools, Ints
from driftloc.captures.grids import fft_layout, fft_order
from driftloc.captures.packets import EMPTY, Frames, Packets, known_dbm, split_by
from driftloc.captures.records import keep

UNKNOWN = "training fields in an unknown arrangement (set lltf_en, and log every value and secondary_channel)"
QUIET = 0.1  # Of the mean power, in the bins that are not sent. Their neighbours leak into some.
PACKED_BINS = 53


@dataclass(frozen=True)
class Field:
    """The first `bins` of a line, of which those from `inner` to `outer` are sent. HE bins are 4 times as dense.

    step: between the k of a field that leaves out its null bins, or 0 if it has them.
    """

    bins: int
    inner: int
    outer: int
    size: int = 64
    density: int = 1
    step: int = 0

    def stored(self, ascending: bool) -> Ints:
        """The k of each of its bins."""
        if self.step:
            upper = np.arange(self.step, self.outer + 1, self.step)
            return np.r_[-upper[::-1], upper] if ascending else np.r_[upper, -upper[::-1]]
        return np.arange(self.bins) - self.bins // 2 if ascending else fft_order(self.bins)


LLTF, HT40 = Field(64, 1, 26), Field(128, 2, 58, size=128)
RADAR_LLTF, TWELVE_BIT_LLTF = Field(52, 1, 26, step=1), Field(26, 2, 26, step=2)
LENGTHS_WITH_LLTF = (128, 256, 372, 376, 380, 384, 612)
RADAR_LENGTHS = (104, 216, 328, 552)
SINGLE_FIELDS = {
    106: Field(53, 1, 26),
    **dict.fromkeys((114, 228), Field(57, 1, 28)),
    128: Field(64, 1, 28),
    **dict.fromkeys((234, 468), Field(117, 2, 58, size=128)),
    256: HT40,
    490: Field(245, 2, 122, density=4),
    512: Field(256, 2, 122, density=4),
}


def is_twelve_bit(values: Ints) -> Bools:
    """Of lines [n, count]. A C5 can pack 12-bit numbers into 106 bytes: a low byte, and then four high bits."""
    if values.shape[1] != 2 * PACKED_BINS:
        return np.zeros(len(values), bool)
    low, high = values[:, 0:-2:2], values[:, 1:-2:2]
    could_be_bytes = ~values[:, 52:54].any(axis=1) | ~values[:, :2].any(axis=1)  # Those have a null bin at k = 0.
    wraps = (np.abs(low) > 100).any(axis=1) | ~values[:, -2:].any(axis=1)
    return np.all((high >= -8) & (high < 16), axis=1) & (wraps | ~could_be_bytes)


def twelve_bit_values(pairs: Ints) -> Ints:
    """int16 [n, 26, 2] from the bytes [n, 53, 2], of which the last two are spare."""
    words = pairs[:, :-1, 1] << 12 | (pairs[:, :-1, 0] & 0xFF) << 4
    return (words >> 4).reshape(len(pairs), -1, 2)


def training_fields(packets: Packets, full_scale: float | None, unframed: Counter[str]) -> Iterator[Frames]:
    first_word = packets.fields.get("first_word", np.ones(len(packets))) != 0
    rssi, left = known_dbm(packets.fields.get("rssi", np.zeros(len(packets)))), np.ones(len(packets), bool)
    filled = np.zeros(len(packets), bool)
    for field, fits, ascending in _fields(packets, first_word):
        fits, left = fits & left, left & ~fits
        filled[fits] = np.any(packets.codes[fits, 2 : field.bins].reshape(-1, 2 * field.bins - 4), axis=1)
        (rows,) = keep(filled[fits], EMPTY, unframed, np.flatnonzero(fits))
        for key, chosen in split_by(2 * ascending[rows] + first_word[rows]):
            is_ascending, invalid_first_word = divmod(key, 2)
            stored = field.stored(is_ascending).tolist()
            position = {k // field.density: at for at, k in enumerate(stored) if k % field.density == 0}
            # Four bytes of the chip's own buffer, which has the null bins.
            first = {k for k, at in position.items() if at < {0: 2, 1: 0, 2: 1}[field.step] * invalid_first_word}
            # They cost k = 1 on some chips and channels. It is always left out, so that all share a layout.
            lost = frozenset({1} | first | (set(range(-field.size // 2, field.size // 2)) - position.keys()))
            layout = fft_layout(field.size, full_scale, legacy=field.size == 64, lost=lost)
            bins = np.array([position.get(k, -1) for k in layout.subcarriers])
            yield Frames(layout, rows[chosen, None], rssi[rows[chosen, None]], bins)
    unframed[UNKNOWN] += int(left.sum())


def _fields(packets: Packets, first_word: Bools) -> Iterator[tuple[Field, Bools, Bools]]:
    """Each field, the packets that may open with it, and whether their k ascend rather than run in FFT order."""
    fields, count, every = packets.fields, 2 * packets.codes.shape[1], np.ones(len(packets), bool)
    length = fields.get("len", every * count)
    if count == 2 * TWELVE_BIT_LLTF.bins:
        yield TWELVE_BIT_LLTF, every, every
    elif "secondary_channel" in fields:
        ascending = fields["secondary_channel"] != 0
        lltf_disabled = (length == 256) & (fields.get("bandwidth", 0) == 1) & (fields.get("sig_mode", 1) != 0)
        if count in RADAR_LENGTHS:
            yield RADAR_LLTF, every, ascending
        elif count >= 2 * LLTF.bins:
            yield LLTF, np.isin(length, LENGTHS_WITH_LLTF) & ~lltf_disabled, ascending
        if count == 2 * HT40.bins:
            yield HT40, lltf_disabled, ~every
    else:
        for field in (
            SINGLE_FIELDS.get(count),
            LLTF if count in LENGTHS_WITH_LLTF and "fft_gain" not in fields else None,
        ):
            if field:
                yield field, *_by_null_bins(packets.codes[:, : field.bins], field, first_word)


def _by_null_bins(codes: Ints, field: Field, first_word: Bools) -> tuple[Bools, Bools]:
    """Whether lines [n, bins, 2] fit the field, and whether they ascend. The chip zeroes the bins that are not sent."""
    power = np.square(codes, dtype=np.float32).sum(axis=2)
    power[first_word, :2] = 0
    distances = (np.abs(field.stored(ascending)) for ascending in (True, False))
    ascending, in_fft_order = (power[:, (each < field.inner) | (each > field.outer)].mean(axis=1) for each in distances)
    return np.minimum(ascending, in_fft_order) <= QUIET * power.mean(axis=1), ascending <= in_fft_order
