"""Parquet tables of arrays, with one row group per take so that memory holds one take."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from driftloc.surveys.survey import OnDemand

Columns = dict[str, NDArray[Any]]


class TableWriter:
    """Each column is an array [rows, ...]. Trailing axes become a fixed-size list; complex values, I/Q pairs."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer: pq.ParquetWriter | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._writer is not None:
            self._writer.close()

    def write(self, take: str, columns: Mapping[str, NDArray[Any]]) -> None:
        arrays = [_to_arrow(values) for values in columns.values()]
        rows = len(arrays[0])
        shapes = {name: [values.dtype.str, values.shape[1:]] for name, values in columns.items()}
        table = pa.Table.from_arrays(
            [_names(take, rows), *arrays], ["take", *columns], metadata={"shapes": json.dumps(shapes)}
        )
        if self._writer is None:
            # Split into bytes, whole codes held as floats are half zeros.
            split = [f"{name}.list.element" for name, values in columns.items() if values.ndim > 1]
            self._writer = pq.ParquetWriter(
                self._path,
                table.schema,
                compression="zstd",
                use_dictionary=["take"],
                use_byte_stream_split=split,
                write_statistics=["take"],
            )
        self._writer.write_table(table, row_group_size=rows)


def read_table(path: Path) -> Mapping[str, Columns]:
    """Each take's read-only columns, as they were written. They are read when asked for."""
    metadata = pq.read_metadata(path)
    shapes = json.loads(metadata.metadata[b"shapes"])
    groups = {metadata.row_group(group).column(0).statistics.min: group for group in range(metadata.num_row_groups)}

    def read(take: str) -> Columns:
        with pq.ParquetFile(path, metadata=metadata) as file:
            table = file.read_row_group(groups[take], list(shapes), use_threads=False)
        return {name: _to_numpy(table[name].chunk(0), *shapes[name]) for name in shapes}

    return OnDemand(groups, read)


def _to_arrow(values: NDArray[Any]) -> pa.Array:
    """Through buffers, since `pa.array` would load pandas, which takes longer than some stages do."""
    flat = np.ascontiguousarray(values).reshape(-1).view(np.uint8 if values.dtype == bool else values.real.dtype)
    array = pa.Array.from_buffers(pa.from_numpy_dtype(flat.dtype), len(flat), [None, pa.py_buffer(flat)])
    return array if values.ndim == 1 else pa.FixedSizeListArray.from_arrays(array, len(flat) // len(values))


def _names(take: str, rows: int) -> pa.Array:
    text = take.encode()
    offsets = np.arange(rows + 1, dtype=np.int32) * len(text)
    return pa.StringArray.from_buffers(rows, pa.py_buffer(offsets), pa.py_buffer(text * rows))


def _to_numpy(array: pa.Array, dtype: str, shape: list[int]) -> NDArray[Any]:
    return np.from_dlpack(array.values if shape else array).view(dtype).reshape(len(array), *shape)
