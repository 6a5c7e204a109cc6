"""Figures of errors, and of where on the floor they fall."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from driftloc.arrays import Floats
from driftloc.evaluation.scores import METHODS
from driftloc.model.model import Fix, Model
from driftloc.report.canvas import canvas

MOST_ANSWERS = 400
STYLES: dict[str, dict[str, object]] = {
    "default": {"color": "black", "linewidth": 2.2},
    "centroid": {"color": "0.5", "linestyle": "--"},
}


def draw_cdf(path: Path, label: str, cdf: pd.DataFrame) -> None:
    with canvas(path, f"{label}: distribution of errors", size=(6.4, 3.8)) as (axes,):
        for method, curve in cdf.groupby("method", sort=False):
            axes.plot(curve["error_m"], curve["share"], label=METHODS[method], **STYLES.get(method, {"linewidth": 1}))
        axes.set(xlabel="error, m", ylabel="share of answers within it", xlim=(0, None), ylim=(0, 1))
        axes.grid(alpha=0.3)
        axes.legend(loc="lower right")


def draw_floor(path: Path, label: str, points: Floats, answers: pd.DataFrame) -> None:
    """The reference `points` [n, 2], and a line from each true position to its answer."""
    answers = answers.iloc[:: len(answers) // MOST_ANSWERS + 1]
    truth, found = answers[["true_x", "true_y"]].to_numpy(), answers[["x", "y"]].to_numpy()
    with canvas(path, f"{label}: true positions and answers", size=_floor_size(points)) as (axes,):
        axes.plot(*points.T, "s", color="0.8", markersize=5, label="reference point")
        axes.add_collection(
            LineCollection(list(np.stack([truth, found], axis=1)), color="C3", linewidth=0.6, alpha=0.6)
        )
        axes.plot(*truth.T, ".", color="C0", markersize=4, label="truth")
        axes.plot(*found.T, "x", color="C3", markersize=3.5, label="answer")
        axes.set(xlabel="x, m", ylabel="y, m")
        axes.set_aspect("equal", adjustable="datalim")
        axes.figure.legend(loc="outside lower center", ncols=3)


def model_figure(model: Model, fixes: Sequence[Fix]) -> Figure:
    """The cells, the points coloured by their validation error, and each fix with its 90 % radius."""
    area = model.area
    title = "Surveyed area" + " (simulated)" * model.simulated
    if scores := model.validation:
        title += f": {scores['mde_m']:.2f} m on held-out points, centroid {scores['centroid_mde_m']:.2f} m"
    with canvas(None, title, size=_floor_size(area.cells)) as (axes,):
        axes.plot(*area.cells.T, ".", color="0.85", markersize=3, zorder=0)
        points = axes.scatter(*area.cells[: area.points].T, 30, model.point_errors, marker="s")
        if model.point_errors is not None:
            axes.figure.colorbar(points, label="error when held out, m")
        for fix in fixes:
            axes.plot(fix.x, fix.y, "x", color="C3")
            axes.add_patch(Circle((fix.x, fix.y), fix.radius_90, color="C3", alpha=0.12))
        axes.set(xlabel="x, m", ylabel="y, m")
        axes.set_aspect("equal", adjustable="datalim")
    return axes.figure


def _floor_size(points: Floats) -> tuple[float, float]:
    """Inches."""
    width, height = np.ptp(points, axis=0) + 1e-3
    return 7.5, float(np.clip(7 * height / width + 1, 3, 6))
