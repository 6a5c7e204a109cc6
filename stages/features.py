"""Turns the kept packets into spectra for the network and burst statistics for the terms."""

from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.steps import run_step
from driftloc.steps.features import Features


def main(site: Site) -> None:
    site.report_tallies("features", run_step(site, Features))


if __name__ == "__main__":
    run_stage(main)
