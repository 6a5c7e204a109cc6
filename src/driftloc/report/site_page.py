"""A site's report: one page that opens offline."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from driftloc.atomic import write_text
from driftloc.evaluation.pairs import KINDS
from driftloc.evaluation.probes import LOCALIZERS
from driftloc.evaluation.scores import METHODS, Scores
from driftloc.model.model import Model
from driftloc.parallel import parallel_map
from driftloc.report.floor import draw_cdf, draw_floor
from driftloc.report.overview import overview
from driftloc.report.page import render
from driftloc.report.sessions import draw_sessions

WORST_SHOWN = 10


@dataclass(frozen=True)
class Subject:
    """What a page is about. figures: the folder of its PNG files. source: where the captures came from, if known."""

    label: str
    figures: Path
    source: Mapping[str, Any] = field(default_factory=lambda: {"simulated": False, "credit": "", "left_out": []})

    def figure(self, name: str) -> Path:
        return self.figures / f"{name}.png"


def write_page(
    path: Path,
    site: Subject,
    model: Model,
    scores: Scores,
    findings: Mapping[str, Any],
    drawings: Iterable[Callable[[], None]] = (),
) -> None:
    """findings: `probes`, `adapt` and `tallies`, and from the pipeline `forensics`, `diagnostics`, `view`, `gradcam`.

    drawings: each writes one of the figures that go with those.
    """
    has_network = model.fusions["default"].has_say("network")
    methods = {key: title for key, title in METHODS.items() if key != "network" or has_network}
    label, scored = f"{site.label}, {scores.metrics['scored_on']}", scores.scored
    in_metres: list[Callable[[], None]] = [
        partial(draw_cdf, site.figure("cdf"), label, scored[scored["method"].isin(methods)]),
        partial(draw_floor, site.figure("floor"), label, model.area, scored[scored["method"] == "default"]),
    ]
    if len(sessions := scores.metrics.get("per_session", {})) > 1:
        in_metres.append(partial(draw_sessions, site.figure("sessions"), site.label, sessions))
    parallel_map(lambda draw: draw(), [*drawings, *in_metres * model.area.placed], "figures")
    worst = scored[scored["method"] == "default"].sort_values("error", ascending=False)[:WORST_SHOWN]
    page = render(
        "report.html",
        site=site,
        overview=overview(model, scores, findings),
        methods=methods,
        kinds=KINDS,
        localizers=LOCALIZERS,
        has_network=has_network,
        metrics=scores.metrics,
        validation=model.validation,
        worst=worst.to_dict("records") if scores.on_test else [],
        **findings,
    )
    write_text(path, page)
