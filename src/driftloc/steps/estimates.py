"""A link's channel estimates between repair and features, and what the filters of them share."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from driftloc.arrays import Bools, Complexes, Floats, Ints
from driftloc.captures.stream import Layout
from driftloc.steps.step import Columns, Step, Tables
from driftloc.tally import Tally

REASONS = ("kept", "papr", "flatness", "roughness", "delay", "inconsistent")


@dataclass(frozen=True)
class Estimates:
    """csi: complex64 codes [packets, chains, K] of the usable `subcarriers` [K]. rssi: dBm [packets, 1 or antennas].

    time_s (from the take's start), keep, weight (0 to 1) and reason (an index into REASONS) are [packets].
    """

    layout: Layout
    subcarriers: Ints
    csi: Complexes
    rssi: Floats
    time_s: Floats
    keep: Bools
    weight: Floats
    reason: Ints

    @classmethod
    def unfiltered(cls, layout: Layout, subcarriers: Ints, csi: Complexes, rssi: Floats, time_s: Floats) -> Estimates:
        everything = np.ones(len(csi), bool), np.ones(len(csi), np.float32), np.zeros(len(csi), np.uint8)
        return cls(layout, subcarriers, csi, rssi, time_s, *everything)

    def verdicts(self, score: Floats, limit: float, reason: Ints | int, most: float) -> Columns:
        """Rejects kept packets whose `score` [packets] is above `limit`, worst first.

        A filter that faults much of a take is seeing an unusual place rather than a fault, so it rejects no more
        than the share `most` of what is left. Every take keeps an answer.
        """
        excess = score / limit
        faulty = np.flatnonzero(self.keep & (excess > 1))
        if not len(faulty):
            return {"score": score, "keep": self.keep, "weight": self.weight, "reason": self.reason}
        worst = faulty[np.argsort(-excess[faulty], kind="stable")][: int(most * self.keep.sum())]
        rejected = np.zeros_like(self.keep)
        rejected[worst] = True
        return {
            "score": score,
            "keep": self.keep & ~rejected,
            "weight": np.where(rejected, np.float32(0), self.weight),
            "reason": np.where(rejected, reason, self.reason).astype(np.uint8),
        }


class Filter(Step[Estimates, Estimates]):
    """A step that measures one table, `verdicts`, and rejects packets for its own `reasons`."""

    reasons: ClassVar[tuple[str, ...]]

    def apply(self, estimates: Estimates, measured: Tables) -> Estimates:
        columns: dict[str, Any] = {name: column for name, column in measured["verdicts"].items() if name != "score"}
        return replace(estimates, **columns)

    def tally(self, estimates: Estimates, measured: Tables) -> Tally:
        counts = dict(
            zip(REASONS, np.bincount(measured["verdicts"]["reason"], minlength=len(REASONS)).tolist(), strict=True)
        )
        return Tally(counts["kept"], rejected=Counter({reason: counts[reason] for reason in self.reasons}))
