"""The decoded survey in data/<site>: `reference` and `test` hold each link's frames, with no clock, sequence number
or channel. `reference` also names the links and holds its labels.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from driftloc import archive
from driftloc.captures.stream import SCANS, STRANGERS, Stream
from driftloc.parallel import parallel_map
from driftloc.pipeline.scans import read_scans, write_scans
from driftloc.pipeline.site import Site
from driftloc.pipeline.tables import Columns, TableWriter, read_table
from driftloc.steps.bursts import Bursts
from driftloc.surveys.links import Links
from driftloc.surveys.survey import Label, Survey

LABEL = ("session", "floor", "block", "room", "walk", "moving", "doubt")


def link_file(folder: Path, link: str, suffix: str = "parquet") -> Path:
    return folder / f"{link.replace(':', '-')}.{suffix}"


def write_index(folder: Path, links: Links, reference: Survey[Stream]) -> None:
    archive.save(folder / "links.fit", links)
    rows = [
        {
            "take": take,
            **dict(zip("xy", label.place[1:], strict=True)),
            **{name: getattr(label, name) for name in LABEL},
        }
        | {"track": None if label.track is None else label.track.ravel()}
        for take, label in reference.labels.items()
    ]
    pq.write_table(pa.Table.from_pylist(rows), folder / "labels.parquet")


def write_streams(folder: Path, survey: Survey[Stream]) -> None:
    def one_link(link: str) -> None:
        with TableWriter(link_file(folder, link)) as table:
            for take, stream in survey.links[link].items():
                table.write(
                    take, {"csi": stream.csi, "rssi": stream.rssi, "time_ns": stream.times, "kind": stream.kinds}
                )

    parallel_map(one_link, survey.with_csi().largest_first(), "writing")
    if SCANS in survey.links:
        write_scans(link_file(folder, SCANS), survey.links[SCANS])


def write_sessions(folder: Path, sessions: Mapping[str, list[str]], test: Survey[Stream]) -> None:
    walks = [[take for take in takes if take in test and test.labels[take].walk] for takes in sessions.values()]
    columns = {"session": list(sessions), "takes": list(sessions.values()), "walks": walks}
    pq.write_table(pa.table(columns), folder / "sessions.parquet")


def write_strangers(folder: Path, strangers: Mapping[str, Stream]) -> None:
    if strangers:
        write_scans(link_file(folder, STRANGERS), strangers)


def read_strangers(site: Site) -> dict[str, Stream]:
    """By test take."""
    scans = read_scans(link_file(site.data / "test", STRANGERS))
    return {take: replace(own, transmitter=STRANGERS) for take, own in scans.items()}


def read_links(site: Site) -> Links:
    return archive.load(site.data / "reference" / "links.fit", Links)


def read_labels(site: Site, tracks: bool = False) -> dict[str, Label]:
    """Of the reference, by take. Only routes need the `tracks`."""
    columns = ["take", "x", "y", *LABEL, *["track"] * tracks]
    rows = pq.ParquetFile(site.data / "reference" / "labels.parquet").read(columns).to_pylist()
    return {
        row["take"]: Label(
            (row["x"], row["y"]),
            **{name: row[name] for name in LABEL},
            track=np.reshape(row["track"], (-1, 5)) if row.get("track") else None,
        )
        for row in rows
    }


def read_sessions(site: Site) -> dict[str, list[str]]:
    """The ids of each test session's takes, oldest session first."""
    rows = pq.ParquetFile(site.data / "test" / "sessions.parquet").read().to_pylist()
    return {row["session"]: row["takes"] for row in rows}


def read_tables(site: Site, folder: str, labels: Mapping[str, Label], suffix: str = "parquet") -> Survey[Columns]:
    """The table that data/<site>/<folder> has for each link."""
    files = {link: link_file(site.data / folder, link, suffix) for link in read_links(site).with_csi}
    return Survey(labels, {link: read_table(file) for link, file in files.items() if file.exists()})


def with_scans(site: Site, survey: Survey[Bursts]) -> Survey[Bursts]:
    """Adds the reference's scans, which pass through no step."""
    scans = read_scans(link_file(site.data / "reference", SCANS))
    return Survey(
        read_labels(site), {**survey.links, SCANS: {take: Bursts.of_scans(own) for take, own in scans.items()}}
    )


def read_reference(site: Site, tracks: bool = False) -> Survey[Stream]:
    """Its links with CSI."""
    return read_tables(site, "reference", read_labels(site, tracks)).map(partial(_stream, read_links(site)))


def read_test(site: Site) -> Survey[Stream]:
    """Its labels hold sessions and no position."""
    sessions = enumerate(pq.ParquetFile(site.data / "test" / "sessions.parquet").read().to_pylist())
    labels = {
        take: Label(None, at, walk=take * (take in own["walks"])) for at, own in sessions for take in own["takes"]
    }
    csi = read_tables(site, "test", labels).map(partial(_stream, read_links(site)))
    return Survey(labels, {**csi.links, SCANS: read_scans(link_file(site.data / "test", SCANS))})


def _stream(index: Links, link: str, take: str, columns: Columns) -> Stream:
    return Stream(link, index.layouts[link], aps=(), **columns)
