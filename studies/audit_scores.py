"""The audit's protocols by name, and their scores."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import pandas as pd

from driftloc.evaluation.scores import interval, mde


class Protocol(NamedTuple):
    title: str
    leaky: bool


PROTOCOLS = {
    "centroid": Protocol("Always the centroid", False),
    "unaligned": Protocol("Published network, no alignment", False),
    "blind": Protocol("Published network, CORAL of all the AP's test traffic", False),
    "paired": Protocol("Paired: CORAL of each test capture to its own point's reference", True),
    "paired_noise": Protocol("Paired, with noise in place of the test capture", True),
    "random_split": Protocol("Random split of the reference windows", True),
    "clock": Protocol("The clock alone", True),
    "null_bins": Protocol("The null bins alone", True),
    "nearest_reference": Protocol("The nearest reference point, given the truth", True),
}


def audit_scores(errors: Mapping[str, pd.Series], pinned: Collection[str]) -> dict[str, Any]:
    """From each protocol's errors by (ap, take). `pinned` names the APs to show apart."""
    scores: dict[str, Any] = {}
    for name, protocol in PROTOCOLS.items():
        if name in errors:
            own = errors[name]
            is_pinned = own.index.get_level_values("ap").isin(pinned)
            groups = {"pinned": own[is_pinned], "unpinned": own[~is_pinned]}
            scores[name] = {
                "leaky": protocol.leaky,
                **_score(own),
                **{group: _score(part) for group, part in groups.items() if len(part)},
                "per_ap": {ap: {**_score(part), "pinned": ap in pinned} for ap, part in own.groupby("ap")},
            }
    for name, other in (("blind", "centroid"), ("blind", "unaligned"), ("paired", "paired_noise")):
        scores[name][f"minus_{other}"] = _score((errors[name] - errors[other]).dropna())
    return scores


def _score(errors: pd.Series) -> dict[str, float]:
    low, high = interval(errors)
    return {"mde_m": mde(errors), "mde_low_m": low, "mde_high_m": high}
