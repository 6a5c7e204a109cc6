"""Decodes the captures, and parts the test takes from their names and coordinates."""

import shutil

from driftloc import archive
from driftloc.atomic import replacing
from driftloc.pipeline.site import Site, run_stage
from driftloc.pipeline.store import write_index, write_sessions, write_strangers, write_streams
from driftloc.pipeline.truth import read_rows
from driftloc.surveys.decoding import decode
from driftloc.surveys.links import DecodeParams
from driftloc.surveys.rooms import Walls


def main(site: Site) -> None:
    table = read_rows(site)
    decoded = decode(table, site.params[DecodeParams], archive.load(site.data / "collect" / "walls.fit", Walls))
    with site.output("reference") as folder:
        write_streams(folder, decoded.reference)
        write_index(folder, decoded.links, decoded.reference)
        archive.save(folder / "walls.fit", decoded.walls)
        shutil.copyfile(site.data / "collect" / "source.json", folder / "source.json")
    with site.output("test") as folder:
        write_streams(folder, decoded.test)
        write_sessions(folder, decoded.test_sessions, decoded.test)
        write_strangers(folder, decoded.strangers)
    with replacing(site.data / "truth.parquet") as draft:
        decoded.truth.to_parquet(draft, index=False)
    for note in decoded.notes:
        print(note)
    counts = {"captures": len(table), "access_points": len(decoded.links.with_csi)}
    site.report_tallies("decode", decoded.tallies, **counts, notes=decoded.notes)


if __name__ == "__main__":
    run_stage(main)
