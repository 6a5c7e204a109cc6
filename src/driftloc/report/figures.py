"""A figure for each stage that packets pass through, drawn from the stage's tables."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from driftloc.pipeline.site import Site
from driftloc.pipeline.steps import read_after, read_step
from driftloc.pipeline.store import read_labels, read_links, read_reference, read_tables
from driftloc.pipeline.tables import read_table
from driftloc.pipeline.windows import read_windows
from driftloc.report.canvas import canvas
from driftloc.steps.coral import Coral
from driftloc.steps.features import Features
from driftloc.surveys.survey import Survey

MOST_PANELS = 9
PACKETS_SHOWN = 400
TAKES_SHOWN = 8


@contextmanager
def link_panels(site: Site, name: str, title: str, x_label: str, y_label: str) -> Iterator[dict[str, Any]]:
    """Yields axes for each link, or for the first few of a large site, and then writes the figure `name`."""
    names = read_links(site).with_csi
    shown = list(names)[:MOST_PANELS]
    if len(shown) < len(names):
        title += f" (first {len(shown)} of {len(names)} access points)"
    size = (3.4, 2.4) if len(shown) > 1 else (6.0, 3.2)
    with canvas(site.figure(name), f"{site.label}: {title}", len(shown), size=size) as panels:
        for axes, link in zip(panels, shown, strict=True):
            axes.set(title=names[link], xlabel=x_label, ylabel=y_label)
        yield dict(zip(shown, panels, strict=True))
        if panels[0].get_legend_handles_labels()[0]:
            panels[0].legend()


def draw_raw(site: Site) -> None:
    survey = read_reference(site)
    with link_panels(site, "decode", "raw amplitude (dB) of one capture", "packet", "subcarrier") as panels:
        for link, axes in panels.items():
            stream = _first(survey, link)
            subcarriers = stream.layout.subcarriers
            amplitude = np.abs(stream.csi[:PACKETS_SHOWN, 0, np.argsort(subcarriers)])
            extent = (0, len(amplitude), min(subcarriers), max(subcarriers))
            _image(axes, 20 * np.log10(amplitude.T + 1), extent)


def draw_bins(site: Site) -> None:
    survey, title = read_reference(site), "usable and removed bins of one capture"
    with link_panels(site, "forensics", title, "subcarrier", "amplitude, codes") as panels:
        for link, axes in panels.items():
            stream = _first(survey, link)
            subcarriers = np.array(stream.layout.subcarriers)
            low, median, high = np.quantile(np.abs(stream.csi[:, 0]), [0.05, 0.5, 0.95], axis=0)
            used = np.isin(subcarriers, read_step(site, "repair", link).subcarriers)
            axes.vlines(subcarriers, low, high, color="0.75", label="5 to 95 %")
            axes.plot(subcarriers[used], median[used], ".", label="usable")
            axes.plot(subcarriers[~used], median[~used], "x", color="C3", label="removed")
            axes.set_yscale("symlog")


def draw_depth(site: Site) -> None:
    _draw_scores(site, "mfsd", "spectral depth", "outlyingness", lambda step: step.limit)


def draw_consistency(site: Site) -> None:
    _draw_scores(site, "esc", "consistency", "misfit / run's median", lambda step: step.params.cutoff)


def draw_profiles(site: Site) -> None:
    survey = read_after(site, Features, skip=["spectra"])
    with link_panels(site, "features", "delay profile of each reference capture", "delay bin", "dB") as panels:
        for link, axes in panels.items():
            profiles = np.array([bursts.blocks["profile"].mean(axis=0) for bursts in survey.links[link].values()])
            axes.plot(profiles.T, color="C0", alpha=0.3, linewidth=0.8)


def draw_sessions(site: Site) -> None:
    before, after = (read_after(site, step, skip=["spectra"]) for step in (Features, Coral))
    title = "each reference session's mean spectrum, as recorded (grey) and as trained on"
    with link_panels(site, "coral", title, "usable subcarrier, by antenna", "dB about the mean") as panels:
        for link, axes in panels.items():
            for survey, colour, width in ((before, "0.75", 2.0), (after, "C0", 0.7)):
                for session in survey.select(links=[link]).sessions().values():
                    means = [bursts.blocks["amplitude"].mean(axis=0) for bursts in session.links[link].values()]
                    axes.plot(np.mean(means, axis=0), color=colour, linewidth=width)


def draw_windows(site: Site) -> None:
    survey = read_windows(site)
    with link_panels(site, "augment", "one input window (dB)", "packet", "bin") as panels:
        for link in filter(survey.links.__contains__, panels):
            _image(panels[link], _first(survey, link).spectra[0].T)


def draw_learning(site: Site) -> None:
    histories, names = pd.read_parquet(site.data / "train" / "learning.parquet"), read_links(site).with_csi
    with link_panels(site, "train", "the network's error per window", "epoch", "mean error, m") as panels:
        for link, axes in panels.items():
            history = histories[histories["ap"] == names[link]]
            for key, name in (("training_m", "training points"), ("held_out_m", "held-out points")):
                axes.plot(history["epoch"], history.get(key, []), label=name)
            axes.set_ylim(bottom=0)


def draw_attribution(site: Site) -> None:
    table, names = site.data / "gradcam" / "attribution.parquet", read_links(site).with_csi
    shares = read_table(table) if table.exists() else {}
    with link_panels(site, "gradcam", "Grad-CAM over subcarriers", "subcarrier", "share of attribution") as panels:
        for axes, own in ((axes, shares[names[link]]) for link, axes in panels.items() if names[link] in shares):
            axes.vlines(own["subcarrier"], 0, own["attribution"], linewidth=2.5, label="trained")
            axes.plot(own["subcarrier"], own["untrained"], ".", color="C1", markersize=3, label="random weights")


STAGE_FIGURES = (
    *(draw_raw, draw_bins, draw_depth, draw_consistency, draw_profiles),
    *(draw_sessions, draw_windows, draw_learning, draw_attribution),
)


def _draw_scores(site: Site, step: str, what: str, score: str, limit: Callable[[Any], float]) -> None:
    """A sample of a filter's scores, and the limit beyond which it rejects a packet."""
    verdicts = read_tables(site, f"steps/{step}", read_labels(site), "verdicts.parquet")
    with link_panels(site, step, f"{what} of a few captures", score, "packets") as panels:
        for link, axes in panels.items():
            scores = np.concatenate([own["score"] for own in islice(verdicts.links[link].values(), TAKES_SHOWN)])
            axes.hist(scores, bins=60, histtype="stepfilled")
            axes.set_yscale("symlog", linthresh=1)
            axes.axvline(limit(read_step(site, step, link)), color="C3", label="limit")


def _first(survey: Survey[Any], link: str) -> Any:
    return next(iter(survey.links[link].values()))


def _image(axes: Any, values: Any, extent: tuple[int, ...] | None = None) -> None:
    axes.figure.colorbar(axes.imshow(values, aspect="auto", origin="lower", extent=extent, interpolation="none"))
