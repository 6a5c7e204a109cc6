"""Arithmetic on spectra: power, the phase slope that timing sets, plausible delays and amplitude patterns."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftloc.arrays import Bools, Complexes, Floats, Ints
from driftloc.captures.stream import SUBCARRIER_SPACING_HZ, Layout

POWER_ITERATIONS = 3  # Amplitudes are positive, so the second eigenvalue is a small part of the first.


def power(csi: Complexes) -> Floats:
    """|H|² in squared codes."""
    return csi.real**2 + csi.imag**2


def evenly_sampled(rows: NDArray[Any], most: int) -> NDArray[Any]:
    """At most `most` of the `rows`, spread over all of them."""
    return rows[:: max(1, -(-len(rows) // most))]


def at_rail(csi: Complexes, layout: Layout) -> Bools:
    if layout.full_scale is None:
        return np.zeros(csi.shape, bool)
    return np.maximum(np.abs(csi.real), np.abs(csi.imag)) >= layout.full_scale


def usual_step(subcarriers: Ints) -> int:
    """The commonest distance between neighbouring subcarriers."""
    return _neighbours(tuple(subcarriers.tolist()))[0]


def phase_slope(csi: Complexes, subcarriers: Ints) -> Floats:
    """Radians per subcarrier [...] of csi [..., K]. Gaps such as DC are skipped, and zeroed bins count for nothing."""
    step, adjacent = _neighbours(tuple(subcarriers.tolist()))
    turn = (csi[..., 1:] * csi[..., :-1].conj()) @ adjacent
    return np.arctan2(turn.imag, turn.real) / step


@lru_cache(maxsize=64)
def _neighbours(subcarriers: tuple[int, ...]) -> tuple[int, Complexes]:
    """Their usual step, and 1 for each pair [K - 1] that it parts."""
    steps = np.diff(subcarriers)
    step = int(np.bincount(steps).argmax())
    return step, (steps == step).astype(np.complex64)


def phase_ramp(slope: Floats, subcarriers: Ints) -> Complexes:
    """exp(j slope k) as complex64 [..., K], for slope [...] in radians per subcarrier."""
    phase = (slope[..., None] * subcarriers.astype(np.float32)).astype(np.float32, copy=False)
    # Real cos and sin are vectorised in NumPy; the complex exponential is ten times slower.
    ramp = np.empty(phase.shape, np.complex64)
    ramp.real, ramp.imag = np.cos(phase), np.sin(phase)
    return ramp


def without_slope(csi: Complexes, subcarriers: Ints) -> Complexes:
    """csi [..., K] with its mean delay moved to zero."""
    return csi * phase_ramp(-phase_slope(csi, subcarriers), subcarriers)


def delay_kernel(subcarriers: Ints, delay_ns: float) -> Floats:
    """Correlation between subcarriers [K, K] when energy is spread evenly within `delay_ns` of the mean delay.

    The window is symmetric, so it holds for either I/Q order.
    """
    # A sparse grid aliases long delays; leave part of its range outside the window.
    width = min(2 * (delay_ns / 1e9) * SUBCARRIER_SPACING_HZ, 0.6 / usual_step(subcarriers))
    return np.sinc(width * np.subtract.outer(subcarriers, subcarriers))


def implausible_basis(subcarriers: Ints, delay_ns: float) -> Floats:
    """Orthonormal spectra [K, n] that no delay within `delay_ns` of the mean excites."""
    values, vectors = np.linalg.eigh(delay_kernel(subcarriers, delay_ns))
    return vectors[:, values <= max(0.01 * values[-1], values[0])].astype(np.float32)


def unit_amplitudes(csi: Complexes) -> Floats:
    """Each packet's amplitudes as a unit vector: [packets, chains, K] to [packets, chains x K]."""
    amplitudes = np.abs(csi).reshape(len(csi), -1)
    return amplitudes / np.sqrt(np.vecdot(amplitudes, amplitudes, keepdims=True) + 1e-24)


def leading_pattern(unit: Floats) -> Floats:
    """The leading right singular vector [..., width] of unit amplitudes [..., packets, width]."""
    pattern = unit.sum(axis=-2, keepdims=True)
    for _ in range(POWER_ITERATIONS):
        pattern = (pattern @ unit.swapaxes(-1, -2)) @ unit
        pattern /= np.sqrt(np.vecdot(pattern, pattern, keepdims=True) + 1e-24)
    return pattern[..., 0, :]
