"""The decoded survey in data/<site>: `reference` and `test` hold each link's frames, with no clock, sequence number
or channel. `reference` also names the links and holds its labels.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from driftloc import archive
from driftloc.captures.stream import SCANS, Layout, Stream
from driftloc.parallel import parallel_map
from driftloc.pipeline.scans import read_scans, write_scans
from driftloc.pipeline.site import Site
from driftloc.pipeline.tables import Columns, TableWriter, read_table
from driftloc.schema import stored
from driftloc.steps.bursts import Bursts
from driftloc.surveys.survey import Label, Survey

T = TypeVar("T")


@stored("names", "layouts")
@dataclass(frozen=True)
class Index:
    """Of the links with CSI, by address, in the order of their names."""

    names: dict[str, str]
    layouts: dict[str, Layout]

    def by_name(self, by_link: Mapping[str, T]) -> dict[str, T]:
        return {name: by_link[link] for link, name in self.names.items() if link in by_link}


def link_file(folder: Path, link: str, suffix: str = "parquet") -> Path:
    return folder / f"{link.replace(':', '-')}.{suffix}"


def write_index(folder: Path, index: Index, reference: Survey[Stream]) -> None:
    archive.save(folder / "links.fit", index)
    rows = [(take, *reference.place(take), label.session, label.block) for take, label in reference.labels.items()]
    columns = ["take", "floor", "x", "y", "session", "block"]
    pq.write_table(pa.table(list(zip(*rows, strict=True)), columns), folder / "labels.parquet")


def write_streams(folder: Path, survey: Survey[Stream]) -> None:
    def one_link(link: str) -> None:
        with TableWriter(link_file(folder, link)) as table:
            for take, stream in survey.links[link].items():
                assert stream.time_ns is not None
                table.write(
                    take, {"csi": stream.csi, "rssi": stream.rssi, "time_ns": stream.time_ns, "kind": stream.kinds}
                )

    parallel_map(one_link, survey.with_csi().largest_first(), "writing")
    if SCANS in survey.links:
        write_scans(link_file(folder, SCANS), survey.links[SCANS])


def write_sessions(folder: Path, sessions: Mapping[str, list[str]]) -> None:
    pq.write_table(pa.table({"session": list(sessions), "takes": list(sessions.values())}), folder / "sessions.parquet")


def read_index(site: Site) -> Index:
    return archive.load(site.data / "reference" / "links.fit", Index)


def read_labels(site: Site) -> dict[str, Label]:
    """Of the reference, by take."""
    rows = pq.ParquetFile(site.data / "reference" / "labels.parquet").read().to_pylist()
    return {row["take"]: Label((row["x"], row["y"]), row["session"], row["floor"], row["block"]) for row in rows}


def read_sessions(site: Site) -> dict[str, list[str]]:
    """The ids of each test session's takes, oldest session first."""
    rows = pq.ParquetFile(site.data / "test" / "sessions.parquet").read().to_pylist()
    return {row["session"]: row["takes"] for row in rows}


def read_tables(site: Site, folder: str, labels: Mapping[str, Label], suffix: str = "parquet") -> Survey[Columns]:
    """The table that data/<site>/<folder> has for each link."""
    files = {link: link_file(site.data / folder, link, suffix) for link in read_index(site).names}
    return Survey(labels, {link: read_table(file) for link, file in files.items() if file.exists()})


def with_scans(site: Site, survey: Survey[Bursts]) -> Survey[Bursts]:
    """Adds the reference's scans, which pass through no step."""
    scans = read_scans(link_file(site.data / "reference", SCANS))
    return Survey(
        read_labels(site), {**survey.links, SCANS: {take: Bursts.of_scans(own) for take, own in scans.items()}}
    )


def read_reference(site: Site) -> Survey[Stream]:
    """Its links with CSI."""
    return read_tables(site, "reference", read_labels(site)).map(partial(_stream, read_index(site)))


def read_test(site: Site) -> Survey[Stream]:
    """Its labels hold sessions and no position."""
    sessions = enumerate(read_sessions(site).values())
    labels = {take: Label(None, number) for number, takes in sessions for take in takes}
    csi = read_tables(site, "test", labels).map(partial(_stream, read_index(site)))
    return Survey(labels, {**csi.links, SCANS: read_scans(link_file(site.data / "test", SCANS))})


def _stream(index: Index, link: str, take: str, columns: Columns) -> Stream:
    return Stream(link, index.layouts[link], aps=(), **columns)
