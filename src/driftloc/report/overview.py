"""The first screen of a report: how good the model is, where it is bad, and what to do next."""

from collections.abc import Iterator, Mapping
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgba_array
from matplotlib.image import imsave
from matplotlib.ticker import MaxNLocator
from scipy.spatial import KDTree

from driftloc.arrays import Floats
from driftloc.evaluation.scores import FEWEST_TO_TELL, Scores
from driftloc.model.model import Model
from driftloc.report.page import data_address
from driftloc.surveys.area import Area

COLOURS = ("#fff3b8", "#fdc96b", "#f8903c", "#dd4427", "#8f1230")
WIDTH, RASTER = 1000, 500
NEIGHBOURS, WORST = 5, 3
NOTABLY_WORSE = 1.3
FEW_POINTS, FEW_LINKS = 20, 3


def overview(model: Model, scores: Scores, findings: Mapping[str, Any]) -> dict[str, Any]:
    """floors and classes: the map of errors, and its legend. rooms: how often each is right. steps: advice."""
    answers, area = scores.scored[scores.scored["method"] == "default"], model.area
    found: dict[str, Any] = {"floors": [], "classes": [], "rooms": _rooms(answers), "placed": area.placed}
    worst: list[int] = []
    if area.placed:
        errors = _cell_errors(area, answers)
        ticks = MaxNLocator(len(COLOURS), steps=[1, 2, 2.5, 5, 10])
        edges = np.array(ticks.tick_values(0, float(np.nanquantile(errors, 0.98)) + 1e-3)[:-1])
        worst = _worst(area, errors)
        found["floors"] = [_floor(model, floor, errors, edges, worst) for floor in range(len(area.floors))]
        found["classes"] = list(zip(edges.tolist(), COLOURS, strict=False))
    return found | {"steps": list(_steps(model, scores, findings, worst, found["rooms"]))}


def _cell_errors(area: Area, answers: pd.DataFrame) -> Floats:
    """Metres [C]: the mean error at the few scored places that are nearest to each cell. NaN on a floor with none."""
    at_places, errors = (
        answers.groupby(["true_floor", "true_x", "true_y"])["error"].mean(),
        np.full(len(area.cells), np.nan),
    )
    for floor, own in at_places.groupby("true_floor"):
        cells = np.array(area.floors)[area.floor] == floor
        nearest = list(range(1, min(NEIGHBOURS, len(own)) + 1))
        gaps, rows = KDTree(own.index.droplevel().tolist()).query(area.cells[cells], nearest)
        weights = (gaps + area.reach / 4) ** -2.0
        errors[cells] = (weights * own.to_numpy()[rows]).sum(axis=1) / weights.sum(axis=1)
    return errors if np.isfinite(errors).any() else np.full(len(errors), answers["error"].mean())


def _worst(area: Area, errors: Floats) -> list[int]:
    """A few cells that are far apart, and notably worse than the rest."""
    left, worst = np.nan_to_num(errors), list[int]()
    while len(worst) < WORST and left.max() > NOTABLY_WORSE * np.nanmean(errors):
        worst.append(int(left.argmax()))
        left = left * (np.linalg.norm(area.cells_apart - area.cells_apart[worst[-1]], axis=1) > 1.5 * area.reach)
    return worst


