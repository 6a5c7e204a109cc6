"""What a Raspberry Pi's radio does to a channel, one fault to a function. Levels follow real bcm43455c0 captures.

Every `csi` is complex [packets, 64] in FFT order. No function changes its argument.
"""

import numpy as np

from driftloc.arrays import Bools, Complexes, Floats
from driftloc.surveys.simulator.channel import SUBCARRIERS

OCCUPIED = (SUBCARRIERS != 0) & (np.abs(SUBCARRIERS) <= 28)
FULL_SCALE = 8191
TARGET_RMS = 580.0
GAIN_STEP_DB = 3.0
NOISE_DBM = -92.0
BEST_SNR_DB = 30.0  # The transmitter's own distortion, which no signal strength overcomes.
OVERLOAD_DBM = -38.0
OVERLOAD_DB = 22.0
STUCK_SHARE = 0.003
INTERFERED_SHARE = 0.01


def power_db(csi: Complexes) -> Floats:
    """Mean power [packets] of the occupied bins."""
    return 10 * np.log10(np.mean(np.abs(csi[:, OCCUPIED]) ** 2, axis=1))


def front_end(tilt_db: float = 0.0) -> Complexes:
    """The filters' response [64]: ripple, drooping edges, uneven group delay, and `tilt_db` from edge to edge."""
    u = SUBCARRIERS / 28
    gain_db = 0.8 * np.cos(2.5 * np.pi * u + 0.6) - 4.0 * u**6 + tilt_db * u / 2
    return 10 ** (gain_db / 20) * np.exp(-0.5j * u**3)


def add_timing_offset(csi: Complexes, rng: np.random.Generator) -> Complexes:
    """Gives each packet a random phase, and a delay of a sample or two that now and then slips by two more."""
    count = len(csi)
    samples = rng.uniform(1.0, 2.2, count) + 2.0 * (rng.random(count) < 0.1)
    return csi * np.exp(2j * np.pi * (rng.random((count, 1)) - np.outer(samples, SUBCARRIERS / 64)))


def add_noise(csi: Complexes, snr_db: Floats | float, rng: np.random.Generator) -> Complexes:
    """Adds white noise `snr_db` (a number, or one per packet) below each packet's power."""
    scale = 10 ** ((power_db(csi) - snr_db) / 20) / np.sqrt(2)
    return csi + scale[:, None] * rng.standard_normal((len(csi), 128)).view(np.complex128)


def interfere(csi: Complexes, packets: Bools, rng: np.random.Generator) -> Complexes:
    """Another frame, as strong as the wanted one, collides with the marked packets."""
    result = csi.copy()
    result[packets] = add_noise(csi[packets], 0.0, rng)
    return result


def control_gain(csi: Complexes, rng: np.random.Generator) -> Complexes:
    """Brings each packet near TARGET_RMS, in whole gain steps chosen from a noisy estimate of its power."""
    wanted_db = 20 * np.log10(TARGET_RMS) - power_db(csi) + rng.normal(0, 0.7, len(csi))
    return csi * 10 ** (GAIN_STEP_DB * np.round(wanted_db / GAIN_STEP_DB) / 20)[:, None]


def overload(csi: Complexes, packets: Bools) -> Complexes:
    """The gain control reacts too late for the marked packets, so that `quantise` clips them."""
    return csi * np.where(packets, 10 ** (OVERLOAD_DB / 20), 1.0)[:, None]


def quantise(csi: Complexes) -> Complexes:
    """Rounds I and Q to 14-bit codes, clipping at the rails."""
    real, imaginary = (np.clip(np.round(part), -FULL_SCALE - 1, FULL_SCALE) for part in (csi.real, csi.imag))
    return (real + 1j * imaginary).astype(np.complex64)


def pin_null_bins(csi: Complexes, rng: np.random.Generator) -> Complexes:
    """Fills the null bins with large constants, like the stale memory that the real chip leaves there."""
    stale = rng.uniform(3000, 8000, 64) * np.exp(2j * np.pi * rng.random(64))
    return np.where(OCCUPIED, csi, quantise(stale))


def stick_bins(csi: Complexes, stuck: Bools) -> Complexes:
    """Each bin marked in `stuck` [packets, 64] becomes an exact copy of the bin stored before it."""
    source = np.maximum.accumulate(np.where(stuck, 0, np.arange(64)), axis=1)
    return np.take_along_axis(csi, source, axis=1)


def receive(
    channel: Complexes, transmit_dbm: Floats | float, rng: np.random.Generator, tilt_db: float = 0.0
) -> tuple[Complexes, Floats]:
    """Codes [packets, 64] and RSSI [packets] in whole dBm for a voltage gain [packets, 64], with every fault above."""
    count = len(channel)
    dbm = transmit_dbm + power_db(channel)
    snr_db = -10 * np.log10(10 ** ((NOISE_DBM - dbm) / 10) + 10 ** (-BEST_SNR_DB / 10))
    csi = add_noise(add_timing_offset(channel * front_end(tilt_db), rng), snr_db, rng)
    csi = control_gain(interfere(csi, rng.random(count) < INTERFERED_SHARE, rng), rng)
    csi = quantise(overload(csi, rng.random(count) < np.clip((dbm - OVERLOAD_DBM) / 10, 0, 0.5)))
    csi = stick_bins(pin_null_bins(csi, rng), rng.random(csi.shape) < STUCK_SHARE)
    return csi, np.round(dbm + rng.normal(0, 1.0, count))
