"""Multi-feature spectral depth (MFSD): rejects packets that no real channel would produce.

Four features, each larger when a spectrum is less physical, place a packet in a space where its
projection depth is 1 / (1 + outlyingness). Outlyingness is one-sided, since an unusually smooth
channel is merely a clear line of sight.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from driftloc.arrays import Complexes, Floats, Ints
from driftloc.options import option, section
from driftloc.physics.spectra import implausible_basis, power, without_slope
from driftloc.schema import stored
from driftloc.steps.estimates import REASONS, Estimates, Filter
from driftloc.steps.step import Tables
from driftloc.surveys.survey import Survey

FEATURES = ("papr", "flatness", "roughness", "delay")
DIRECTIONS = np.array(list(product((0.0, 1.0), repeat=len(FEATURES)))[1:], np.float32).T
MAD_TO_SIGMA = 1.4826


@section("mfsd")
class MfsdParams:
    enabled: bool = option(True, "Reject packets of low multi-feature spectral depth (MFSD).")
    cutoff: float = option(5.0, "Robust standard deviations above the reference's median outlyingness.", gt=0)
    most_rejected: float = option(0.4, "The largest share of a take that is rejected.", ge=0, lt=1)
    delay_ns: float = option(400.0, "Energy further than this from the mean delay counts against a packet.", gt=0)
    smallest_scale: float = option(0.02, "The least spread that a feature is taken to have.", gt=0)


@stored("params", "implausible", "centre", "scale", "projected_centre", "projected_scale", "limit")
@dataclass(frozen=True)
class Mfsd(Filter):
    """Medians and robust scales of the features [4] and of their projections [15], from the reference."""

    name = "mfsd"
    reasons = FEATURES

    params: MfsdParams
    implausible: Floats
    centre: Floats
    scale: Floats
    projected_centre: Floats
    projected_scale: Floats
    limit: float

    @classmethod
    def fit(cls, survey: Survey[Estimates], link: str, params: MfsdParams) -> Self:
        return cls.fit_measure(survey, link, params)[0]

    @classmethod
    def fit_measure(
        cls, survey: Survey[Estimates], link: str, params: MfsdParams
    ) -> tuple[Self, Iterator[tuple[str, Estimates, Tables]]]:
        """The features are most of the cost, and serve both to fit and to judge."""
        takes = survey.links[link]
        implausible = implausible_basis(next(iter(takes.values())).subcarriers, params.delay_ns)
        by_take = {take: spectral_features(own.csi, own.subcarriers, implausible) for take, own in takes.items()}
        features = np.concatenate(list(by_take.values()))
        centre, scale = _median_and_scale(features, params)
        projected = (features - centre) / scale @ DIRECTIONS
        projected_centre, projected_scale = _median_and_scale(projected, params)
        typical, spread = _median_and_scale(((projected - projected_centre) / projected_scale).max(axis=1), params)
        limit = max(float(typical + params.cutoff * spread), 1.0) if params.enabled else np.inf
        step = cls(params, implausible, centre, scale, projected_centre, projected_scale, limit)
        return step, ((take, own, step._judge(own, by_take[take])) for take, own in takes.items())

    def measure(self, estimates: Estimates, session: int | None = None) -> Tables:
        """`score` is the outlyingness in robust standard deviations. The reason is the feature most to blame."""
        return self._judge(estimates, spectral_features(estimates.csi, estimates.subcarriers, self.implausible))

    def _judge(self, estimates: Estimates, features: Floats) -> Tables:
        standard = (features - self.centre) / self.scale
        score = ((standard @ DIRECTIONS - self.projected_centre) / self.projected_scale).max(axis=1)
        reason = REASONS.index(FEATURES[0]) + standard.argmax(axis=1)
        return {"verdicts": estimates.verdicts(score, self.limit, reason, self.params.most_rejected)}


def spectral_features(csi: Complexes, subcarriers: Ints, implausible: Floats) -> Floats:
    """FEATURES as natural logs [packets, 4] of csi [packets, chains, K]. Gain and timing leave them unchanged."""
    powers = power(csi)
    total = powers.sum(axis=-1) + 1e-12
    relative = powers * (csi.shape[-1] / total)[..., None] + 1e-6
    centred = without_slope(csi, subcarriers).reshape(-1, csi.shape[-1])
    outside = power(centred @ implausible.astype(np.complex64)).sum(axis=-1).reshape(total.shape)
    features = [
        relative.max(axis=-1),
        np.exp(-np.log(relative).mean(axis=-1)),
        (np.diff(np.sqrt(relative), 2) ** 2).mean(axis=-1),
        outside / total,
    ]
    return np.log(np.stack(features, axis=-1) + 1e-6).mean(axis=1)


def _median_and_scale(values: Floats, params: MfsdParams) -> tuple[Floats, Floats]:
    median = np.median(values, axis=0)
    return median, np.maximum(MAD_TO_SIGMA * np.median(np.abs(values - median), axis=0), params.smallest_scale)