def _floor(model: Model, floor: int, errors: Floats, edges: Floats, worst: list[int]) -> dict[str, Any]:
    """Everything is in the units of a drawing that is WIDTH wide, with y downwards."""
    area, plan = model.area, model.plans.get(model.area.floors[floor])
    cells = np.flatnonzero(area.floor == floor)
    outlines = {area.rooms[int(key)]: own for key, own in area.outlines.items() if int(key) in area.room[cells]}
    corners = np.vstack([area.cells[cells], *outlines.values(), np.reshape(plan.extent if plan else (), (-1, 2))])
    margin = area.spacing + np.ptp(corners, axis=0).max() / 40
    low, high = corners.min(axis=0) - margin, corners.max(axis=0) + margin
    scale = WIDTH / max(high[0] - low[0], 1.2 * (high[1] - low[1]))

    def drawn(metres: Floats) -> Any:
        return ((metres - [low[0], high[1]]) * [scale, -scale]).round(1).tolist()

    size = (high - low) * scale
    columns, rows = np.maximum(size * RASTER / WIDTH, 1).astype(int)
    pixels = np.stack(np.meshgrid(np.linspace(low[0], high[0], columns), np.linspace(high[1], low[1], rows)), axis=-1)
    gaps, nearest = KDTree(area.cells[cells]).query(pixels)
    shown = errors[cells][nearest]
    colours = to_rgba_array(COLOURS)[np.searchsorted(edges, np.nan_to_num(shown), "right") - 1]
    colours[..., 3] = (gaps <= max(area.spacing, 4 / scale)) & np.isfinite(shown)
    imsave(raster := BytesIO(), colours, format="png", metadata={"Software": "driftloc"})
    bar_m = 10.0 ** np.floor(np.log10(WIDTH / 3 / scale))
    return {
        "name": area.floors[floor],
        "size": size.round(1).tolist(),
        "errors": data_address(raster.getvalue(), "image/png"),
        "plan": plan and (data_address(plan.image, plan.media_type), drawn(np.reshape(plan.extent, (2, 2)))),
        "rooms": [(name, drawn(own), drawn(own.mean(axis=0))) for name, own in outlines.items()],
        "worst": [(rank + 1, drawn(area.cells[cell])) for rank, cell in enumerate(worst) if cell in cells],
        "bar": (bar_m, bar_m * scale),
    }


def _rooms(answers: pd.DataFrame) -> list[dict[str, Any]]:
    """The worst first."""
    rooms = [
        {
            "name": name,
            "right": own["right_room"].mean(),
            "taken_for": next(iter(own["room"][own["room"] != name].mode()), ""),
        }
        for name, own in answers.dropna(subset="right_room").groupby("true_room")
    ]
    return sorted(rooms, key=lambda room: room["right"])


def _steps(
    model: Model, scores: Scores, findings: Mapping[str, Any], worst: list[int], rooms: list[Any]
) -> Iterator[str]:
    area, warnings = model.area, scores.metrics["warnings"]
    if model.doubts:
        yield "Check the coordinates that the warnings below name, and fit again."
    if any(own["alarm"] for own in findings["adapt"]["sessions"].values()):
        yield "The building has changed since the survey. Run driftloc status, and retake the points that it names."
    if worst:
        places = (
            f"{rank + 1} (x {area.cells[cell, 0]:.1f}, y {area.cells[cell, 1]:.1f}"
            + f", floor {area.floors[area.floor[cell]]}" * (len(area.floors) > 1)
            + ")"
            for rank, cell in enumerate(worst)
        )
        yield f"Survey more densely where the error is largest: near {', '.join(places)}."
    elif area.placed and area.points < FEW_POINTS:
        yield f"Survey more points. There are {area.points}, and a map wants {FEW_POINTS} or more."
    if rooms and rooms[0]["right"] < 0.9:
        other = f", and is often taken for {rooms[0]['taken_for']}" * bool(rooms[0]["taken_for"])
        yield f"Record more in {rooms[0]['name']}, or put a radio in it. It is the least sure room{other}."
    if "centroid" in warnings or 0 < len(model.csi_links) == len(model.links) < FEW_LINKS:
        yield f"Add a {'receiver' if model.receivers else 'fixed access point'} far from the others, and survey again."
    if not scores.on_test or "too_few" in warnings:
        yield f"On another day, record {2 * FEWEST_TO_TELL} test captures. Only those show whether the survey lasts."
    if "centroid" not in warnings:
        yield "Start live positions with driftloc track. Its --adapt option follows changes in the building."
