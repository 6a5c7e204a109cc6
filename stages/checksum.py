"""Hashes a survey table and its captures, which may lie anywhere. It always runs; `collect` follows on a change."""

from driftloc.atomic import replacing
from driftloc.pipeline.site import Site, run_stage
from driftloc.surveys.collect import CollectParams
from driftloc.surveys.content import content_id
from driftloc.surveys.table import read_survey


def main(site: Site) -> None:
    table = site.params[CollectParams].table
    paths = [table, *read_survey(table)["capture"]]
    with replacing(site.data / "checksums.txt") as draft:
        draft.write_bytes("".join(f"{content_id(path)}\n" for path in paths).encode())


if __name__ == "__main__":
    run_stage(main)
