"""Statistics of a burst's multipath, which change smoothly from place to place although the fading does not."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from driftloc.arrays import Complexes, Floats
from driftloc.options import option
from driftloc.physics.frontend import TINY, FrontEnd, equalise, steering, taper
from driftloc.physics.spectra import power, usual_step

MULTIPATH_BLOCKS = ("timing", "power", "profile", "paths", "half_band_paths", "noise", "variation", "balance")
NOISE_FLOOR_BLOCKS = ("noise", "variation")
"""The blocks that measure the radio's noise, which may reflect the moment as well as the place."""
NOISE_FLOOR = 1e-8  # Of the packet's power: below any radio's, above rounding error.


@dataclass(frozen=True)
class MultipathParams:
    quantiles: tuple[float, ...] = option(
        (0.05, 0.25, 0.5, 0.75, 0.95), "The quantiles that describe a burst's timing and power.", min_length=1
    )
    moments: int = option(5, "Moments of a burst at which the profile and the paths are measured.", ge=1)
    same_state: float = option(0.96, "The correlation above which two packets show one channel state.", gt=0, lt=1)
    run: int = option(20, "Packets averaged for one moment. In a shorter burst the noise floor reads high.", ge=2)
    run_ranks: tuple[int, ...] = option(
        (1, 2, 3, 4, 6, 9, 13, 18), "Which eigenvalues of a run, counted from 0, make `variation`.", min_length=1
    )
    noise_bands: int = option(14, "Bands on each side of DC in which the noise floor is measured.", ge=1)
    channel_delays: tuple[float, float] = option(
        (-8.0, 14.0), "Delays about the centre that a channel can hold, in samples of 50 ns. The rest is noise."
    )
    profile_delays: tuple[float, float] = option((-6.0, 12.0), "The span of the delay profile, in samples at 20 MHz.")
    paths: int = option(16, "Path strengths taken from the whole band.", ge=1)
    half_band_paths: int = option(10, "Path strengths taken from each half of it.", ge=1)
    edge: int = option(2, "Bins next to DC and to the band's ends, which filters distort, left out of the paths.", ge=0)
    largest_subarray: int = option(48, "The most bins in the subarray that resolves the paths.", ge=1)


@dataclass(frozen=True)
class _Operators:
    """Matrices that depend on the subcarrier grid alone. Each multiplies row vectors from the right."""

    to_noise: Complexes  # [K, K]: removes whatever a plausible delay explains.
    to_bands: Floats  # [2, K, bands]: means over mirrored groups of bins, below and above DC.
    to_even: Complexes  # [K, G]: Wiener interpolation onto an even grid without gaps.
    to_profile: Complexes  # [G, delays]


