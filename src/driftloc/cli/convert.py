"""driftloc convert: a capture's packets as a Parquet table."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    import pyarrow as pa

    from driftloc.captures.capture import Capture
    from driftloc.captures.packets import Packets

ROW_GROUP = 1 << 15


def convert(
    capture: Annotated[Path, typer.Argument(help="A Nexmon pcap or pcapng, an ESP32 or Intel 5300 log, or scans.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The Parquet file to write.")],
) -> None:
    """Write a capture's packets to Parquet: a row each, with its header fields and CSI."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    from driftloc.atomic import check_replaceable, replacing
    from driftloc.captures.reader import read_capture

    decoded = read_capture(capture)
    check_replaceable(output, _is_parquet, "a Parquet file", "-o")
    notes = {"skipped": json.dumps(decoded.skipped), "truncated": json.dumps(decoded.truncated)}
    schemas = [_table(group[:1]).schema for group in decoded.groups]
    schema = pa.unify_schemas(schemas, promote_options="permissive").with_metadata(notes)
    with replacing(output) as draft, pq.ParquetWriter(draft, schema, compression="zstd") as writer:
        for tables in _row_groups(decoded):
            table = pa.concat_tables([schema.empty_table(), *tables], promote_options="permissive")
            writer.write_table(table.sort_by("record"))
    typer.echo(f"Wrote {len(decoded):,} packets to {output}")
    for reason, count in decoded.skipped.items():
        typer.echo(f"Skipped {count:,} x {reason}", err=True)
    if decoded.truncated:
        typer.echo(f"{capture} is truncated: it ends inside a record.", err=True)


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def _row_groups(capture: "Capture") -> Iterator[list["pa.Table"]]:
    for start in range(0, max(int(group.fields["record"][-1]) for group in capture.groups) + 1, ROW_GROUP):
        bounds = start, start + ROW_GROUP
        pieces = (group[slice(*group.fields["record"].searchsorted(bounds))] for group in capture.groups)
        if tables := [_table(piece) for piece in pieces if len(piece)]:
            yield tables


def _table(packets: "Packets") -> "pa.Table":
    import numpy as np
    import pyarrow as pa

    csi = packets.csi
    offsets = pa.array(np.arange(len(csi) + 1, dtype=np.int32) * csi[0].size)
    columns = {name: np.ascontiguousarray(column) for name, column in packets.columns().items()}
    return pa.table(
        {
            **columns,
            "format": pa.repeat(packets.format.name, len(csi)),
            "subcarriers": np.full(len(csi), csi.shape[-1], np.int16),
            "real": pa.ListArray.from_arrays(offsets, csi.real.ravel()),
            "imag": pa.ListArray.from_arrays(offsets, csi.imag.ravel()),
        }
    )
