"""What each alignment does to one pair of captures: a figure, and the layout of the interactive view."""

from pathlib import Path
from typing import Any

import numpy as np

from driftloc.arrays import Floats
from driftloc.evaluation.discriminator import ALIGNMENTS, Projection, alignments, project
from driftloc.report.canvas import canvas

SIZE = (560, 380)
MARGIN = 12


def draw_alignment(path: Path, label: str, reference: Floats, target: Floats, subcarriers: list[int]) -> None:
    """Under each alignment, the packets [n, subcarriers] projected, and the subcarrier that changed most."""
    projection, aligned = project(reference, target), alignments(reference, target)
    column = np.hypot(reference.mean(axis=0) - target.mean(axis=0), reference.std(axis=0) - target.std(axis=0)).argmax()
    edges = np.histogram_bin_edges(np.vstack([reference, *aligned.values()])[:, column], 40)
    with canvas(path, f"{label}: one pair of captures under each alignment", 6, size=(3.4, 2.6)) as panels:
        for (name, title), cloud, density in zip(ALIGNMENTS.items(), panels[:3], panels[3:], strict=True):
            cloud.plot(*projection.reference.T, ".", color="C0", markersize=3, alpha=0.5, label="earlier")
            cloud.plot(*projection.target[name].T, "+", color="C1", markersize=4, label="later")
            cloud.set(title=title, xlabel="first principal axis, dB", ylabel="second axis, dB")
            density.hist(reference[:, column], edges, density=True, color="C0", alpha=0.5)
            density.hist(aligned[name][:, column], edges, density=True, color="C1", histtype="step", linewidth=1.5)
            density.set(xlabel=f"amplitude of subcarrier {subcarriers[column]}, dB", ylabel="density")
        for cloud in panels[1:3]:
            cloud.sharex(panels[0])
            cloud.sharey(panels[0])
        panels[0].autoscale()
        panels[0].legend()


def lay_out(projection: Projection) -> dict[str, Any]:
    """The packets in pixels. One frame holds every alignment, so that only the later packets move."""
    clouds = [projection.reference, *projection.target.values()]
    low, extent = np.vstack(clouds).min(axis=0), np.ptp(np.vstack(clouds), axis=0)
    shares = [(cloud - low) / np.maximum(extent, 1e-9) * (1, -1) + (0, 1) for cloud in clouds]
    earlier, *later = [(MARGIN + share * np.subtract(SIZE, 2 * MARGIN)).round(1).tolist() for share in shares]
    places = [dict(zip(projection.target, packet, strict=True)) for packet in zip(*later, strict=True)]
    return {"size": SIZE, "earlier": earlier, "later": places, "explained": projection.explained}
