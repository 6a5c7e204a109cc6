"""Turns the kept packets into features: spectra for the network, and blocks of statistics for each burst."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from driftloc.arrays import Complexes, Floats
from driftloc.options import option, section
from driftloc.physics.fingerprint import FingerprintParams, fingerprint_features
from driftloc.physics.frontend import FrontEnd, fit_front_end
from driftloc.physics.multipath import MultipathParams, burst_features
from driftloc.physics.spectra import evenly_sampled, power
from driftloc.schema import stored
from driftloc.steps.bursts import Bursts
from driftloc.steps.estimates import Estimates
from driftloc.steps.step import Step, Tables
from driftloc.surveys.survey import Survey
from driftloc.tally import Tally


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

    def measure(self, estimates: Estimates, session: int | None = None) -> Tables:
        """Cuts the kept packets into equal bursts of about `params.burst`."""
        params, keep = self.params, estimates.keep
        csi, weight, rssi = estimates.csi[keep], estimates.weight[keep], estimates.rssi[keep]
        spectra = decibel_spectra(csi, params.deepest_fade)
        count = max(1, round(len(keep) / params.burst))
        edges = np.arange(count + 1) * len(csi) // count
        bursts = [
            {
                **burst_features(csi[part], weight[part], self.front_end, params),
                **fingerprint_features(csi[part], weight[part], estimates.layout, params),
                "amplitude": spectra[part].mean(axis=0) - spectra[part].mean(),
                "rssi": _mean_known(rssi[part]),
            }
            for part in (slice(*ends) for ends in pairwise(edges))
        ]
        blocks = {name: np.array([burst[name] for burst in bursts], np.float32) for name in bursts[0]}
        packets = np.diff(edges)
        return Bursts(blocks, packets, np.add.reduceat(estimates.time_s[keep], edges[:-1]) / packets, spectra).tables()

    def apply(self, estimates: Estimates, measured: Tables) -> Bursts:
        return Bursts.from_tables(measured)

    def tally(self, estimates: Estimates, measured: Tables) -> Tally:
        return Tally(int(estimates.keep.sum()))


def decibel_spectra(csi: Complexes, deepest_fade: float) -> Floats:
    """20 log10 |H| [packets, chains x K] of csi [packets, chains, K].

    The floor is relative to the packet, so that a change of gain only shifts the values.
    """
    powers = power(csi).reshape(len(csi), -1)
    return 10 * np.log10(powers + deepest_fade * powers.mean(axis=1, keepdims=True) + 1e-12)


def _mean_known(rssi: Floats) -> Floats:
    known = np.isfinite(rssi)
    return np.where(known.any(axis=0), np.nansum(rssi, axis=0) / np.maximum(known.sum(axis=0), 1), np.nan)
