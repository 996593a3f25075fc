"""Read and write Parquet and JSON without importing pandas.

Every pyarrow conversion from numpy or from a list imports pandas, which would add 0.15 s of
processor time to a job that takes 0.42 s on the demo data. So arrays pass as buffers, through the
public `Array.from_buffers` and DLPack.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from shillbench.core.arrays import Ids, Index, starts

Columns = dict[str, NDArray[Any]]
"""A table, as `pandas.DataFrame` takes it. NaN is an empty cell."""


class Coded(NamedTuple):
    """A dictionary-encoded column of text: its cells are `values[codes]`."""

    values: Ids
    codes: Index


def write_parquet(path: Path, columns: Mapping[str, NDArray[Any] | Coded]) -> None:
    """Write columns of numbers or text."""
    arrays = [_to_arrow(column) for column in columns.values()]
    # Without Arrow's own schema, readers see dictionary-encoded text as plain text.
    pq.write_table(pa.Table.from_arrays(arrays, list(columns)), path, store_schema=False)


def read_parquet(path: Path | str) -> Columns:
    """The columns that `write_parquet` wrote."""
    return {
        name: column.values[column.codes] if isinstance(column, Coded) else column
        for name, column in read_coded(path).items()
    }


def read_coded(path: Path | str) -> dict[str, Any]:
    """Like `read_parquet`, with text as `Coded`."""
    schema = pq.read_schema(path)
    text = [field.name for field in schema if field.type == pa.string()]
    table = pq.ParquetFile(path, read_dictionary=text).read(use_threads=False).unify_dictionaries()
    return {name: _from_arrow(table[name].combine_chunks()) for name in table.column_names}


def write_json(path: Path, value: Any) -> None:
    """Write indented UTF-8 JSON."""
    path.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def read_json(path: Path | str) -> Any:
    return json.loads(Path(path).read_bytes())


def _to_arrow(column: NDArray[Any] | Coded) -> Any:
    if isinstance(column, Coded):
        return pa.DictionaryArray.from_arrays(_to_arrow(column.codes), _to_arrow(column.values))
    if column.dtype.kind == "U":
        encoded = [text.encode() for text in column.tolist()]
        offsets = starts(np.fromiter(map(len, encoded), np.int64)).astype(np.int32)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
        return pa.Array.from_buffers(pa.string(), len(column), buffers)
    present = np.packbits(~np.isnan(column), bitorder="little")
    buffers = [pa.py_buffer(present), pa.py_buffer(np.ascontiguousarray(column))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(column.dtype), len(column), buffers)


def _from_arrow(array: Any) -> NDArray[Any] | Coded:
    if pa.types.is_dictionary(array.type):
        codes = np.asarray(np.from_dlpack(array.indices), np.int32)
        return Coded(np.array(array.dictionary.to_pylist(), np.str_), codes)
    if array.null_count:
        return np.array(array.to_pylist(), np.float64)
    return np.from_dlpack(array)
