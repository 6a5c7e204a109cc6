"""What repeats when an antenna returns to the very same spot: the fading pattern itself.

No block depends on what a radio alters from packet to packet: gain, common phase and timing offset. An Intel 5300
also adds half turns between its streams and quarter turns between its antennas, so those phases are doubled and
quadrupled.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from driftloc.arrays import Complexes, Floats, Ints
from driftloc.captures.stream import Layout
from driftloc.options import option
from driftloc.physics.spectra import phase_ramp, power

BETWEEN_CHAINS = ("echoes", "antenna_phase", "stream_phase", "stream_echoes", "crossed_phase")


@dataclass(frozen=True)
class FingerprintParams:
    fading_bands: int = option(30, "The most bands in which a fingerprint holds amplitude and phase.", ge=1)
    echo_reach: int = option(5, "How far a fingerprint's echoes reach either way, in units of 1 / bandwidth.", ge=0)


def fingerprint_features(
    csi: Complexes, weight: Floats, layout: Layout, params: FingerprintParams
) -> dict[str, Floats]:
    """One burst's blocks, float32 [width], from `csi` [packets, chains, usable bins] and `weight` [packets].

    fading: each chain's amplitude in up to `params.fading_bands` bands. It is all that a single antenna gives.
    echoes: how strongly each pair of chains correlates at each delay.
    antenna_phase, stream_phase: between neighbouring antennas, and streams, over the whole band.
    stream_echoes: the phase between streams at each delay, which tells the directions that echoes left in.
    crossed_phase: how the phase between streams differs between antennas, in each band.
    """
    powers = power(csi)
    scale = np.maximum(powers.mean(axis=(1, 2)), 1e-12)
    share = (weight / weight.sum()).astype(np.float32)
    blocks = {"fading": np.sqrt(_bands((share / scale) @ powers.swapaxes(0, 1), params))}
    if layout.chains > 1:
        blocks |= _between_chains(csi / np.sqrt(scale)[:, None, None], share, layout, params)
    return {name: _real(block) for name, block in blocks.items()}


def _between_chains(
    csi: Complexes, share: Floats, layout: Layout, params: FingerprintParams
) -> dict[str, Floats | Complexes]:
    def mean(values: Floats | Complexes) -> Complexes:
        return np.tensordot(share, values, 1)

    bins, delays = np.arange(csi.shape[2]), np.arange(-2 * params.echo_reach, 2 * params.echo_reach + 1) / 2
    to_delay = phase_ramp(-2 * np.pi * delays / len(bins), bins).T * np.kaiser(len(bins), 2).astype(np.float32)[:, None]
    first, second = np.triu_indices(layout.chains, 1)
    correlation = np.tensordot(csi[:, first] * csi[:, second].conj(), to_delay, 1)
    blocks: dict[str, Floats | Complexes] = {"echoes": mean(power(correlation)) ** 0.25}

    grid = csi.reshape(len(csi), layout.antennas, layout.streams, -1)
    if layout.antennas > 1:
        blocks["antenna_phase"] = mean(_wound((grid * np.roll(grid, 1, axis=1).conj()).mean(axis=3), 4, 1))
    if layout.streams > 1:
        streams = mean(grid[:, :, :-1] * grid[:, :, 1:].conj())
        # All chains share one timing offset, and removing it from each apart would lose the delays between them.
        slope = np.angle((csi[..., 1:] * csi[..., :-1].conj()).sum(axis=(1, 2)))
        taps = np.tensordot(grid * phase_ramp(-slope, bins)[:, None, None], to_delay, 1)
        blocks["stream_phase"] = _wound(streams.mean(axis=2), 2, 1)
        blocks["stream_echoes"] = _wound(mean(taps[:, :, :-1] * taps[:, :, 1:].conj()), 2, 0.25)
        if layout.antennas > 1:
            blocks["crossed_phase"] = _wound(_bands(streams * np.roll(streams, 1, axis=0).conj(), params), 1, 0)
    return blocks


def _wound(values: Complexes, turns: int, exponent: float) -> Complexes:
    """The phase times `turns`, and the magnitude to the power `exponent`."""
    magnitude = np.maximum(np.abs(values), 1e-12)
    return (values / magnitude) ** turns * magnitude**exponent


def _bands(values: Complexes, params: FingerprintParams) -> Complexes:
    edges = _band_edges(values.shape[-1], params.fading_bands)
    return np.divide(np.add.reduceat(values, edges[:-1], axis=-1), np.diff(edges))


@cache
def _band_edges(bins: int, most: int) -> Ints:
    return np.linspace(0, bins, min(bins, most) + 1).astype(int)


def _real(block: Floats | Complexes) -> Floats:
    return np.ravel([block.real, block.imag] if np.iscomplexobj(block) else block).astype(np.float32)
