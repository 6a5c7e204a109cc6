"""Draws every stage's figure, and gathers a site's results on one page that opens offline."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from driftloc.evaluation.discriminator import project
from driftloc.evaluation.scores import Scores
from driftloc.model.files import load_model
from driftloc.pipeline.site import Site, read_json, run_stage
from driftloc.pipeline.store import read_links
from driftloc.pipeline.tables import read_table
from driftloc.report.alignment import draw_alignment, lay_out
from driftloc.report.figures import STAGE_FIGURES
from driftloc.report.site_page import Subject, write_page

COUNTING_STAGES = ("decode", "forensics", "mfsd", "esc", "features", "coral", "augment", "predict")
CSI_FINDINGS = ("forensics", "diagnostics", "gradcam")


def main(site: Site) -> None:
    findings = {
        "probes": read_json(site.reports / "probes.json"),
        "tallies": {stage: read_json(site.reports / "stages" / f"{stage}.json") for stage in COUNTING_STAGES},
        "adapt": read_json(site.reports / "stages" / "adapt.json"),
    }
    drawings: list[Callable[[], None]] = []
    if read_links(site).with_csi:
        pair = read_table(site.data / "diagnostics" / "pair.parquet")
        reference, target = (pair[name]["amplitude"] for name in ("reference", "target"))
        subcarriers = pair["target"]["subcarrier"][0].tolist()
        findings |= {name: read_json(site.reports / f"{name}.json") for name in CSI_FINDINGS}
        findings["view"] = lay_out(project(reference, target))
        drawings = [
            partial(draw_alignment, site.figure("diagnostics"), site.label, reference, target, subcarriers),
            *(partial(draw, site) for draw in STAGE_FIGURES),
        ]
    scores = Scores(read_json(site.reports / "metrics.json"), pd.read_parquet(site.data / "scored.parquet"))
    subject = Subject(site.label, site.reports / "figures", site.source)
    write_page(site.reports / "report.html", subject, load_model(site.model), scores, findings, drawings)
    print(f"{site.label}: the report is {site.reports / 'report.html'}")


if __name__ == "__main__":
    run_stage(main)
