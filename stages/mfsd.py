"""Rejects packets of low multi-feature spectral depth."""

from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.steps import run_step
from driftloc.steps.mfsd import Mfsd


def main(site: Site) -> None:
    site.report_tallies("mfsd", run_step(site, Mfsd))


if __name__ == "__main__":
    run_stage(main)
