"""Finds the part of a 40 or 80 MHz capture that each frame fills. No header records it.

A narrow frame leaves the rest of the band at the noise level. So can a fade, but a fade is smooth across
subcarriers, and noise has no correlation between neighbouring bins. A frame is therefore narrow if it is smooth and
each 20 MHz of the rest is plainly noise, or if the rest is weak and is either noisy or starts with a cliff.
"""

from functools import cache

import numpy as np

from driftloc.arrays import Bools, Complexes, Floats, Ints
from driftloc.captures.grids import EXTENT, LEGACY_EDGE, fft_order, trusted_bins

WEAK = 10 ** (-8 / 10)  # Power of the rest against the frame's.
CLIFF = 10 ** (-15 / 10)  # The same, for the few bins on either side of the frame's edges.
NOISE_CORRELATION = 0.45
PLAIN_NOISE, SMOOTH = 0.33, 0.5  # Over 50 bins, noise correlates by about 0.12.
EDGE_BINS = 4
NOTCH = 10 ** (-10 / 10)  # Power between the copies of a duplicated legacy frame against the power beside it.


def find_subbands(csi: Complexes, primary: Ints) -> tuple[Ints, Ints]:
    """The FFT size and centre k of each frame [frames].

    csi: [frames, chains, 128 or 256] in FFT order.
    primary: the position of the primary 20 MHz channel, counted from the lowest [frames]. A legacy frame that was
        duplicated over several channels is cropped to that one.
    """
    bins = csi.shape[-1]
    csi = np.where(trusted_bins(bins), csi, 0).astype(np.complex128)
    power = (csi.real**2 + csi.imag**2).sum(axis=1)
    products = csi * np.roll(csi, 1, axis=-1).conj()

    def correlation(mask: Bools) -> Floats:
        return np.abs(products @ (mask & np.roll(mask, 1))).sum(axis=1) / (power @ mask + 1e-30)

    by_channel = np.array([correlation(_narrow_masks(bins, 64, centre)[0]) for centre in _centres(bins, 64)])
    sizes, centres = np.full(len(csi), bins), np.zeros(len(csi), int)
    for size in (128, 64)[bins == 128 :]:
        for centre in _centres(bins, size):
            inside, outside, inner_edge, outer_edge = _narrow_masks(bins, size, centre)
            weak = _mean(power, outside) < WEAK * _mean(power, inside)
            cliff = _mean(power, outer_edge) < CLIFF * _mean(power, inner_edge)
            filled = np.abs(np.array(_centres(bins, 64)) - centre) < size // 2
            plain = (by_channel[filled] > SMOOTH).all(axis=0) & (by_channel[~filled] < PLAIN_NOISE).all(axis=0)
            narrow = plain | (weak & (cliff | (correlation(outside) <= NOISE_CORRELATION)))
            sizes[narrow], centres[narrow] = size, centre
    for size in (256, 128)[bins == 128 :]:
        for centre in _centres(bins, size):
            gaps, beside = _duplicate_masks(bins, size, centre)
            duplicated = (sizes == size) & (centres == centre) & (_mean(power, gaps) < NOTCH * _mean(power, beside))
            sizes[duplicated], centres[duplicated] = 64, centre - 32
    # A frame that reached the primary channel is cropped to it, even where a copy on another is stronger.
    for position, centre in enumerate(_centres(bins, 64)):
        centres[(sizes == 64) & (primary == position) & (by_channel[position] > NOISE_CORRELATION)] = centre
    return sizes, centres


def _centres(bins: int, size: int) -> range:
    return range((size - bins) // 2, bins // 2, size)


def _mean(power: Floats, mask: Bools) -> Floats:
    return power @ mask / mask.sum()


def _facing(mask: Bools, other: Bools) -> Bools:
    """The bins of `mask` that are nearest to those of `other`."""
    k = fft_order(len(mask))
    distance = np.abs(k[:, None] - k[other]).min(axis=1)
    return mask & (distance < distance[mask].min() + EDGE_BINS)


@cache
def _narrow_masks(bins: int, size: int, centre: int) -> tuple[Bools, Bools, Bools, Bools]:
    """The bins that a frame fills and those that it leaves, then the few of each that face the other."""
    distance = np.abs(fft_order(bins) - centre)
    inside = trusted_bins(bins) & (distance <= size // 2 - 6)
    outside = trusted_bins(bins) & (distance >= size // 2 - 3)
    return inside, outside, _facing(inside, outside), _facing(outside, inside)


@cache
def _duplicate_masks(bins: int, size: int, centre: int) -> tuple[Bools, Bools]:
    """The bins that an HT or VHT frame fills and copies of a legacy frame leave, and the filled bins beside them."""
    k = fft_order(bins)
    inner, outer = EXTENT[size]
    occupied = trusted_bins(bins) & (np.abs(k - centre) >= inner) & (np.abs(k - centre) <= outer)
    from_copy = np.abs(k % 64 - 32)
    gaps = occupied & ((from_copy == 0) | (from_copy > EXTENT[64][1]))
    return gaps, _facing(occupied & ~gaps & (from_copy <= LEGACY_EDGE), gaps)