def burst_features(csi: Complexes, weight: Floats, front_end: FrontEnd, params: MultipathParams) -> dict[str, Floats]:
    """Named blocks of finite features, each [bursts, width], of [bursts, packets, chains, K] and weights > 0.

    timing: quantiles of the timing offset, in samples. Every other block is in dB:
    power: quantiles of the power after gain control.
    balance: each chain's share of that power. Only with several chains.
    profile: the power delay profile about its centre.
    paths, half_band_paths: how the power divides among the paths that the band, and each half of it, resolves.
    noise: what changes from one packet to the next and no plausible delay explains, by distance from DC.
    variation: eigenvalues over short runs of packets. The first show movement, the last the thermal noise.
    """
    operators = _operators(tuple(front_end.subcarriers.tolist()), front_end.fft_size, params)
    share = (weight + TINY) / np.sum(weight + TINY, axis=1, keepdims=True)
    channel, strength, timing = equalise(csi.astype(np.complex64, copy=False), front_end)
    channel = np.ascontiguousarray(channel.swapaxes(1, 2))

    states = _channel_states(channel, share, params) @ operators.to_even
    half, widest = states.shape[-1] // 2, params.largest_subarray
    trim = min(params.edge, half // 8)
    halves = np.concatenate([states[..., trim : half - trim], states[..., -half + trim : -trim or None]], axis=1)
    blocks = {
        "timing": _quantiles(timing.mean(axis=2), share, params.quantiles),
        "power": _quantiles(_decibels(strength.mean(axis=2), TINY), share, params.quantiles),
        "profile": _decibels(power(states @ operators.to_profile).mean(axis=1), 1e-5).mean(axis=1),
        "paths": _path_strengths(states[..., trim : -trim or None], min(half, widest), params.paths),
        "half_band_paths": _path_strengths(halves, min(halves.shape[-1] * 2 // 3, widest), params.half_band_paths),
        "noise": _quieter_side(_changes(channel) @ operators.to_noise, operators.to_bands),
        "variation": _variation(channel, params),
    }
    if channel.shape[1] > 1:
        blocks["balance"] = (share[:, None] @ _decibels(strength / strength.mean(axis=2, keepdims=True), 1e-4))[:, 0]
    return {name: block.astype(np.float32) for name, block in blocks.items()}


def motion(variation: Floats) -> Floats:
    """dB [bursts], from that block. A channel that changes fills a few dimensions, where noise fills all alike."""
    return variation[:, 0] - variation[:, -1]


def shows_motion(variation: Floats, spread_db: float) -> bool:
    return bool(motion(variation).mean() > spread_db)


def with_noise(blocks: Mapping[str, Floats], decibels: float) -> dict[str, Floats]:
    """The blocks as they would be with a noise floor that much higher. It lifts the smallest eigenvalues most."""
    variation = blocks["variation"] + np.float32(decibels) * np.linspace(
        0.05, 1, blocks["variation"].shape[1], dtype="f4"
    )
    noise = {"noise": blocks["noise"] + np.float32(decibels)} if "noise" in blocks else {}
    return {**blocks, **noise, "variation": variation}


@lru_cache(maxsize=16)
def _operators(bins: tuple[int, ...], fft_size: int, params: MultipathParams) -> _Operators:
    subcarriers = np.array(bins)
    early, late = params.channel_delays
    # As much of that span as a sparse grid can tell apart.
    plausible = np.arange(early, late + 0.01, 0.125) * fft_size / 64 * min(1, 2 / usual_step(subcarriers))
    paths = steering(subcarriers, plausible, fft_size).astype(np.complex128)
    strength, basis = np.linalg.eigh(paths.conj().T @ paths / len(paths))
    unexplained = basis[:, : max(1, int(np.sum(strength < 1e-5 * strength[-1])))]

    # A wider band buys finer delays and a shorter reach in equal parts.
    zoom = np.sqrt(fft_size / 64)
    even = np.arange(bins[0], bins[-1] + 1, max(1, int(zoom)))
    cross = paths.conj().T @ steering(even, plausible, fft_size) / len(paths)
    first, last = np.round(np.multiply(params.profile_delays, zoom))
    delays = np.arange(first, last + 1)
    return _Operators(
        to_noise=(unexplained @ unexplained.conj().T).astype(np.complex64),
        to_bands=_mirrored_bands(bins, params.noise_bands),
        to_even=basis / (strength + 1e-4) @ basis.conj().T @ cross,
        to_profile=(steering(even, -delays, fft_size) * taper(even)).T,
    )


def _mirrored_bands(bins: tuple[int, ...], most: int) -> Floats:
    """Averaging weights [2, K, bands]. A band with no bin on one side of DC has the other side's twice."""
    distances, rank = np.unique(np.abs(bins), return_inverse=True)
    count = min(most, len(distances))
    members = (rank * count // len(distances))[:, None] == np.arange(count)
    sides = members & (np.sign(bins)[:, None] == np.array([-1, 1])[:, None, None])
    sides = np.where(sides.any(axis=1, keepdims=True), sides, members)
    return sides / sides.sum(axis=1, keepdims=True)


def _decibels(ratio: Floats, floor: float) -> Floats:
    return 10 * np.log10(np.maximum(ratio, 0) + floor)


def _quantiles(values: Floats, share: Floats, levels: tuple[float, ...]) -> Floats:
    """[bursts, levels] of values [bursts, packets]."""
    order = np.arange(len(values))[:, None], np.argsort(values)
    ranks = (shares := share[order]).cumsum(axis=1) - shares / 2
    return np.array([np.interp(levels, *burst) for burst in zip(ranks, values[order], strict=True)])


def _channel_states(channel: Complexes, share: Floats, params: MultipathParams) -> Complexes:
    """The channel [bursts, chains, packets, K] at a few moments in place of packets, each a mean of like packets.

    A channel can jump between states within a burst. Averaging within a state removes noise and keeps the echoes.
    Each mean draws on one run, so that the noise left in it does not depend on the length of the burst.
    """
    run, packets = params.run, share.shape[1]
    moments = (np.cumsum(share, axis=1)[:, None] < (np.arange(params.moments)[:, None] + 0.499) / params.moments).sum(2)
    at_moments = np.ascontiguousarray(channel[np.arange(len(channel))[:, None], :, moments].swapaxes(1, 2))
    correlation = at_moments @ channel.conj().swapaxes(2, 3) / channel.shape[-1]
    offsets = np.arange(packets) - np.clip(moments - run // 2, 0, max(0, packets - run))[:, None, :, None]
    alike = ((np.abs(correlation) > params.same_state) & (offsets >= 0) & (offsets < run)) * share[:, None, None]
    return (correlation * alike) @ channel / (alike.sum(axis=-1, keepdims=True) + TINY)


def _path_strengths(states: Complexes, size: int, count: int) -> Floats:
    """The `count` leading eigenvalues of the covariance of states [bursts, snapshots, moments, G], over moments.

    Sliding a subarray of `size` bins across the band, forwards and backwards, decorrelates the paths of a snapshot.
    """
    size = max(1, size)
    slides = np.arange(states.shape[-1] - size + 1)[:, None] + np.arange(size)
    windows = states.swapaxes(1, 2).take(slides, axis=-1).reshape(len(states), states.shape[2], -1, size)
    forward = windows.swapaxes(2, 3) @ windows.conj() / (windows.shape[2] * size)
    # The forward-backward mean is unitarily similar to this real matrix, which is quicker to decompose.
    real = (forward.real + forward.real[..., ::-1, ::-1] + forward.imag[..., ::-1, :] - forward.imag[..., ::-1]) / 2
    return _decibels(np.linalg.eigvalsh(real)[..., ::-1][..., :count], 1e-6).mean(axis=1)


def _changes(channel: Complexes) -> Complexes:
    """What each packet [..., packets, K] does not share with the one before it. A lone packet stands for itself."""
    if channel.shape[-2] == 1:
        return channel
    later, earlier = channel[..., 1:, :], channel[..., :-1, :]
    return (later - np.mean(later * earlier.conj(), axis=-1, keepdims=True) * earlier) * 0.5**0.5


def _quieter_side(residual: Complexes, to_bands: Floats) -> Floats:
    """The level [bursts, bands] of a residual [bursts, chains, packets, K], on whichever side of DC it is lower.

    Spurs and neighbouring networks raise one side, and depend on the Wi-Fi channel rather than on the place.
    """
    return (_decibels(power(residual), NOISE_FLOOR).mean(axis=(1, 2)) @ to_bands).min(axis=0)


def _variation(channel: Complexes, params: MultipathParams) -> Floats:
    """Eigenvalues at `params.run_ranks` of the Gram matrices of the packets [bursts, chains, packets, K].

    Runs have a fixed length, so that the result does not depend on the length of the burst.
    """
    count = channel.shape[2]
    length = min(params.run, count)
    gaps = (count - 1) // length
    starts = np.arange(gaps + 1) * (count - length) // max(gaps, 1)
    runs = channel.take(starts[:, None] + np.arange(length), axis=2).astype(np.complex128)
    values = np.linalg.eigvalsh(runs @ runs.conj().swapaxes(3, 4) / channel.shape[-1])
    levels = _decibels(values[..., ::-1], NOISE_FLOOR).mean(axis=(1, 2))
    ranks = np.maximum(np.divide(params.run_ranks, params.run - 1) * (length - 1), 1)
    return np.array([np.interp(ranks, np.arange(length), burst) for burst in levels])
