"""The subcarriers of 802.11 frames, by FFT size. k is the signed subcarrier index."""

from collections.abc import Collection
from functools import cache

import numpy as np

from driftloc.arrays import Bools, Ints
from driftloc.captures.stream import Layout

# The innermost and outermost occupied k of HT and VHT frames.
EXTENT = {64: (1, 28), 128: (2, 58), 256: (2, 122), 512: (6, 250)}
PILOTS = {64: (7, 21), 128: (11, 25, 53), 256: (11, 39, 75, 103), 512: (25, 53, 89, 117, 139, 167, 203, 231)}
LEGACY_EDGE = 26


def fft_order(bins: int) -> Ints:
    """k of each position: 0 and upwards, then the negative ones."""
    return np.fft.ifftshift(np.arange(bins) - bins // 2)


def sent_subcarriers(size: int, legacy: bool = False) -> list[int]:
    """The occupied k, ascending. 160 MHz is two frames of 80 side by side, each with a hole in its middle."""
    inner, outer = (1, LEGACY_EDGE) if legacy else EXTENT[size]
    return [k for k in range(-outer, outer + 1) if abs(k) >= inner and not 127 <= abs(k) <= 129]


@cache
def trusted_bins(size: int) -> Bools:
    """The occupied positions, less those that can be stuck copies of a null bin or hold PHY status."""
    inner, outer = EXTENT[size]
    occupied = (np.abs(fft_order(size)) >= inner) & (np.abs(fft_order(size)) <= outer)
    return occupied & np.roll(occupied, 1) & np.roll(occupied, 2) & (fft_order(size) != 28 if size == 64 else True)


@cache
def fft_layout(
    size: int,
    full_scale: float | None,
    *,
    legacy: bool = False,
    lost: Collection[int] = (),
    antennas: int = 1,
    streams: int = 1,
) -> Layout:
    """A whole grid in FFT order, without the `lost` k. A `legacy` frame is 20 MHz wide and ends at k = 26."""
    # A VHT frame sounds its pilots with one stream only, so with several they hold a mixture.
    mixed = PILOTS[size] if streams > 1 else ()
    occupied = (k for k in sent_subcarriers(size, legacy) if abs(k) not in mixed and k not in lost)
    return Layout(size, tuple(fft_order(size).tolist()), tuple(occupied), antennas, streams, full_scale)
