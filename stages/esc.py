"""Drops or down-weights packets of low eigen-space consistency with their neighbours in time."""

from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.steps import run_step
from driftloc.steps.esc import Esc


def main(site: Site) -> None:
    site.report_tallies("esc", run_step(site, Esc))


if __name__ == "__main__":
    run_stage(main)
