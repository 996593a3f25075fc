"""Open a ratings file in any format and find its columns, without reading all its rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from shillbench.core.errors import InputError
from shillbench.data.io import json_lines
from shillbench.data.io.arff import arff_rows
from shillbench.data.io.compressed import format_of, reading
from shillbench.data.io.delimited import FIRST_ROWS, NUMBER, TextTable, find_table
from shillbench.data.io.headerless import require_plain_shape
from shillbench.data.io.lines import Row, cell
from shillbench.data.io.lists import list_rows, require_lists
from shillbench.data.io.roles import expected_names, find_roles
from shillbench.data.settings import RatingsSource

if TYPE_CHECKING:
    import pyarrow as pa

    from shillbench.data.io.parquet import ParquetFile

MAX_BYTES = 32 * 2**30


def open_all(source: RatingsSource) -> "list[RatingsFile]":
    """The dataset's ratings files, and then its test files."""
    return [open_ratings(path, source) for path in RatingsSource.files(source)]


def open_ratings(path: str, source: RatingsSource) -> "RatingsFile":
    """Find the columns of one of a dataset's files."""
    with reading(path):
        if Path(path).stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: it passes the limit of {MAX_BYTES >> 30} GiB. Use a sample.")
    if format_of(path) == ".arff":
        header = ["user", "item", "rating"]
        roles = find_roles(path, header, len(header), [], source)
        return TextFile(path, roles, header, partial(arff_rows, path, source))
    if {".parquet", ".pq"} & set(Path(path.lower()).suffixes[-2:]):
        from shillbench.data.io.parquet import ParquetFile

        return ParquetFile.open(path, source)
    if format_of(path) in json_lines.SUFFIXES:
        header = json_lines.json_header(path, source)
        rows = partial(json_lines.json_rows, path, source, header)
        numeric = _numeric([cells for _, cells in islice(rows(), FIRST_ROWS)], len(header))
        roles = find_roles(path, header, len(header), numeric, source)
        return TextFile(path, roles, header, partial(rows, roles.values()))
    table = find_table(path, source, expected_names(source.columns), delimiter=source.delimiter)
    if source.layout == "lists":
        require_lists(table)
        return TextFile(path, {"user": 0, "item": 1}, ["", ""], partial(list_rows, table))
    if not table.is_named:
        require_plain_shape(table, source)
    roles = find_roles(path, table.header, table.width, _numeric(table.sample, table.width), source)
    header = table.header if table.is_named else [""] * table.width
    return TextFile(path, roles, header, partial(_checked_rows, table), table, table.title_lines)


def _numeric(sample: list[list[str]], width: int) -> set[int]:
    return {n for cells in sample for n, text in enumerate(cells[:width]) if NUMBER.fullmatch(text)}


def _checked_rows(table: TextTable) -> Iterator[Row]:
    for row in table.rows():
        table.require_width(*row)
        yield row


@dataclass(frozen=True)
class TextFile:
    """Delimited text or a spreadsheet, which have a `table`, or rows in another form."""

    path: str
    roles: dict[str, int]
    """The position of the user and the item, and of each other role that it has."""
    header: list[str]
    """Each column's name, which may be empty."""
    rows: Callable[[], Iterator[Row]]
    table: TextTable | None = None
    title_lines: int = 0
    """How many lines of text above the table are not read."""

    def read(self) -> "dict[str, pa.ChunkedArray]":
        """The text of each role's column."""
        from shillbench.data.io.columns import read_columns  # Planning does not need pyarrow.

        return read_columns(self.path, self.roles, self.rows(), self.table)

    def sample(self) -> list[list[str]]:
        """The first rows."""
        return [cells for _, cells in islice(self.rows(), FIRST_ROWS)]

    def locate(self, role: str, text: str) -> str:
        """The file and the first line on which a role has this value, for a message."""
        for line, cells in self.rows():
            if cell(cells, self.roles[role]) == text:
                return f"{self.path}, line {line}"
        return self.path


RatingsFile: TypeAlias = "TextFile | ParquetFile"
