"""Removes the bins that carry no channel, and repairs stuck and clipped ones.

A stuck bin is an exact copy of the bin stored before it. A clipped bin has I or Q at the
converter's rail. Both are estimated from the packet's other bins, under a Gaussian model of how
this radio's subcarriers vary together. A radio also sends each kind of frame at a power of its own, so RSSI is
brought to that of one kind.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from driftloc.arrays import Bools, Complexes, Floats, Ints
from driftloc.captures.grids import LEGACY_EDGE
from driftloc.captures.stream import KINDS, Layout, Stream
from driftloc.options import option, section
from driftloc.physics.frame_kinds import kind_levels, kind_offsets, legacy_frames
from driftloc.physics.spectra import (
    at_rail,
    delay_kernel,
    evenly_sampled,
    phase_ramp,
    phase_slope,
    power,
    without_slope,
)
from driftloc.schema import stored
from driftloc.steps.estimates import Estimates
from driftloc.steps.step import Step, Tables
from driftloc.surveys.survey import Survey
from driftloc.tally import Tally

FEW_BINS = 3
SOLVE_ELEMENTS = 2**20


@section("repair")
class RepairParams:
    sample: int = option(200, "Packets of each reference take from which the radio's bins are learnt.", ge=2)
    silent_db: float = option(25.0, "A bin this far below the median one is removed.", gt=0)
    negligible_copies: float = option(
        0.0001, "Where chance makes a larger share of bins equal, copies are faults only if they far exceed it.", ge=0
    )
    delay_ns: float = option(400.0, "The prior holds a channel's energy within this of its mean delay.", gt=0)
    prior_packets: int = option(20, "How many packets that prior is worth.", ge=1)
    loading: float = option(0.001, "Added to the diagonal of the bins' covariance, as a share of the power.", gt=0)
    edge_coherence: float = option(0.3, "Below this, the outer bins at 20 MHz hold noise, as in a beacon. -1 is never.")


@stored("params", "layout", "subcarriers", "columns", "finds_stuck", "precision", "kind_db")
@dataclass(frozen=True)
class Repair(Step[Stream, Estimates]):
    """subcarriers: the usable k, ascending. columns: where each is stored.

    precision: inverse covariance [K, K] of slope-free, unit-power spectra.
    kind_db: how much stronger each of KINDS arrives than the survey's commonest. NaN where the survey cannot tell.
    """

    name = "repair"

    params: RepairParams
    layout: Layout
    subcarriers: Ints
    columns: Ints
    finds_stuck: bool
    precision: Complexes
    kind_db: Floats = field(default_factory=lambda: np.zeros(len(KINDS)))

    @classmethod
    def fit(cls, survey: Survey[Stream], link: str, params: RepairParams) -> Self:
        takes = survey.links[link]
        layout = next(iter(takes.values())).layout
        samples, levels = [], []
        for stream in takes.values():
            samples.append(evenly_sampled(stream.csi, params.sample).copy())
            levels.append(kind_levels(stream))
        subcarriers, finds_stuck = _usable_bins(samples, layout, params)
        columns = layout.columns(subcarriers)
        scatter = params.prior_packets * delay_kernel(subcarriers, params.delay_ns).astype(complex)
        count = params.prior_packets
        for raw in samples:
            csi = raw[..., columns]
            stuck, clipped = _faults(raw, csi, columns, layout, finds_stuck)
            sound = without_slope(csi[~(stuck | clipped).any(axis=-1)], subcarriers)
            sound /= np.sqrt(np.maximum(power(sound).mean(axis=-1, keepdims=True), 1e-12))
            scatter += sound.T @ sound.conj()
            count += len(sound)
        precision = np.linalg.inv(scatter / count + params.loading * np.eye(len(subcarriers)))
        return cls(
            params, layout, subcarriers, columns, finds_stuck, precision.astype(np.complex64), kind_offsets(levels)
        )

    def measure(self, stream: Stream, session: int | None = None) -> Tables:
        """`repaired`: the index of each faulty frame, its mended bins, and whether any of them had clipped."""
        csi = stream.csi.take(self.columns, axis=-1)
        stuck, clipped = _faults(stream.csi, csi, self.columns, self.layout, self.finds_stuck)
        if (edge := np.abs(self.subcarriers) > LEGACY_EDGE).any():
            stuck |= (
                legacy_frames(stream.csi, self.layout, stream.kinds, self.params.edge_coherence)[:, None, None] & edge
            )
        frames = np.flatnonzero((stuck | clipped).any(axis=(1, 2)))
        if not len(frames):
            return {}
        # A copy of a null bin may itself be at the rail, and must then say nothing of the channel.
        csi, stuck, clipped = csi[frames], stuck[frames], clipped[frames] & ~stuck[frames]
        csi[stuck] = 0
        width = csi.shape[-1]
        _repair(csi.reshape(-1, width), stuck.reshape(-1, width), clipped.reshape(-1, width), self)
        return {"repaired": {"frame": frames, "csi": csi, "clipped": np.any(clipped, axis=(1, 2))}}

    def apply(self, stream: Stream, measured: Tables) -> Estimates:
        csi = stream.csi.take(self.columns, axis=-1)
        if measured:
            csi[measured["repaired"]["frame"]] = measured["repaired"]["csi"]
        time_s = np.full(len(csi), np.nan) if stream.time_ns is None else stream.time_ns / 1e9
        rssi = stream.rssi - self.kind_db[stream.kinds, None].astype(np.float32)
        return Estimates.unfiltered(self.layout, self.subcarriers, csi, rssi, time_s)

    def tally(self, stream: Stream, measured: Tables) -> Tally:
        clipped = measured["repaired"]["clipped"] if measured else np.zeros(0, bool)
        return Tally(len(stream), Counter(stuck_bin=int((~clipped).sum()), clipped=int(clipped.sum())))


def _usable_bins(samples: Iterable[Complexes], layout: Layout, params: RepairParams) -> tuple[Ints, bool]:
    """The occupied k that are neither frozen nor silent, and whether exact copies are too rare to be chance."""
    columns = layout.columns(layout.occupied)
    frozen, level_db, copies, near_copies, legacy = [], [], [], [], []
    for raw in samples:
        csi = raw[..., columns]
        frozen.append((csi == np.roll(csi, 1, axis=0)).mean(axis=(0, 1)))
        level_db.append(10 * np.log10(np.median(power(csi), axis=(0, 1)) + 1e-12))
        legacy.append(legacy_frames(raw, layout, np.zeros(len(raw), int), params.edge_coherence).mean())
        # One code apart, in any of four directions, is as likely as an exact copy by chance.
        steps = power(np.diff(csi))
        copies.append((steps == 0).mean())
        near_copies.append((steps == 1).mean() / 4)
    level = np.median(level_db, axis=0)
    frozen_share = np.median(frozen, axis=0)
    dead = (frozen_share > np.median(frozen_share) + 0.5) | (level < np.median(level) - params.silent_db)
    if np.median(legacy) > 0.5:
        dead |= np.abs(layout.occupied) > LEGACY_EDGE
    chance = np.mean(near_copies)
    return np.array(layout.occupied)[~dead], layout.has_phase and bool(
        chance < params.negligible_copies or np.mean(copies) > 4 * chance
    )


def _faults(raw: Complexes, csi: Complexes, columns: Ints, layout: Layout, finds_stuck: bool) -> tuple[Bools, Bools]:
    """Stuck and clipped masks [packets, chains, K] of `csi`, the `columns` of `raw`. No other code reads a null bin."""
    stuck = csi == raw.take(columns - 1, axis=-1) if finds_stuck else np.zeros(csi.shape, bool)
    lacking = ~csi.any(axis=(0, 1))  # As `Stream.in_layout` leaves them.
    return stuck | lacking, at_rail(csi, layout)


def _repair(spectra: Complexes, stuck: Bools, clipped: Bools, radio: Repair) -> None:
    """Replaces faulty bins of spectra [n, K], in place, with their conditional mean."""
    width = spectra.shape[1]
    # With most bins clipped there is too little to estimate from, and the codes are the better guess.
    missing = stuck | (clipped & (clipped.sum(axis=1, keepdims=True) <= width // 2))
    counts = missing.sum(axis=1)
    # Packets are solved in groups. A few missing bins, the usual case, make one group and are padded with sound ones.
    sizes = np.where(counts > 0, np.maximum(counts, min(FEW_BINS, width)), 0)
    for count in set(sizes.tolist()) - {0}:
        alike = np.flatnonzero(sizes == count)
        most = max(1, SOLVE_ELEMENTS // count**2)
        for rows in (alike[start : start + most] for start in range(0, len(alike), most)):
            where = rows[:, None], np.argsort(~missing[rows], axis=1, kind="stable")[:, :count]
            estimate = _conditional_mean(spectra[rows], missing[rows], where[1], radio)
            if radio.layout.full_scale is not None and clipped.any():
                bounded = _beyond_rail(spectra[where], estimate, radio.layout.full_scale)
                estimate = np.where(clipped[where], bounded, estimate)
            spectra[where] = np.where(missing[where], estimate, spectra[where])


def _conditional_mean(spectra: Complexes, missing: Bools, bins: Ints, radio: Repair) -> Complexes:
    """-inv(P_mm) P_mo h_o for those of `bins` [n, m] that spectra [n, K] are missing. P is the precision."""
    ramp = phase_ramp(phase_slope(spectra, radio.subcarriers), radio.subcarriers)
    pull = np.where(missing, 0, spectra * ramp.conj()) @ radio.precision.T
    where = np.arange(len(bins))[:, None], bins
    coupled = missing[where][:, :, None] & missing[where][:, None, :]
    block = np.where(coupled, radio.precision[bins[:, :, None], bins[:, None, :]], np.eye(bins.shape[1], dtype=bool))
    return -np.linalg.solve(block, pull[where][..., None])[..., 0] * ramp[where]


def _beyond_rail(recorded: Complexes, estimate: Complexes, rail: float) -> Complexes:
    """Keeps the component that did not clip. The other is at least as far out as the rail."""

    def component(code: np.ndarray, guess: np.ndarray) -> np.ndarray:
        return np.where(code >= rail, np.maximum(code, guess), np.where(code <= -rail, np.minimum(code, guess), code))

    return component(recorded.real, estimate.real) + 1j * component(recorded.imag, estimate.imag)
