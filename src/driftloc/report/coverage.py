"""The map that `driftloc check` draws."""

from pathlib import Path

import pandas as pd

from driftloc.report.canvas import canvas
from driftloc.surveys.paths import Waypoints
from driftloc.surveys.places import standing
from driftloc.surveys.review import Review

MAX_LABELS = 30


def draw_coverage(path: Path, title: str, survey: pd.DataFrame, review: Review) -> None:
    """Each floor with the captures to retake, then where each access point is heard on it and how strongly."""
    floors = dict(iter(survey.dropna(subset="x").groupby("floor")))
    reception = list(review.reception.groupby(["floor", "ap"]))
    count = len(floors) + len(reception)
    with canvas(path, title, count, columns=max(2, round(count**0.5))) as panels:
        for axes, floor in zip(panels, [*floors, *(floor for (floor, _), _ in reception)], strict=True):
            reference = floors[floor][floors[floor]["role"] == "reference"]
            axes.scatter(*standing(reference)[["x", "y"]].to_numpy().T, 14, "0.75", label="reference")
            for waypoints in reference["waypoints"].dropna():
                axes.plot(*Waypoints.from_cell(waypoints).positions.T, color="0.75", linewidth=1, zorder=0)
            axes.set(xlabel="x (m)", ylabel=f"floor {floor}: " * bool(floor) + "y (m)")
            axes.set_aspect("equal", adjustable="datalim")
        for axes, placed in zip(panels, floors.values(), strict=False):
            test, retake = placed[placed["role"] == "test"], placed[placed["row"].isin(list(review.retake))]
            axes.scatter(test["x"], test["y"], 14, "tab:blue", marker="+", linewidths=0.8, label="test")
            axes.scatter(retake["x"], retake["y"], 50, "tab:red", marker="x", label="retake")
            for row in retake.head(MAX_LABELS).itertuples():
                axes.annotate(f"row {row.row}", (row.x, row.y), (4, 4), textcoords="offset points", color="tab:red")
        panels[0].legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
        for axes, ((_, ap), heard) in zip(panels[len(floors) :], reception, strict=True):
            column, unit = ("rssi", "RSSI (dBm)") if heard["rssi"].notna().all() else ("frames", "packets")
            axes.figure.colorbar(axes.scatter(heard["x"], heard["y"], 30, heard[column]), label=unit)
            axes.set_title(review.links.names[ap])
