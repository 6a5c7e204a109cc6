"""Matches takes with the reference take of their point. That takes the truth, so it informs no position."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from driftloc.surveys.sessions import order_sessions

Kind = Literal["same_name", "nearest", "sessions", "halves"]
KINDS: dict[Kind, str] = {
    "same_name": "a test capture and the reference capture of the same point name",
    "nearest": "a test capture and the nearest reference capture, so they differ in place as well as in time",
    "sessions": "two reference captures of one point, from the first session and the last",
    "halves": "the two halves of one reference capture, so they show no drift between sessions",
}


@dataclass(frozen=True)
class Pair:
    """reference, target: take ids, the same for `halves`. apart_m is NaN for a target without coordinates."""

    reference: str
    target: str
    kind: Kind
    point: str
    apart_m: float


def pair_tests(survey: pd.DataFrame) -> list[Pair]:
    """Each test row with the newest reference row of its point name, or failing that the nearest.

    survey: the rows that hear one AP, with take, role, session, point, x and y.
    """
    reference = _oldest_first(survey)[::-1]
    names, places = reference["point"].to_numpy(), reference[["x", "y"]].to_numpy()
    pairs = []
    for row in survey[survey["role"] == "test"].itertuples():
        apart, named = np.linalg.norm(places - (row.x, row.y), axis=1), names == row.point
        if named.any() or np.isfinite(apart).any():
            best = np.lexsort((apart, ~named))[0]
            kind: Kind = "same_name" if named.any() else "nearest"
            pairs.append(Pair(reference["take"].iloc[best], row.take, kind, row.point, float(apart[best])))
    return pairs


def pair_references(survey: pd.DataFrame) -> list[Pair]:
    """For each reference point, its first session with its last, or else one take with itself."""
    pairs = []
    for _, rows in _oldest_first(survey).groupby(["x", "y"]):
        first, last = rows.iloc[0], rows.iloc[-1]
        if first["session"] == last["session"]:
            pairs.append(Pair(first["take"], first["take"], "halves", first["point"], 0.0))
        else:
            pairs.append(Pair(first["take"], last["take"], "sessions", first["point"], 0.0))
    return pairs


def _oldest_first(survey: pd.DataFrame) -> pd.DataFrame:
    reference = survey[survey["role"] == "reference"]
    rank = reference["session"].map(order_sessions(reference["session"]).index)
    return reference.assign(rank=rank).sort_values(["rank", "take"])
