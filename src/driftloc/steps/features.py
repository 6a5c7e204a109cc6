"""Turns the kept packets into features: spectra for the network, and blocks of statistics for each burst."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from driftloc.arrays import Complexes, Floats, Ints
from driftloc.captures.stream import Layout
from driftloc.options import option, section
from driftloc.parallel import map_batched
from driftloc.physics.fingerprint import FingerprintParams, fingerprint_features
from driftloc.physics.frontend import FrontEnd, fit_front_end
from driftloc.physics.multipath import MultipathParams, burst_features
from driftloc.physics.spectra import evenly_sampled, power
from driftloc.schema import stored
from driftloc.steps.bursts import Blocks, Bursts
from driftloc.steps.estimates import Estimates
from driftloc.steps.step import Step, Tables
from driftloc.surveys.survey import Survey
from driftloc.tally import Tally

# Of CSI, in bursts that are described together. From 256 KiB on, NumPy reorders products, which changes their rounding.
BATCH_VALUES = 32_000
PHASE_BLOCKS = ("timing", "antenna_phase", "stream_phase", "stream_echoes", "crossed_phase")


@section("features")
class FeaturesParams(FingerprintParams, MultipathParams):
    burst: int = option(100, "Packets per burst, the unit of the radio map and of validation.", ge=20)
    sample: int = option(128, "Packets of each reference take from which the radios' own response is learnt.", ge=1)
    deepest_fade: float = option(0.0001, "The floor of a spectrum, as a share of the packet's power.", gt=0)


@stored("params", "front_end")
@dataclass(frozen=True)
class Features(Step[Estimates, Bursts]):
    name = "features"
    reads_input = False

    params: FeaturesParams
    front_end: FrontEnd

    @classmethod
    def fit(cls, survey: Survey[Estimates], link: str, params: FeaturesParams) -> Self:
        takes = survey.links[link]
        first = next(iter(takes.values()))
        samples = (evenly_sampled(own.csi[own.keep], params.sample) for own in takes.values())
        return cls(params, fit_front_end(samples, first.subcarriers, first.layout.fft_size))

    @classmethod
    def fit_measure(
        cls, survey: Survey[Estimates], link: str, params: FeaturesParams
    ) -> tuple[Self, Iterator[tuple[str, Any, Tables]]]:
        """This is the costliest step, so a site with one link spreads its takes over the cores."""
        step, takes = cls.fit(survey, link, params), survey.links[link]
        measured = map_batched(lambda take: step.measure(takes[take]), list(takes), cls.name)
        return step, ((take, None, tables) for take, tables in zip(takes, measured, strict=True))

    def measure(self, estimates: Estimates, session: int | None = None) -> Tables:
        """Cuts the kept packets into equal bursts of about `params.burst`."""
        params, keep = self.params, estimates.keep
        csi, weight, rssi = estimates.csi[keep], estimates.weight[keep], estimates.rssi[keep]
        spectra = decibel_spectra(csi, params.deepest_fade)
        count = max(1, round(len(keep) / params.burst))
        edges = np.arange(count + 1) * len(csi) // count
        packets = np.diff(edges)
        blocks: Blocks = {}
        for bursts in _batches(packets, csi[0].size):
            rows = edges[bursts, None] + np.arange(packets[bursts[0]])
            for name, block in self._describe(
                csi[rows], weight[rows], rssi[rows], spectra[rows], estimates.layout
            ).items():
                blocks.setdefault(name, np.empty((count, block.shape[1]), np.float32))[bursts] = block
        return Bursts(blocks, packets, np.add.reduceat(estimates.time_s[keep], edges[:-1]) / packets, spectra).tables()

    def _describe(self, csi: Complexes, weight: Floats, rssi: Floats, spectra: Floats, layout: Layout) -> Blocks:
        """The blocks of bursts of one length. Every argument starts with the axes [bursts, packets]."""
        fingerprints = [fingerprint_features(*burst, layout, self.params) for burst in zip(csi, weight, strict=True)]
        known = np.isfinite(rssi).sum(axis=1)
        blocks = {
            **burst_features(csi, weight, self.front_end, self.params),
            **{name: np.array([own[name] for own in fingerprints]) for name in fingerprints[0]},
            "amplitude": np.array([own.mean(axis=0) - own.mean() for own in spectra]),
            "rssi": np.where(known > 0, np.nansum(rssi, axis=1) / np.maximum(known, 1), np.nan),
        }
        return {name: block for name, block in blocks.items() if layout.has_phase or name not in PHASE_BLOCKS}

    def apply(self, estimates: Estimates, measured: Tables) -> Bursts:
        return Bursts.from_tables(measured)

    def tally(self, estimates: Estimates, measured: Tables) -> Tally:
        return Tally(int(measured["bursts"]["packets"].sum()))


def decibel_spectra(csi: Complexes, deepest_fade: float) -> Floats:
    """20 log10 |H| [packets, chains x K] of csi [packets, chains, K].

    The floor is relative to the packet, so that a change of gain only shifts the values.
    """
    powers = power(csi).reshape(len(csi), -1)
    return 10 * np.log10(powers + deepest_fade * powers.mean(axis=1, keepdims=True) + 1e-12)


def _batches(packets: Ints, width: int) -> Iterator[Ints]:
    """The indices of a few bursts at a time that have equally many `packets`, each of `width` values."""
    for size in set(packets.tolist()):
        alike = np.flatnonzero(packets == size)
        step = max(1, BATCH_VALUES // (size * width))
        yield from (alike[start : start + step] for start in range(0, len(alike), step))
