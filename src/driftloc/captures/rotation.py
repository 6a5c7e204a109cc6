"""The turn that 802.11n and ac transmitters give to part of a wide frame. Radios report it as if the channel had it."""

from functools import cache
from typing import Literal

import numpy as np

from driftloc.arrays import Bools, Complexes
from driftloc.captures.stream import Layout

Rotation = Literal["none", "kept", "either way"]
"""The last is for a radio of which it is not sure whether I or Q comes first, since that reverses a quarter turn."""
NEAR_DC = np.r_[-8:-1, 4:11]  # The first bins above DC can be copies of a null bin.
CLEAR = 0.5  # The sine of a step that counts as a reversed quarter turn.


@cache
def tone_rotation(layout: Layout) -> Complexes | None:
    """The factor on each stored bin [bins], or None if there is none."""
    k = np.array(layout.subcarriers)
    if layout.fft_size == 128:
        return np.where(k > 0, 1j, 1).astype(np.complex64)
    if layout.fft_size in (256, 512):  # All but the lowest quarter of each 80 MHz.
        return np.where((k + layout.fft_size // 2) % 256 < 64, 1, -1).astype(np.complex64)
    return None


def undo_rotation(csi: Complexes, layout: Layout, rotation: Rotation) -> None:
    """In place, of frames [frames, chains, bins]."""
    if rotation == "none" or (factor := tone_rotation(layout)) is None:
        return
    if rotation == "either way" and layout.fft_size == 128:
        csi *= np.where(_is_reversed(_step(csi[..., layout.columns(NEAR_DC)]))[:, None, None], factor, factor.conj())
    else:
        csi *= factor.conj()


def _is_reversed(step: Complexes) -> Bools:
    """Whether a factor from below DC to above it is clearly a quarter turn backwards."""
    return -step.imag > CLEAR * np.abs(step)


def _step(near: Complexes) -> Complexes:
    """The factor [frames] on the upper half without which a parabola fits the bins NEAR_DC [frames, chains, bins]."""
    lower = NEAR_DC < 0
    slope = np.angle((near[..., 1:] * near[..., :-1].conj())[..., np.diff(NEAR_DC) == 1].sum(axis=-1))
    flat = near * np.exp(-1j * slope[..., None] * NEAR_DC)
    basis = np.linalg.qr(np.vander(NEAR_DC, 3))[0]
    return ((flat[..., ~lower] @ basis[~lower]) * (flat[..., lower] @ basis[lower]).conj()).sum(axis=(1, 2))
