"""How a radio's control, data and management frames differ: in their power, and in the bins that they fill."""

from collections.abc import Sequence

import numpy as np

from driftloc.arrays import Bools, Complexes, Floats, Ints
from driftloc.captures.grids import LEGACY_EDGE
from driftloc.captures.stream import KINDS, UNKNOWN_KIND, Layout, Stream

CONTROL = KINDS.index("control")
CLIFF = 0.2  # Of the amplitude, from one bin to the next.


def kind_levels(stream: Stream) -> Floats:
    """The mean dBm of each of KINDS in one take. NaN for a kind that gives none."""
    rssi = np.fmax.reduce(stream.rssi, axis=1)
    kinds, rssi = stream.kinds[np.isfinite(rssi)], rssi[np.isfinite(rssi)]
    counts = np.bincount(kinds, minlength=len(KINDS))
    return np.where(counts > 0, np.bincount(kinds, rssi, len(KINDS)) / np.maximum(counts, 1), np.nan)


def kind_offsets(levels: Sequence[Floats]) -> Floats:
    """dB of each of KINDS above the kind that most takes hold, from each take's `kind_levels`.

    Where a kind never came beside it, data and management frames count as alike, and so do those of unknown kind.
    Control frames often go out at another power, so the offset across that divide is NaN.
    """
    table = np.array(levels)
    usual = int(np.isfinite(table).sum(axis=0).argmax())
    if usual == UNKNOWN_KIND or np.isnan(table).all():
        return np.zeros(len(KINDS))
    unmeasured = [
        0.0 if kind == UNKNOWN_KIND or (kind == CONTROL) == (usual == CONTROL) else np.nan for kind in range(len(KINDS))
    ]
    gaps = [own[np.isfinite(own)] for own in (table - table[:, [usual]]).T]
    return np.array([np.median(own) if len(own) else assumed for own, assumed in zip(gaps, unmeasured, strict=True)])


def legacy_frames(raw: Complexes, layout: Layout, kinds: Ints, least: float) -> Bools:
    """Which of a take's 20 MHz frames [frames, chains, stored bins] end at k = ±26, with noise in the bins beyond.

    No header says so. A channel goes on from one bin to the next as it did before, and noise does not. A fade can
    hide that in one frame, so a frame is judged with those of its kind, or else by a cliff at both edges.
    """
    if len(layout.subcarriers) != 64 or layout.fft_size != 64 or not {-27, 27} <= set(layout.occupied) or least <= -1:
        return np.zeros(len(raw), bool)
    inner, last, outer = (raw[..., layout.columns([-k, k])] for k in range(LEGACY_EDGE - 1, LEGACY_EDGE + 2))
    before, beyond = last * inner.conj(), outer * last.conj()
    agreement = np.cos(np.angle(beyond * before.conj())).mean(axis=(1, 2)) * (beyond != 0).any(axis=(1, 2))
    by_kind = np.bincount(kinds, agreement) / np.maximum(np.bincount(kinds), 1)
    return (by_kind[kinds] < least) | (np.abs(beyond) < CLIFF * np.abs(before)).all(axis=(1, 2))
