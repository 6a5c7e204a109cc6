"""The map that `driftloc check` draws."""

from pathlib import Path

import pandas as pd

from driftloc.report.canvas import canvas
from driftloc.surveys.review import Review

MAX_LABELS = 30


def draw_coverage(path: Path, title: str, survey: pd.DataFrame, review: Review) -> None:
    """The whole survey with the captures to retake, then where each access point is heard and how strongly."""
    placed = survey.dropna(subset="x")
    reference, test = (placed[placed["role"] == role] for role in ("reference", "test"))
    retake = placed[placed["row"].isin(list(review.retake))]
    with canvas(path, title, 1 + len(review.links), columns=max(2, round(len(review.links) ** 0.5))) as panels:
        for axes in panels:
            axes.scatter(reference["x"], reference["y"], 14, "0.75", label="reference")
            axes.set(xlabel="x (m)", ylabel="y (m)")
            axes.set_aspect("equal", adjustable="datalim")
        whole = panels[0]
        whole.scatter(test["x"], test["y"], 14, "tab:blue", marker="+", linewidths=0.8, label="test")
        whole.scatter(retake["x"], retake["y"], 50, "tab:red", marker="x", label="retake")
        for row in retake.head(MAX_LABELS).itertuples():
            whole.annotate(f"row {row.row}", (row.x, row.y), (4, 4), textcoords="offset points", color="tab:red")
        whole.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
        for axes, (ap, heard) in zip(panels[1:], review.reception.groupby("ap"), strict=True):
            column, unit = ("rssi", "RSSI (dBm)") if heard["rssi"].notna().all() else ("frames", "packets")
            axes.figure.colorbar(axes.scatter(heard["x"], heard["y"], 30, heard[column]), label=unit)
            axes.set_title(ap)
