"""Takes for the released fixtures, from a formula that no change to the simulator can alter."""

import numpy as np
from capture_files import nexmon, pcap

from driftloc.captures.stream import Stream

ECHOES = ((520, 1.5), (230j, 2.7), (-110, 4.4))  # Gain, and delay in samples.


def stream(link, layout, place=0, day=0):
    """Three paths and a little pseudo-noise. The echoes turn with the place and the chain, and a little each day."""
    packet, chain = np.arange(80)[:, None, None], np.arange(layout.chains)[:, None]
    turns, bins = np.array(layout.subcarriers) / layout.fft_size, np.arange(len(layout.subcarriers))
    channel = sum(
        gain * np.exp(1j * path * (place * (1 + chain) + 0.25 * day * path + chain) - 2j * np.pi * turns * delay)
        for path, (gain, delay) in enumerate(ECHOES)
    )
    csi = channel * np.exp(1j * packet) + 20 * np.exp(1j * (packet * 64 + bins + 7 * chain + 3 * day) ** 2)
    rssi = np.full((80, 1), -50.0 - 3 * place, np.float32)
    return Stream(link, layout, np.round(csi).astype(np.complex64), rssi)


def wide_pcap(place, turn):
    """A Pi's 40 MHz frames, whose upper half has the factor `turn`: 1j, or -1j from firmware that stores Q first."""
    packet, k = np.arange(80)[:, None], np.fft.fftfreq(128)
    channel = sum(
        gain * np.exp(1j * path * place - 2j * np.pi * k * delay * (1 + 0.1 * path * place))
        for path, (gain, delay) in enumerate(ECHOES)
    )
    noise = 20 * np.exp(1j * (packet * 128 + np.arange(128)) ** 2)
    csi = channel * np.where(k > 0, turn, 1) * np.exp(1j * packet) + noise
    return pcap([nexmon(np.round(own), sequence=16 * count) for count, own in enumerate(csi)])
