"""The radio's own response, and what is left of a packet once it is divided out.

A packet is H[k] = gain x R[k] x exp(-2 pi j k t / N) x channel[k] + noise, where R is the fixed response of both
radios' filters, t the packet's timing offset and N the FFT size. Delays are in samples, 1 / bandwidth.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from driftloc.arrays import Complexes, Floats, Ints
from driftloc.errors import DriftlocError
from driftloc.physics.spectra import phase_ramp, phase_slope, power, usual_step
from driftloc.schema import stored

TINY = 1e-12
FEWEST_SUBCARRIERS = 8


@stored("subcarriers", "fft_size", "response", "swapped")
@dataclass(frozen=True)
class FrontEnd:
    """What the reference takes of one link say about the radios.

    subcarriers: the signed index of each usable bin [K], ascending.
    response: R [chains, K], for packets in the I/Q order that makes echoes arrive late.
    swapped: whether packets are stored in the other order. None where the sign of the timing offset tells,
        burst by burst, so that a capture need not have the reference's order.
    """

    subcarriers: Ints
    fft_size: int
    response: Complexes
    swapped: bool | None


def steering(subcarriers: Ints, delays: Floats, fft_size: int) -> Complexes:
    """The spectrum [..., K] of a lone path at each of `delays` [...]."""
    return phase_ramp(delays * (-2 * np.pi / fft_size), subcarriers)


def timing_offset(csi: Complexes, subcarriers: Ints, fft_size: int) -> Floats:
    """The power-weighted mean delay [...] of spectra [..., K]."""
    return phase_slope(csi, subcarriers) * (-fft_size / (2 * np.pi))


def taper(subcarriers: Ints) -> Floats:
    """A Kaiser window [K] of sum 1, which keeps a strong path's sidelobes from burying weak echoes."""
    window = np.kaiser(subcarriers[-1] - subcarriers[0] + 1, 5)[subcarriers - subcarriers[0]]
    return window / window.sum()


def equalise(csi: Complexes, front_end: FrontEnd) -> tuple[Complexes, Floats, Floats]:
    """Splits bursts [..., packets, chains, K] into a centred channel of power 1, and its power and timing."""
    subcarriers, fft_size = front_end.subcarriers, front_end.fft_size
    if front_end.swapped is None:
        swapped = np.sign(timing_offset(csi, subcarriers, fft_size)).sum(axis=(-2, -1)) < 0
    else:
        swapped = np.array(front_end.swapped)
    if swapped.any():
        csi = csi.conj() if swapped.all() else np.where(swapped[..., None, None, None], csi.conj(), csi)
    channel, strength = _normalise(csi * (1 / front_end.response))
    timing = timing_offset(channel, subcarriers, fft_size)
    return channel * steering(subcarriers, -timing, fft_size), strength, timing


def fit_front_end(takes: Iterable[Complexes], subcarriers: ArrayLike, fft_size: int) -> FrontEnd:
    """Fits one link's front end to a sample [packets, chains, K] of each of its reference takes."""
    bins = np.asarray(subcarriers, np.int64)
    if len(bins) < FEWEST_SUBCARRIERS:
        raise DriftlocError(
            f"only {len(bins)} subcarriers of an access point carry a channel, and {FEWEST_SUBCARRIERS} are needed; "
            "look at its captures with `driftloc info`"
        )
    samples = [_normalise(csi.astype(np.complex64))[0] for csi in takes if len(csi)]
    if not samples:
        raise DriftlocError("no reference capture has a usable packet; look at them with `driftloc info`")

    offsets = [timing_offset(csi, bins, fft_size) for csi in samples]
    if _one_sided(offsets, fft_size / usual_step(bins) / 2):
        samples = [csi.conj() if np.median(own) < 0 else csi for csi, own in zip(samples, offsets, strict=True)]
        return FrontEnd(bins, fft_size, _mean_response(np.concatenate(samples)), None)
    packets = np.concatenate(samples)
    response = _mean_response(packets)
    channel, _, _ = equalise(packets, FrontEnd(bins, fft_size, response, False))
    # A small room's echoes are too short to tell by, and the offset then has the casting vote.
    swapped = bool(_late_excess(channel, bins, fft_size) + 0.1 * np.sign(np.median(np.concatenate(offsets))) < 0)
    return FrontEnd(bins, fft_size, response.conj() if swapped else response, swapped)


def _normalise(csi: Complexes) -> tuple[Complexes, Floats]:
    """Spectra [..., K] scaled to a mean power of 1, and the mean power [...] that they had."""
    strength = power(csi).mean(axis=-1) + TINY
    return csi * (strength**-0.5)[..., None], strength


def _one_sided(offsets: list[Floats], wrap: float) -> bool:
    """Whether each take's timing offsets keep well clear of 0 and of `wrap`, where their sign would change.

    They usually do: a receiver opens its FFT window early, so the offset is positive unless I and Q are swapped.
    """
    middles = np.array([np.median(own) for own in offsets])
    agreeing = np.concatenate([(own * middle > 0).ravel() for own, middle in zip(offsets, middles, strict=True)])
    size = np.abs(middles)
    return bool(agreeing.mean() > 0.98 and np.minimum(size, wrap - size).min() > max(0.5, size.std()))


def _mean_response(packets: Complexes) -> Complexes:
    """Multipath averages out over places, which leaves the filters [chains, K] and the mean timing offset."""
    amplitude = np.exp(np.mean(np.log(np.abs(packets) + 1e-2), axis=0))
    steps = np.angle((packets[..., 1:] * packets[..., :-1].conj()).mean(axis=0))
    return (amplitude * np.exp(1j * np.cumsum(np.pad(steps, ((0, 0), (1, 0))), axis=1))).astype(np.complex64)


def _late_excess(channel: Complexes, subcarriers: Ints, fft_size: int) -> float:
    """How much stronger the profile is well after its centre than well before: echoes only ever trail."""
    delays = np.arange(3, 8) * np.sqrt(fft_size / 64)
    tapered = channel.reshape(-1, len(subcarriers)) * taper(subcarriers)
    late, early = (power(tapered @ steering(subcarriers, side * delays, fft_size).T) for side in (-1, 1))
    return float(np.mean(np.log((late + TINY) / (early + TINY))))
