"""Changes to a site, made in software to its recorded takes. An access point is a link with CSI, or a scanned one."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

import numpy as np

from driftloc.arrays import Floats
from driftloc.captures.stream import SCANS, Stream, scans_of
from driftloc.model.model import Link
from driftloc.physics.spectra import power

Take = Mapping[str, Stream]
PROBE = 20.0  # Of the measured floor: the noise that is tried first, to see how far it moves that.


def access_points(take: Take) -> Collection[str]:
    return take[SCANS].aps if SCANS in take else take.keys()


def shifted(take: Take, decibels: Mapping[str, float]) -> Take:
    if SCANS in take:
        shifts = np.array([decibels.get(name, 0) for name in take[SCANS].aps], np.float32)
        return {SCANS: replace(take[SCANS], rssi=take[SCANS].rssi + shifts)}
    return {link: replace(own, rssi=own.rssi + np.float32(decibels.get(link, 0))) for link, own in take.items()}


def renamed(take: Take, names: Mapping[str, str]) -> Take:
    if SCANS in take:
        return {SCANS: replace(take[SCANS], aps=tuple(names.get(name, name) for name in take[SCANS].aps))}
    return {names.get(link, link): replace(own, transmitter=names.get(link, link)) for link, own in take.items()}


def moved(take: Take, ap: str, donor: Take) -> Take:
    """With what the `donor`, a take from elsewhere, heard of one access point."""
    if SCANS not in take:
        return {link: own for link, own in take.items() if link != ap} | ({ap: donor[ap]} if ap in donor else {})
    readings = {name: rssi for name, rssi in _first_scan(take).items() if name != ap}
    readings |= {name: rssi for name, rssi in _first_scan(donor).items() if name == ap}
    return {SCANS: scans_of(np.zeros(len(readings), int), list(readings), np.array(list(readings.values())))}


def garbled(take: Take, ap: str, rng: np.random.Generator) -> Take:
    """White noise in place of one link's CSI, or any level at all in place of every scanned reading."""
    if SCANS in take:
        rssi = take[SCANS].rssi
        return {SCANS: replace(take[SCANS], rssi=0 * rssi + rng.integers(-95, -35, rssi.shape).astype(np.float32))}
    return {link: _with_noise(own, lambda level: level, rng, 0) if link == ap else own for link, own in take.items()}


def noisier(stream: Stream, link: Link, decibels: float, rng: np.random.Generator) -> Stream:
    """With white noise that raises the noise floor that its `link` measures by about `decibels`."""

    def floor(own: Stream) -> float:
        return float(10 ** (link.observe(own).blocks["noise"].mean() / 10))

    before = floor(stream)
    probe = PROBE * before
    rise = floor(_with_noise(stream, lambda level: level * probe, rng, 1)) / before - 1
    return _with_noise(stream, lambda level: level * probe * (10 ** (decibels / 10) - 1) / rise, rng, 1)


def _with_noise(stream: Stream, strength: Callable[[Floats], Floats], rng: np.random.Generator, kept: int) -> Stream:
    level = np.median(power(stream.csi[..., stream.layout.columns(stream.layout.occupied)]), axis=(1, 2), keepdims=True)
    noise = rng.standard_normal((*stream.csi.shape, 2)) @ [1, 1j] * np.sqrt(strength(level) / 2)
    return replace(stream, csi=(kept * stream.csi + noise).astype(np.complex64))


def _first_scan(take: Take) -> dict[str, float]:
    return {name: rssi for name, rssi in zip(take[SCANS].aps, take[SCANS].rssi[0].tolist(), strict=True) if rssi < 0}
