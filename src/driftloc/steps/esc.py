"""Eigen-space consistency (ESC): drops or down-weights packets that disagree with their neighbours in time.

Within a short run of packets, the leading eigenvector of the normalised amplitudes is the rank-1
pattern of the channel. A real channel also jumps between states, and every state is signal, so
each packet is judged in several staggered runs and the kindest verdict stands.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from driftloc.arrays import Floats
from driftloc.options import option, section
from driftloc.physics.spectra import leading_pattern, unit_amplitudes
from driftloc.schema import stored
from driftloc.steps.estimates import REASONS, Estimates, Filter
from driftloc.steps.step import Tables
from driftloc.surveys.survey import Survey


@section("esc")
class EscParams:
    enabled: bool = option(
        True, "Drop or down-weight packets of low eigen-space consistency (ESC) with their neighbours."
    )
    run: int = option(12, "Packets that share one pattern. Keep it well below the life of a channel state.", ge=3)
    cutoff: float = option(
        6.0, "Drop a packet whose misfit is this many times its run's median. Weights fall from half of it.", gt=1
    )
    project: bool = option(False, "Replace amplitudes with their rank-1 projection. This erases the noise floor.")
    most_rejected: float = option(0.4, "The largest share of what is left of a take that is dropped.", ge=0, lt=1)
    staggers: int = option(3, "Overlapping runs in which each packet is judged.", ge=1)
    harmless_misfit: float = option(
        0.002, "1 - coherence that never counts against a packet, however quiet its run.", gt=0
    )


@stored("params")
@dataclass(frozen=True)
class Esc(Filter):
    name = "esc"
    reasons = ("inconsistent",)

    params: EscParams

    @classmethod
    def fit(cls, survey: Survey[Estimates], link: str, params: EscParams) -> Self:
        return cls(params)

    def measure(self, estimates: Estimates, session: int | None = None) -> Tables:
        """`score` is the misfit over its run's median, and 0 for a packet that was not judged."""
        params, score = self.params, np.zeros(len(estimates.csi), np.float32)
        projected = {}
        if params.enabled:
            kept = estimates.csi[estimates.keep]
            unit = unit_amplitudes(kept)
            score[estimates.keep], pattern = consistency(unit, params)
            if params.project:
                projection = (unit * pattern).sum(axis=1, keepdims=True) * pattern
                projected["csi"] = estimates.csi.copy()
                projected["csi"][estimates.keep] = kept * (projection / np.maximum(unit, 1e-9)).reshape(kept.shape)
        weighted = replace(estimates, weight=estimates.weight / np.maximum(2 * (score / params.cutoff), 1))
        verdicts = weighted.verdicts(score, params.cutoff, REASONS.index("inconsistent"), params.most_rejected)
        return {"verdicts": verdicts | projected}


def consistency(unit: Floats, params: EscParams) -> tuple[Floats, Floats]:
    """Each packet's misfit over its run's median [packets], and that run's pattern [packets, width]."""
    count = len(unit)
    run = min(params.run, count)
    starts = np.array([*range(0, count - run, max(1, run // params.staggers)), count - run])
    members = starts[:, None] + np.arange(run)
    runs = unit[members]
    patterns = leading_pattern(runs)
    misfit = 1 - (runs @ patterns[..., None])[..., 0]
    ratio = (misfit / np.maximum(np.sort(misfit, axis=1)[:, [(run - 1) // 2]], params.harmless_misfit)).ravel()
    order = np.lexsort((ratio, owner := members.ravel()))
    kindest = order[owner[order].searchsorted(np.arange(count))]
    return ratio[kindest], patterns[kindest // run]
