"""The geometry of a table's coordinates: which are one place, which make a block, and which cannot be right."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree

from driftloc.arrays import Floats
from driftloc.stats.kriging import near_groups

SAME_PLACE_M = 0.08  # Nobody puts a tripod back more exactly, and a wavelength is about as long.
STRAY_STEPS, STRAY_M = 10, 10.0
WIDEST_STEP_M = 20.0


def snapped(positions: Floats) -> Floats:
    """Metres [n, 2] on one floor, with those that are one place moved to its middle."""
    distinct, inverse = np.unique(positions, axis=0, return_inverse=True)
    group = np.unique_inverse(near_groups(distinct, SAME_PLACE_M)).inverse_indices
    middles = np.column_stack([np.bincount(group, axis) for axis in distinct.T]) / np.bincount(group)[:, None]
    return middles[group[inverse.ravel()]]


def standing(table: Any) -> Any:
    """The reference rows of a survey's DataFrame that have an x and y of their own."""
    return table[(table["role"] == "reference") & table["waypoints"].isna() & table["x"].notna()]


def with_places(table: Any) -> Any:
    """A survey's DataFrame, in which the reference rows of one place have the same x and y."""
    table = table.astype({"x": float, "y": float})
    for _, rows in standing(table).groupby("floor"):
        table.loc[rows.index, ["x", "y"]] = snapped(rows[["x", "y"]].to_numpy())
    return table


def impossible_places(reference: Any, walked: Floats) -> list[str]:
    """A problem for coordinates that are not in metres, or else for each row that lies far from all the others.

    walked: the waypoints [n, 2] of any walks, which are others too.
    """
    if reference.empty:
        return []
    positions = snapped(reference[["x", "y"]].to_numpy())
    points, point = np.unique(positions, axis=0, return_inverse=True)
    if len(points) < 3:
        return []
    gaps = KDTree(np.vstack([points, walked])).query(points, k=2)[0][:, 1]
    step = float(np.median(gaps))
    if step >= WIDEST_STEP_M and not len(walked):
        unit = "centimetres" if step < 500 else "millimetres"
        return [f"neighbouring points lie {step:,.0f} m apart. Are x and y in {unit}? Give them in metres."]
    return [
        f"row {row} is {gap:,.0f} m from any other reference point. Correct its x and y, or survey a point near it."
        for row, gap in zip(reference["row"], gaps[point.ravel()], strict=True)
        if gap > max(STRAY_M, STRAY_STEPS * step)
    ]
