"""Figures of errors, and of where on the floor they fall."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from driftloc.evaluation.scores import METHODS
from driftloc.model.model import Fix, Model
from driftloc.report.canvas import canvas
from driftloc.surveys.area import Area

MOST_ANSWERS = 400
STYLES: dict[str, dict[str, object]] = {
    "default": {"color": "black", "linewidth": 2.2},
    "centroid": {"color": "0.5", "linestyle": "--"},
}


def draw_cdf(path: Path, label: str, scored: pd.DataFrame) -> None:
    with canvas(path, f"{label}: distribution of errors", size=(6.4, 3.8)) as (axes,):
        for method, title in METHODS.items():
            if len(errors := scored["error"][scored["method"] == method]):
                axes.ecdf(errors, label=title, **STYLES.get(method, {"linewidth": 1}))
        axes.set(xlabel="error, m", ylabel="share of answers within it", xlim=(0, None), ylim=(0, 1))
        axes.grid(alpha=0.3)
        axes.legend(loc="lower right")


def draw_floor(path: Path, label: str, area: Area, answers: pd.DataFrame) -> None:
    """A plan of each floor, with its reference points and a line from each true position on it to the answer."""
    answers = answers.iloc[:: len(answers) // MOST_ANSWERS + 1]
    with _plans(path, f"{label}: true positions and answers", area) as plans:
        for floor, axes in enumerate(plans):
            own = answers[answers["true_floor"] == area.floors[floor]]
            truth, found = own[["true_x", "true_y"]].to_numpy(), own[["x", "y"]].to_numpy()
            points = area.cells[: area.points][area.floor[: area.points] == floor]
            axes.plot(*points.T, "s", color="0.8", markersize=5, label="reference point")
            lines = list(np.stack([truth, found], axis=1))
            axes.add_collection(LineCollection(lines, color="C3", linewidth=0.6, alpha=0.6))
            axes.plot(*truth.T, ".", color="C0", markersize=4, label="truth")
            axes.plot(*found.T, "x", color="C3", markersize=3.5, label="answer")
            if len(plans) > 1:
                axes.plot(*found[own["right_floor"] == 0].T, "o", color="black", mfc="none", label="on another floor")
        axes.figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)


def model_figure(model: Model, fixes: Sequence[Fix]) -> Figure:
    """Each floor's cells, its points coloured by their validation error, and each fix with its 90 % radius."""
    area, errors = model.area, model.point_errors
    title = "Surveyed area" + " (simulated)" * model.simulated
    if scores := model.validation:
        title += f": {scores['mde_m']:.2f} m on held-out points, centroid {scores['centroid_mde_m']:.2f} m"
    with _plans(None, title, area) as plans:
        for floor, axes in enumerate(plans):
            own = np.flatnonzero(area.floor[: area.points] == floor)
            axes.plot(*area.cells[area.floor == floor].T, ".", color="0.85", markersize=3, zorder=0)
            colours = {} if errors is None else {"c": errors[own], "vmin": 0, "vmax": np.nanmax(errors)}
            points = axes.scatter(*area.cells[own].T, 30, marker="s", **colours)
            if colours:
                axes.figure.colorbar(points, label="error when held out, m")
        for fix in fixes:
            axes = plans[area.floors.index(fix.floor or "")]
            axes.plot(fix.x, fix.y, "x", color="C3")
            axes.add_patch(Circle((fix.x, fix.y), fix.radius_90, color="C3", alpha=0.12))
    return axes.figure


@contextmanager
def _plans(path: Path | None, title: str, area: Area) -> Iterator[list[Any]]:
    """Axes in metres for each floor."""
    width, height = np.ptp(area.cells, axis=0) + 1e-3
    size = 7.5, float(np.clip(7 * height / width + 1, 3, 6))
    with canvas(path, title, len(area.floors), columns=1, size=size) as plans:
        for axes, name in zip(plans, area.floors, strict=True):
            axes.set(xlabel="x, m", ylabel="y, m", title=f"floor {name}" * bool(name))
            axes.set_aspect("equal", adjustable="datalim")
        yield list(plans)
