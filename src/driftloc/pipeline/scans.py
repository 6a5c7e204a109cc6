"""Scans in Parquet: a row for each reading, with its take, time_ns, ap and rssi."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from driftloc.captures.packets import split_by
from driftloc.captures.stream import Stream, scans_of


def write_scans(path: Path, takes: Mapping[str, Stream]) -> None:
    columns: dict[str, list[object]] = {"take": [], "time_ns": [], "ap": [], "rssi": []}
    for take, stream in takes.items():
        scan, ap = np.nonzero(np.isfinite(stream.rssi))
        columns["take"] += [take] * len(scan)
        columns["time_ns"] += stream.times[scan].tolist()
        columns["ap"] += [stream.aps[column] for column in ap]
        columns["rssi"] += stream.rssi[scan, ap].tolist()
    pq.write_table(pa.table(columns), path, compression="zstd")


def read_scans(path: Path) -> dict[str, Stream]:
    """By take. A site without scans has no such file."""
    if not path.exists():
        return {}
    take, time_ns, ap, rssi = map(np.array, pq.ParquetFile(path).read().to_pydict().values())
    return {name: scans_of(time_ns[rows], ap[rows].tolist(), rssi[rows]) for name, rows in split_by(take)}
