"""Looks for whatever in a survey would flatter a score. Its localizers are leaks, and never an accuracy."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from driftloc.arrays import Bools, Floats, plain
from driftloc.evaluation.scores import interval, mde, take_errors
from driftloc.evaluation.traces import Trace, trace
from driftloc.parallel import map_batched
from driftloc.surveys.links import DecodeParams, Links, select_streams
from driftloc.surveys.reading import Take, takes_in

# For each localizer: what it sees, and what to do when that alone finds positions.
LOCALIZERS = {
    "clock": (
        "The clock",
        "Captures near in time are near in place, so a slow change in the radio can pass for position. "
        "Take test captures on another day and in another order.",
    ),
    "null_bins": (
        "The null bins",
        "They carry no channel, only the receiver's state. driftloc leaves them out, but that state may show in "
        "other bins too. Restart the receiver before taking test captures.",
    ),
    "channel": (
        "The Wi-Fi channel number",
        "An access point changed channel during the survey, and a channel leaves its own mark on the CSI. "
        "Fix each access point's channel.",
    ),
}
LEAKING = 0.8  # Of the centroid's error. A smaller gain is not worth a warning, however certain.
SAME_SPOT_M = 0.05
NEARBY_M = 2.0
SOON_S = 1800.0
COPIED_SHARE = 0.1  # Of a take's packets. Chance matches of the checksum stay far below it.
MOST_NAMED = 3


def probe(table: pd.DataFrame, links: Links, params: DecodeParams) -> tuple[dict[str, Any], pd.DataFrame]:
    """The `findings` and the rows of `examine_rows` for a survey table, whose raw captures it reads.

    A walk counts as one take at its middle.
    """

    def traced(take: Take) -> Trace | None:
        recordings = take.recordings()
        return trace(recordings[0].capture, select_streams(take.streams(recordings), links.layouts, params))

    takes, _ = takes_in(table, params, links.devices)
    found = zip(takes, map_batched(traced, list(takes.values()), "probes"), strict=True)
    traces = {take: own for take, own in found if own}
    table = table[table["take"].isin(traces)].sort_values(["take", "row"]).drop_duplicates("take")
    examined = examine_rows(table, traces)
    examined["ap"] = examined["ap"].map(links.names)
    return plain(findings(table, traces, examined)), examined


def scored_rows(survey: pd.DataFrame) -> pd.DataFrame:
    """The test rows with coordinates, or without any the reference rows, as `evaluate` scores them."""
    test = survey[(survey["role"] == "test") & survey["x"].notna()]
    return test if len(test) else survey[survey["role"] == "reference"]


def examine_rows(survey: pd.DataFrame, traces: Mapping[str, Trace]) -> pd.DataFrame:
    """A row for each of `scored_rows`, set against the reference takes that hear its strongest AP.

    Columns: take, ap (its address); the error in metres of each localizer and of `centroid`; `nearest_m` to a
    reference point; `gap_s` to the closest in time within NEARBY_M. A reference row is never set against its own point.
    """
    reference, scored = survey[survey["role"] == "reference"], scored_rows(survey)
    rows = []
    for ap, own in scored.groupby(scored["take"].map(lambda take: traces[take].strongest)):
        known = reference[[ap in traces[take].null_bins for take in reference["take"]]]
        places, seen = known[["x", "y"]].to_numpy(), [traces[take] for take in known["take"]]
        starts, ends = np.transpose([each.clock for each in seen])
        channels, nulls = np.array([each.channel for each in seen]), np.array([each.null_bins[ap] for each in seen])
        for row in own.itertuples():
            mine, offsets = traces[row.take], places - (row.x, row.y)
            apart = np.linalg.norm(offsets, axis=1)
            if not (allowed := (apart > 0) | (row.role == "test") & np.isfinite(apart)).any():
                continue
            gaps = np.maximum(np.maximum(starts - mine.clock[1], mine.clock[0] - ends), 0)
            distances = {
                "clock": _since(starts, mine.clock[0], allowed),
                "null_bins": np.abs(nulls - mine.null_bins[ap]).sum(axis=1) if nulls.size else apart * np.nan,
                "channel": np.sign(np.abs(channels - mine.channel)),
                "centroid": np.zeros(len(apart)),
            }
            errors = {name: _error(distance[allowed], offsets[allowed]) for name, distance in distances.items()}
            gap = np.fmin.reduce(gaps[allowed & (apart <= NEARBY_M)], initial=np.nan)
            rows.append({"take": row.take, "ap": ap, **errors, "nearest_m": apart[allowed].min(), "gap_s": gap})
    return pd.DataFrame(rows, columns=["take", "ap", *LOCALIZERS, "centroid", "nearest_m", "gap_s"])


def localizer_errors(examined: pd.DataFrame) -> dict[str, pd.Series]:
    """By (ap, take), for the centroid and for each localizer whose input these takes record."""
    known = {name: examined.assign(error=examined[name]).dropna(subset="error") for name in (*LOCALIZERS, "centroid")}
    return {name: take_errors(rows) for name, rows in known.items() if len(rows)}


def copied_captures(survey: pd.DataFrame, traces: Mapping[str, Trace]) -> list[str]:
    """The files of test takes that share packets with the reference."""
    reference, test = (survey[survey["role"] == role] for role in ("reference", "test"))
    known = np.sort(np.concatenate([traces[take].packets for take in reference["take"]]))

    def shared(packets: np.ndarray) -> float:
        return float((known.take(np.searchsorted(known, packets), mode="clip") == packets).mean())

    return sorted(row.file for row in test.itertuples() if shared(traces[row.take].packets) > COPIED_SHARE)


def findings(survey: pd.DataFrame, traces: Mapping[str, Trace], examined: pd.DataFrame) -> dict[str, Any]:
    """The figures, and under `warnings` plain words for each that would flatter a score."""
    errors = localizer_errors(examined)
    centroid = errors.pop("centroid", pd.Series())
    found: dict[str, Any] = {"captures": len(examined), "localizers": {}, "warnings": {}}
    for name, own in errors.items():
        guess = centroid[own.index]
        leaks = mde(own) < LEAKING * mde(guess) and interval(own - guess)[1] < 0
        found["localizers"][name] = {"mde_m": mde(own), "centroid_mde_m": mde(guess), "leaks": leaks}
        if leaks:
            seen, advice = LOCALIZERS[name]
            found["warnings"][name] = (
                f"{seen} alone would place these captures to {mde(own):.2f} m, where the centroid gives "
                f"{mde(guess):.2f} m. That is a leak, not an accuracy. {advice}"
            )
    if (survey["role"] == "test")[survey["x"].notna() | (survey["room"] != "")].any():
        copied = copied_captures(survey, traces)
        found["test"] = {
            "copied": len(copied),
            "median_gap_s": examined["gap_s"].astype(float).median(),
            "soon_after": float((examined["gap_s"] < SOON_S).mean()) if "clock" in errors else np.nan,
            "on_reference_points": float((examined["nearest_m"] <= SAME_SPOT_M).mean()),
        }
        found["warnings"] = {**dict(_test_warnings(found["test"], copied)), **found["warnings"]}
    return found


def _since(starts: Floats, moment: float, allowed: Bools) -> Floats:
    """Seconds from each start. Later ones count only if none is earlier: a test usually follows its reference."""
    earlier = starts <= moment
    return np.where(earlier, moment - starts, np.inf) if (earlier & allowed).any() else starts - moment


def _error(distances: Floats, offsets: Floats) -> float:
    """Of answering with the mean of the closest references; `offsets` [n, 2] run from the truth to each."""
    if np.isnan(distances).all():
        return np.nan
    return float(np.linalg.norm(offsets[distances == np.nanmin(distances)].mean(axis=0)))


def _test_warnings(test: Mapping[str, float], copied: list[str]) -> Iterator[tuple[str, str]]:
    if copied:
        more = f" and {len(copied) - MOST_NAMED} more" if len(copied) > MOST_NAMED else ""
        yield (
            "copied",
            f"Some test captures share packets with the reference: {', '.join(copied[:MOST_NAMED])}{more}. "
            "The model has seen them, so the score is not blind. Record test captures separately.",
        )
    if test["soon_after"] >= 0.5:
        yield (
            "soon_after",
            f"{test['soon_after']:.0%} of the test captures were taken within {SOON_S / 60:.0f} minutes and "
            f"{NEARBY_M:.0f} m of a reference capture (median gap {test['median_gap_s']:.0f} s). "
            "The score cannot show day-to-day drift. Take some on a later day.",
        )
    if test["on_reference_points"] >= 0.9:
        yield (
            "on_reference_points",
            f"{test['on_reference_points']:.0%} of the test captures stand on a reference point. "
            "The score says nothing of the places in between. Take some there, if positions there matter.",
        )
