"""Tab-separated tables that a spreadsheet can open without running anything in them."""

from pathlib import Path
from typing import Any, TextIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_FORMULA = r"[\s\pZ]*[=+\-@\x{FF1D}\x{FF0B}\x{FF0D}\x{FF20}]"
"""What starts a formula, full-width forms included."""
_NEEDS_QUOTES = rf'["\t\r\n]|[,;]{_FORMULA}'
"""Spreadsheets may also split at commas and semicolons, and would find a formula behind one."""


def write_tsv(frame: pd.DataFrame, destination: Path | str | TextIO) -> None:
    """Write a table without its index. Text that would be a formula gains a leading apostrophe.

    Numbers have the shortest form that reads back exactly, and NaN is an empty cell.
    """
    if isinstance(destination, Path | str):
        with open(destination, "w", encoding="utf-8", newline="") as file:
            return write_tsv(frame, file)
    header = _fields(pa.array(list(map(str, frame.columns)), pa.string())).to_pylist()
    columns = [_fields(pa.array(column, from_pandas=True)) for _, column in frame.items()]
    lines = pc.binary_join_element_wise(*columns, "\t").to_pylist()
    destination.writelines(f"{line}\n" for line in ["\t".join(header), *lines])
    return None


def write_table(frame: pd.DataFrame, tsv: Path, parquet: Path) -> None:
    """Write a table as spreadsheet-safe TSV, and as Parquet with its text unchanged."""
    write_tsv(frame, tsv)
    frame.to_parquet(parquet, index=False)


def _fields(column: Any) -> Any:
    text = column.cast(pa.string()).fill_null("")
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return text
    text = pc.replace_substring_regex(text, f"^({_FORMULA})", r"'\1", max_replacements=1)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, _NEEDS_QUOTES), quoted, text)
