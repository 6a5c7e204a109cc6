"""Decodes the captures, and parts the test takes from their names and coordinates."""

import shutil

from driftloc.atomic import replacing
from driftloc.captures.stream import SCANS
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.store import Index, write_index, write_sessions, write_streams
from driftloc.pipeline.truth import read_rows
from driftloc.surveys.decoding import decode
from driftloc.surveys.links import DecodeParams


def main(site: Site) -> None:
    table = read_rows(site)
    decoded = decode(table, site.params[DecodeParams])
    with site.output("reference") as folder:
        write_streams(folder, decoded.reference)
        layouts = {link: layout for link, layout in decoded.layouts.items() if link != SCANS}
        write_index(folder, Index({link: decoded.names[link] for link in layouts}, layouts), decoded.reference)
        shutil.copyfile(site.data / "collect" / "source.json", folder / "source.json")
    with site.output("test") as folder:
        write_streams(folder, decoded.test)
        write_sessions(folder, decoded.test_sessions)
    with replacing(site.data / "truth.parquet") as draft:
        decoded.truth.to_parquet(draft, index=False)
    for note in decoded.notes:
        print(note)
    counts = {"captures": len(table), "access_points": len(layouts)}
    site.report_tallies("decode", decoded.tallies, **counts, notes=decoded.notes)


if __name__ == "__main__":
    run_stage(main)
