"""The lines of a text file, and the cells in them."""

import csv
import io
from collections.abc import Iterable, Iterator
from functools import partial
from typing import BinaryIO

from shillbench.core.errors import InputError
from shillbench.data.io.compressed import format_of, open_bytes, reading
from shillbench.data.io.xlsx import sheet_text
from shillbench.data.settings import MAX_ROWS, Dialect

MAX_LINE = 10_000_000
PADDING = " \t\r\n\xa0\ufeff"
"""What is trimmed from a cell. Files that were joined by `cat` have byte-order marks inside."""

Row = tuple[int, list[str]]
"""The number of the line on which a row starts, and its cells."""


def open_text(path: str) -> BinaryIO:
    """The bytes of a text file, or of a workbook's table as text."""
    return io.BytesIO(sheet_text(path)) if format_of(path) == ".xlsx" else open_bytes(path)


def read_lines(path: str, dialect: Dialect) -> Iterator[str]:
    """Each line with its ending."""
    with reading(path), io.TextIOWrapper(open_text(path), dialect.codec(), newline="") as text:
        for number, line in enumerate(iter(partial(text.readline, MAX_LINE), ""), 1):
            if len(line) == MAX_LINE:
                raise InputError(
                    f"{path}, line {number}: it passes the limit of {MAX_LINE:,} characters."
                )
            if "\0" in line:
                raise UnicodeDecodeError(dialect.encoding, b"\0", 0, 1, "not text")
            yield line


def require_row_limit(path: str, rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{path}: it passes the limit of {MAX_ROWS:,} rows. Use a sample.")


def split(
    lines: Iterable[str], delimiter: str, quoted: bool, strict: bool = False
) -> Iterator[list[str]]:
    """Each row's cells as they are written. A quoted cell may take several lines."""
    if len(delimiter) > 1:
        return (line.split(delimiter) for line in lines)
    return csv.reader(
        (line.strip(PADDING) + "\n" for line in lines) if delimiter == " " else lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )


def trimmed(cells: list[str]) -> list[str]:
    """Cells without their padding, up to the last that is not empty."""
    cells = [cell.strip(PADDING) for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def cell(cells: list[str], column: int) -> str:
    """A row's cell, or an empty one if the row ends before it."""
    return cells[column] if column < len(cells) else ""


def numbered_rows(
    path: str, lines: Iterable[str], first: int, delimiter: str, quoted: bool
) -> Iterator[Row]:
    """The trimmed rows of lines that are numbered from `first`."""
    taken: list[str] = []

    def taking() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    try:
        for cells in split(taking(), delimiter, quoted):
            # A stray quote would silently join the rows below it into one cell.
            if len(taken) > 1:
                list(split(taken, delimiter, quoted, strict=True))
            yield first, trimmed(cells)
            first += len(taken)
            taken.clear()
    except csv.Error:
        raise InputError(
            f"{path}, line {first}: a quote is not closed, or a cell passes the limit of "
            f"{csv.field_size_limit():,} characters. If quotes are plain text in this file, "
            "set the dataset's `quoted: false`."
        ) from None
