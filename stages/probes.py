"""Warns of whatever in the survey would flatter its score. It reads the truth, and informs no position."""

from driftloc.evaluation.probes import probe
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.store import read_links
from driftloc.pipeline.truth import read_rows
from driftloc.surveys.links import DecodeParams


def main(site: Site) -> None:
    found, examined = probe(read_rows(site), read_links(site), site.params[DecodeParams])
    with site.output("probes") as folder:
        examined.to_parquet(folder / "takes.parquet")
    site.write_metrics("probes", found)
    for line in found["warnings"].values() or ["the leak probes found nothing that would flatter the score."]:
        print(f"{site.label}: {line}")
    if "clock" not in found["localizers"]:
        print(f"{site.label}: the captures record no date, so their timing was not checked.")


if __name__ == "__main__":
    run_stage(main)
