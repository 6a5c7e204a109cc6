"""What one link's raw codes say about the radio that recorded them, before any learning."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from driftloc.arrays import Floats
from driftloc.captures.stream import Stream
from driftloc.physics.spectra import at_rail, leading_pattern, power, unit_amplitudes

PINNED_SHARE = 0.99
CLIPPED_SHARE = 0.01
LEVELS_SHOWN = 4


@dataclass(frozen=True)
class Forensics:
    """Shares are 0 to 1 and amplitudes are in codes. The DC figures are None for formats that store no DC bin.

    dc_levels: the share of packets at each of the commonest DC amplitudes.
    retrieval: the share of captures whose second half's pattern is nearest to their own first half's.
    """

    dc_is_maximum: float | None
    dc_median: float | None
    dc_levels: dict[str, float]
    papr_p95: float
    rail_codes: float
    rail_packets: float
    coherence: float
    retrieval: float
    retrieval_chance: float
    pinned: bool
    clipped: bool


def examine(streams: Iterable[Stream]) -> Forensics:
    dc, dc_wins, papr, rails, coherence, halves = [], [], [], [], [], []
    for stream in streams:
        layout = stream.layout
        csi = stream.csi[..., layout.columns(layout.occupied)]
        powers = power(csi)
        peak = powers.max(axis=-1)
        papr.append((peak / np.maximum(powers.mean(axis=-1), 1e-12)).ravel())
        rails.append(at_rail(csi, layout).mean(axis=(1, 2)))
        unit = unit_amplitudes(csi)
        coherence.append(unit @ leading_pattern(unit))
        halves.append([leading_pattern(half) for half in np.array_split(unit, 2)])
        if 0 in layout.subcarriers:
            dc_power = power(stream.csi[..., layout.subcarriers.index(0)])
            dc.append(np.sqrt(dc_power).ravel())
            dc_wins.append((dc_power >= peak).ravel())
    first, second = np.swapaxes(halves, 0, 1)
    dc_share = float(np.concatenate(dc_wins).mean()) if dc else None
    rail = np.concatenate(rails)
    return Forensics(
        dc_is_maximum=dc_share,
        dc_median=float(np.median(np.concatenate(dc))) if dc else None,
        dc_levels=_levels(np.concatenate(dc)) if dc else {},
        papr_p95=float(np.quantile(np.concatenate(papr), 0.95)),
        rail_codes=float(rail.mean()),
        rail_packets=float((rail > 0).mean()),
        coherence=float(np.median(np.concatenate(coherence))),
        retrieval=float(((second @ first.T).argmax(axis=1) == np.arange(len(first))).mean()),
        retrieval_chance=1 / len(first),
        pinned=dc_share is not None and dc_share > PINNED_SHARE,
        clipped=bool((rail > 0).mean() > CLIPPED_SHARE),
    )


def _levels(amplitudes: Floats) -> dict[str, float]:
    levels, counts = np.unique(amplitudes.round(), return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:LEVELS_SHOWN]
    return {f"{levels[index]:.0f}": float(counts[index] / len(amplitudes)) for index in commonest}
