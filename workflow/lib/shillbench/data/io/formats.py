"""Open a ratings file in any format and find its columns, without reading all its rows."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from shillbench.core.errors import InputError
from shillbench.data.io.arff import arff_rows
from shillbench.data.io.compressed import format_of, reading
from shillbench.data.io.delimited import NUMBER, TextTable, find_table
from shillbench.data.io.lines import Row, cell
from shillbench.data.io.roles import expected_names, find_roles
from shillbench.data.settings import RatingsSource

if TYPE_CHECKING:
    import pyarrow as pa

    from shillbench.data.io.parquet import ParquetFile

MAX_BYTES = 32 * 2**30


def open_ratings(path: str, source: RatingsSource) -> "RatingsFile":
    """Find the columns of one of a dataset's files."""
    with reading(path):
        if Path(path).stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: it passes the limit of {MAX_BYTES >> 30} GiB. Use a sample.")
    if format_of(path) == ".arff":
        return TextFile(path, {"user": 0, "item": 1, "rating": 2}, partial(arff_rows, path, source))
    if {".parquet", ".pq"} & set(Path(path.lower()).suffixes[-2:]):
        from shillbench.data.io.parquet import ParquetFile

        return ParquetFile.open(path, source.columns)
    table = find_table(path, source, expected_names(source.columns), delimiter=source.delimiter)
    numeric = {
        column
        for cells in table.sample
        for column, cell in enumerate(cells[: table.width])
        if NUMBER.fullmatch(cell)
    }
    roles = find_roles(path, table.header, table.width, numeric, source.columns)
    if not table.header:
        _refuse_ambiguous_header(table)
        if table.delimiter == "," and source.columns.timestamp is None:
            _refuse_split_decimals(table)
    return TextFile(path, roles, partial(_checked_rows, table), table, table.title_lines)


def has_ratings(source: RatingsSource) -> bool:
    """Whether there is a rating column. Only the first lines of the first file are read."""
    return "rating" in open_ratings(source.ratings[0], source).roles


def _refuse_ambiguous_header(table: TextTable) -> None:
    """Refuse a first row that may be a header: pandas' `0,1,2`, or words above ids such as u7."""
    first = table.sample[0]
    without_digits = [
        n for n, cells in enumerate(table.sample) if not re.search("[0-9]", "".join(cells))
    ]
    is_numbering = len(first) > 2 and first == [str(n) for n in range(len(first))]
    if is_numbering or (without_digits == [0] and table.width == 2 < len(table.sample)):
        raise InputError(
            f"{table.path}, line {table.skip_lines + 1}: {table.delimiter.join(first)!r} may be a "
            "header or a row. Give the table a header with names such as user, item and rating."
        )


def _refuse_split_decimals(table: TextTable) -> None:
    """Among rows such as `1,2,4`, the row `1,3,4,5` is more likely 4.5 than a 4 given at time 5."""
    short = min(map(len, table.sample))
    for line, cells in islice(table.rows(), len(table.sample)):
        if len(cells) == short + 1 == 4 and re.fullmatch("[0-9]{1,2}", cells[3]):
            raise InputError(
                f"{table.path}, line {line}: {','.join(cells[2:])!r} may be one rating with a "
                "decimal comma. Write it with a point, or set `columns: {timestamp: 4}`."
            )


def _checked_rows(table: TextTable) -> Iterator[Row]:
    for row in table.rows():
        table.require_width(*row)
        yield row


@dataclass(frozen=True)
class TextFile:
    """Delimited text, which has a `table`, or ARFF."""

    path: str
    roles: dict[str, int]
    """The position of the user and the item, and of the rating and the time if it has them."""
    rows: Callable[[], Iterator[Row]]
    table: TextTable | None = None
    title_lines: int = 0
    """How many lines of text above the table are not read."""

    def read(self) -> "dict[str, pa.ChunkedArray]":
        """The text of each role's column."""
        from shillbench.data.io.columns import read_columns  # Planning does not need pyarrow.

        return read_columns(self.path, self.roles, self.rows(), self.table)

    def locate(self, role: str, text: str) -> str:
        """The file and the first line on which a role has this value, for a message."""
        for line, cells in self.rows():
            if cell(cells, self.roles[role]) == text:
                return f"{self.path}, line {line}"
        return self.path


RatingsFile: TypeAlias = "TextFile | ParquetFile"
