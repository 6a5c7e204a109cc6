"""Examines each link's raw codes, then keeps the usable bins and repairs the faulty ones."""

from dataclasses import asdict

from driftloc.parallel import parallel_map
from driftloc.physics.forensics import examine
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.steps import read_step, run_step
from driftloc.pipeline.store import read_links, read_reference
from driftloc.steps.repair import Repair


def main(site: Site) -> None:
    site.report_tallies("forensics", run_step(site, Repair))
    survey = read_reference(site)
    queue = survey.largest_first()
    findings = parallel_map(lambda link: examine(survey.links[link].values()), queue, "forensics")
    table = {
        link: {**asdict(found), "usable_bins": len(read_step(site, Repair.name, link).subcarriers)}
        for link, found in zip(queue, findings, strict=True)
    }
    site.write_metrics("forensics", {"per_ap": read_links(site).by_name(table)})


if __name__ == "__main__":
    run_stage(main)
