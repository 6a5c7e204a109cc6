"""Gathers the studies on one page, led by the original write-up's claims. The site named is the one it used."""

from pathlib import Path
from typing import Any

import yaml

from driftloc.atomic import write_text
from driftloc.errors import DriftlocError
from driftloc.evaluation.pairs import KINDS
from driftloc.pipeline.site import Site, read_json, run_stage
from driftloc.report.page import render
from studies.audit_scores import PROTOCOLS
from studies.claims import claims
from studies.figures import DRAW
from studies.inputs import read_studies

METRICS = ("metrics", "audit", "probes", "diagnostics", "forensics", "gradcam", "latency")


def study_figure(site: Site, study: str) -> Path:
    return site.reports.parent / "studies" / f"{site.name}-{study}.png"


def draw_studies(site: Site) -> dict[str, list[tuple[Site, Any]]]:
    """Draws each study's figure for each of its sites, and gives those sites with their metrics."""
    runs, studies = read_studies(site)["runs"], dict[str, list[tuple[Site, Any]]]()
    for study, draw in DRAW.items():
        sites = [Site(name, site.root) for name in runs[study]]
        studies[study] = [(own, read_json(own.reports / f"{study}.json")) for own in sites]
        for own, figures in studies[study]:
            draw(study_figure(own, study), own.label, figures)
    return studies


def main(site: Site) -> None:
    published = yaml.safe_load((site.root / "studies" / "published.yaml").read_bytes())
    measured = {name: read_json(site.reports / f"{name}.json") for name in METRICS}
    windows = [published["latency"][key] for key in ("window", "longer_window")]
    if not all(str(window) in measured["latency"]["windows"] for window in windows):
        raise DriftlocError(
            f"The write-up's latency is for W in {windows}. Add them to latency.windows in params.yaml."
        )
    if missing := sorted(set(published["forensics"]) - set(measured["forensics"]["per_ap"])):
        raise DriftlocError(f"The write-up's {', '.join(missing)} are not in {site.name}. Name them in decode.names.")
    page = render(
        "studies.html",
        Path(__file__).with_name("templates"),
        site=site,
        published=published,
        claims=claims(published, measured),
        study_figure=study_figure,
        protocols=PROTOCOLS,
        kinds=KINDS,
        studies=draw_studies(site),
        **measured,
    )
    path = site.reports.parent / "studies.html"
    write_text(path, page)
    print(f"The studies are on {path}")


if __name__ == "__main__":
    run_stage(main)
