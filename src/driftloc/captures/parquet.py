"""A capture as a Parquet table with a row for each packet, and back."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from driftloc.arrays import Complexes
from driftloc.captures.capture import Capture
from driftloc.captures.cards import Card
from driftloc.captures.esp32 import Esp32
from driftloc.captures.intel import Intel
from driftloc.captures.nexmon import Nexmon
from driftloc.captures.npz import Saved
from driftloc.captures.packets import NO_ADDRESS, Fields, Packets, split_by, to_pairs
from driftloc.captures.records import WholeFileScanner, check_size
from driftloc.captures.scans import ScanFormat
from driftloc.captures.stream import Layout
from driftloc.errors import DriftlocError
from driftloc.schema import from_tree, to_tree

if TYPE_CHECKING:
    import pyarrow as pa

MAGIC = b"PAR1"
ROW_GROUP = 1 << 15
VALUES = ("format", "subcarriers", "real", "imag")
SHAPES = ("format", "subcarriers", "receivers", "streams", "megahertz")


def write_parquet(capture: Capture, path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    notes = {"skipped": capture.skipped, "truncated": capture.truncated}
    if isinstance(saved := capture.groups[0].format, Saved):
        notes["layout"] = to_tree(saved.layout)
    schemas = [_table(group[:1]).schema for group in capture.groups]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    schema = schema.with_metadata({name: json.dumps(note) for name, note in notes.items()})
    with pq.ParquetWriter(path, schema, compression="zstd", write_page_checksum=True) as writer:
        for tables in _row_groups(capture):
            table = pa.concat_tables([schema.empty_table(), *tables], promote_options="permissive")
            writer.write_table(table.sort_by("record"))


def _row_groups(capture: Capture) -> Iterator[list[pa.Table]]:
    for start in range(0, max(int(group.fields["record"][-1]) for group in capture.groups) + 1, ROW_GROUP):
        bounds = start, start + ROW_GROUP
        pieces = (group[slice(*group.fields["record"].searchsorted(bounds))] for group in capture.groups)
        if tables := [_table(piece) for piece in pieces if len(piece)]:
            yield tables


def _table(packets: Packets) -> pa.Table:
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


class ParquetScanner(WholeFileScanner):
    def read(self, file: io.BytesIO) -> list[Packets]:
        try:
            import pyarrow as pa
            import pyarrow.parquet as pq
        except ImportError:
            raise DriftlocError(
                "it is Parquet, which needs pyarrow. Install that, or give the capture itself."
            ) from None
        try:
            source = pq.ParquetFile(file, page_checksum_verification=True)
            if missing := {"transmitter", "record", "time_ns", *VALUES} - set(source.schema_arrow.names):
                raise DriftlocError(
                    f"it is Parquet without the column {min(missing)}, so not from `driftloc convert`. "
                    "Save its CSI as an .npz."
                )
            about = source.metadata
            groups = map(about.row_group, range(about.num_row_groups))
            check_size(sum(own.column(at).num_values for own in groups for at in range(own.num_columns)) * 2, 0)
            notes = source.schema_arrow.metadata or {}
            self.skipped.update(json.loads(notes.get(b"skipped", "{}")))
            layout = from_tree(json.loads(notes.get(b"layout", "null")), Layout | None)
            return [own for batch in source.iter_batches(ROW_GROUP) for own in _packets(batch, layout)]
        except pa.ArrowException, OSError, ValueError, LookupError, TypeError, AttributeError:
            raise DriftlocError("it is Parquet that is cut, damaged or edited. Convert the capture again.") from None


def _packets(batch: pa.RecordBatch, layout: Layout | None) -> Iterator[Packets]:
    shapes = np.zeros(len(batch), np.int64)
    for name in batch.column_names:
        if name in SHAPES:
            shapes = shapes * 65_599 + batch[name].dictionary_encode(null_encoding="encode").indices.to_numpy()
        elif batch[name].null_count:
            shapes = shapes * 3 + batch[name].is_valid().to_numpy(zero_copy_only=False)
    for _, rows in split_by(shapes):
        own = batch if len(rows) == len(batch) else batch.take(rows)
        names = (name for name in own.column_names if name not in VALUES and not own[name].null_count)
        fields = {name: own[name].to_numpy(zero_copy_only=False) for name in names}
        real, imag = (
            own[name].flatten().to_numpy().reshape(len(own), -1 if own["subcarriers"][0].as_py() else 0)
            for name in ("real", "imag")
        )
        yield _restored(own["format"][0].as_py(), fields, (real + 1j * imag).astype(np.complex64), layout)


def _restored(name: str, fields: Fields, csi: Complexes, layout: Layout | None) -> Packets:
    """From the name of a format, and the values [packets, all of them]."""
    named, (tool, _, chip), count = fields.pop("transmitter"), name.partition(" "), len(csi)
    if layout or not csi.size:
        kind = Saved(layout) if layout else ScanFormat(name)
        return Packets(kind, fields | {"ap": named}, csi.reshape(count, layout.chains, -1) if layout else csi.real)
    names, which = np.unique(named.astype(str), return_inverse=True)
    fields["mac"] = np.array([NO_ADDRESS if own == name else int(own.replace(":", ""), 16) for own in names])[which]
    if tool == "nexmon":
        nexmon = Nexmon.named(name, csi.shape[1])
        return Packets(nexmon, fields, nexmon.codes(csi))
    if tool.startswith("esp"):
        return Packets(Esp32(name, csi.shape[1], tuple(sorted(fields))), fields, to_pairs(csi)[..., ::-1].copy())
    receivers, streams = int(fields["receivers"][0]), int(fields["streams"][0])
    codes = to_pairs(csi.reshape(count, receivers, streams, -1))
    if not chip:
        return Packets(Intel(receivers, streams, name), fields, codes)
    return Packets(Card(tool, chip, receivers, streams, codes.shape[3], int(fields["megahertz"][0])), fields, codes)
