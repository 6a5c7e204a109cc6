"""Hashes a survey table and what it names, which may lie anywhere. It always runs; `collect` follows on a change."""

from hashlib import sha256

from driftloc import archive
from driftloc.atomic import write_text
from driftloc.pipeline.site import Site, run_stage
from driftloc.surveys.collect import CollectParams
from driftloc.surveys.content import content_id
from driftloc.surveys.rooms import read_drawn
from driftloc.surveys.table import read_survey


def main(site: Site) -> None:
    params = site.params[CollectParams]
    survey = read_survey(params.table)
    drawn = archive.digest(read_drawn(params.table, params.rooms or None, survey["floor"]))
    walks = (sha256(own).hexdigest() for own in survey["waypoints"].dropna())
    lines = [*map(content_id, [params.table, *survey["capture"]]), *walks, drawn]
    write_text(site.data / "checksums.txt", "".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    run_stage(main)
