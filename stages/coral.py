"""Aligns the reference sessions, and stores their statistics as the source for later alignment."""

from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.steps import run_step
from driftloc.steps.coral import Coral


def main(site: Site) -> None:
    site.report_tallies("coral", run_step(site, Coral))


if __name__ == "__main__":
    run_stage(main)
