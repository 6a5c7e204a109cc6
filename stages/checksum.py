"""Hashes a survey table and its captures, which may lie anywhere. It always runs; `collect` follows on a change."""

from hashlib import sha256

from driftloc.atomic import write_text
from driftloc.pipeline.site import Site, run_stage
from driftloc.surveys.collect import CollectParams
from driftloc.surveys.content import content_id
from driftloc.surveys.table import read_survey


def main(site: Site) -> None:
    params = site.params[CollectParams]
    survey = read_survey(params.table)
    paths = [params.table, *[params.rooms] * bool(params.rooms), *survey["capture"]]
    lines = [*map(content_id, paths), *(sha256(own).hexdigest() for own in survey["waypoints"].dropna())]
    write_text(site.data / "checksums.txt", "".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    run_stage(main)
