"""Find the table in a delimited text file: its delimiter, its header and its first row."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from shillbench.core.errors import InputError
from shillbench.data.io.compressed import format_of
from shillbench.data.io.lines import PADDING, Row, numbered_rows, read_lines, split, trimmed
from shillbench.data.settings import Dialect

DELIMITERS = ("\t", "::", ";", ",", "|", " ")
"""Of two that split the lines equally well, the earlier wins: `1;2;4,5` has a decimal comma."""
FIRST_ROWS = 200
NUMBER = re.compile("[-+\u2212]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")
MISSING_VALUES = ("", "na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-", "?")
"""How a missing value may be written, in lower case."""
RECBOLE_TYPE = re.compile(r":(token|float)(_seq)?$")
"""The suffix by which a RecBole header gives a column's type."""

_VALUE = re.compile(rf"{NUMBER.pattern}|<?\w+://.*")
"""A number or an IRI: a cell that is data, and not the name of a column."""
_SPACED_WITH_DECIMAL_COMMA = re.compile(r"[^\s,]+ +[^\s,]+ +-?\d+,\d+( +[^\s,]+)*\s*")
_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
_NOT_TABLES = (".xls", ".ods", ".json", ".jsonl", ".ndjson", ".tar", ".tgz")


@dataclass(frozen=True)
class TextTable:
    """The layout of a table in a text file."""

    path: str
    dialect: Dialect
    delimiter: str
    header: list[str]
    """Empty if there is none."""
    skip_lines: int
    """How many lines come before the rows: titles, blank lines and the header."""
    title_lines: int
    """How many of those hold text other than the header."""
    left_margin: int
    """How many empty columns are left of the table. Rows are returned without them."""
    sample: list[list[str]]
    """The first rows."""

    @property
    def width(self) -> int:
        """How many columns the header has, or without one, the longest of the first rows."""
        return len(self.header) or max(map(len, self.sample))

    @property
    def is_named(self) -> bool:
        """Whether a header names the columns, and does not only number them."""
        return bool(self.header) and not is_numbering(self.header)

    def rows(self) -> Iterator[Row]:
        """Every row that is not blank, with trimmed cells. Rows may differ in length."""
        lines = islice(read_lines(self.path, self.dialect), self.skip_lines, None)
        quoted, header = self.dialect.quoted, trimmed(self.header)
        for line, cells in numbered_rows(
            self.path, lines, self.skip_lines + 1, self.delimiter, quoted
        ):
            if any(cells[: self.left_margin]):
                raise InputError(f"{self.path}, line {line}: a cell lies left of the table.")
            if cells and cells[self.left_margin :] != header:
                yield line, cells[self.left_margin :]

    def require_width(self, line: int, cells: list[str]) -> None:
        """Refuse more cells than columns: a value was split, which shifts those after it."""
        if len(cells) > self.width:
            raise InputError(
                f"{self.path}, line {line}: it has {len(cells)} cells and the table has "
                f"{self.width} columns. Put a cell that holds {self.delimiter!r} in quotes."
            )


def normalized_name(name: str) -> str:
    """A column's name without case, punctuation or RecBole's type: `User_ID:token` is `userid`."""
    return re.sub(rf"{RECBOLE_TYPE.pattern}|[\W_]", "", name.casefold())


def normalized_text(text: str) -> str:
    """Ignore case, spacing and typography, so that `Drama` and `DRAMA` are one value."""
    words = unicodedata.normalize("NFKC", text).translate(_PUNCTUATION).casefold().split()
    return " ".join(words).removesuffix(".")


def is_numbering(cells: list[str]) -> bool:
    """Whether it is `,0,1,2`, which pandas writes above an index and columns without names."""
    return len(cells) > 2 and cells == ["", *map(str, range(len(cells) - 1))]


def find_table(
    path: Path | str,
    dialect: Dialect | None = None,
    names: Collection[str] = (),
    needs_header: bool = False,
    delimiter: str | None = None,
) -> TextTable:
    """Find the table in a file's first lines.

    A row is the header if it has the expected column `names`, or words where the rows below it
    have numbers or IRIs. With `needs_header`, the table's first row is the header in any case.
    """
    path, dialect = str(path), dialect or Dialect()
    if format_of(path) in _NOT_TABLES:
        raise InputError(f"{path}: {format_of(path)} files are not read. Save the table as CSV.")
    if format_of(path) == ".xlsx":
        dialect, delimiter = Dialect(), "\t"
    filled = (line for line in read_lines(path, dialect) if line.strip(PADDING + ",;"))
    known = {normalized_name(name) for name in names} - {""}
    delimiter = delimiter or _delimiter(list(islice(filled, FIRST_ROWS)), dialect.quoted, known)
    every = numbered_rows(path, read_lines(path, dialect), 1, delimiter, dialect.quoted)
    found = list(islice((row for row in every if row[1]), FIRST_ROWS))
    rows = [cells for _, cells in found]
    if not any(map(_has_two_cells, rows)):
        raise InputError(
            f"{path}: there is no table in it. Expected two or more columns, separated by tabs, "
            "commas, semicolons, spaces, `|` or `::`."
        )
    top, has_header = (0, True) if is_numbering(rows[0]) else _first_row(rows, known, needs_header)
    first = top + has_header
    if first == len(rows):
        raise InputError(f"{path}: there are no rows below the header on line {found[top][0]}.")
    margin = min(next(n for n, cell in enumerate(cells) if cell) for cells in rows[top:])
    header = rows[top][margin:] if has_header else []
    if header and not is_numbering(header):  # Columns without a name may follow the last name.
        lines = islice(read_lines(path, dialect), found[top][0] - 1, None)
        header += [""] * (len(next(split(lines, delimiter, dialect.quoted))) - len(rows[top]))
    sample = [cells[margin:] for cells in rows[first:]]
    return TextTable(path, dialect, delimiter, header, found[first][0] - 1, top, margin, sample)


def _delimiter(lines: list[str], quoted: bool, names: set[str]) -> str:
    """The delimiter that gives the most rows of one length, unless another gives known names."""

    def score(delimiter: str) -> tuple[bool, bool, int]:
        widths: Counter[int] = Counter()
        named = False
        with suppress(csv.Error):
            for cells in split(lines, delimiter, quoted):
                widths[len(cells)] += _has_two_cells(trimmed(cells))
                named |= _count_named(cells, names) >= 2
        # Spaces occur in any text. Tabs rarely do, so they count even if rows differ in length.
        common = 2 * widths.total() > len(lines) and delimiter != " "
        alike = len(lines) if common and delimiter == "\t" else max(widths.values(), default=0)
        return named and common, common, alike

    if 2 * sum(bool(_SPACED_WITH_DECIMAL_COMMA.fullmatch(line)) for line in lines) > len(lines):
        return " "
    return max(DELIMITERS, key=score)


def _first_row(rows: list[list[str]], names: set[str], needs_header: bool) -> tuple[int, bool]:
    """Which row is the table's first, and whether it is a header.

    A row that may be data, even an incomplete one, is skipped only if a header follows it.
    """
    filled = [n for n, cells in enumerate(rows) if _has_two_cells(cells)]
    width = Counter(len(rows[n]) for n in reversed(filled)).most_common(1)[0][0]
    values = {n: {c for c, cell in enumerate(rows[n]) if _VALUE.fullmatch(cell)} for n in filled}
    uses = Counter(column for n in filled for column in values[n] if column < width)
    data_columns = {column for column, count in uses.items() if 2 * count >= len(filled)}
    first_data = next(
        (at for at, n in enumerate(filled) if data_columns and data_columns <= values[n]),
        len(filled),
    )

    near = filled[: first_data + 2]  # One line of a title may look like data.
    full = [n for n in near if len(rows[n]) >= width]
    for candidates, least in ((near, 2), (full[:2] if needs_header else [], 1)):
        for n in candidates:
            if _count_named(rows[n], names) >= least:
                return n, True
    if not data_columns:
        return (
            (full[0], True)
            if needs_header or _count_named(rows[full[0]], names)
            else (filled[0], False)
        )

    def is_header_like(n: int) -> bool:
        cells = (cell.lower() for column, cell in enumerate(rows[n]) if column in data_columns)
        return not data_columns & values[n] and any(cell not in MISSING_VALUES for cell in cells)

    last = max(filter(is_header_like, filled[:first_data]), default=-1)
    first = next((n for n in filled if n > last), last)
    if last >= 0 and len(rows[last]) >= min(width, len(rows[first])):
        return last, True
    # A matrix of users by items has a header of one name and then numbers.
    return first, needs_header or normalized_name(rows[first][0]) in names


def _count_named(cells: list[str], names: set[str]) -> int:
    return sum(normalized_name(cell) in names for cell in cells)


def _has_two_cells(cells: list[str]) -> bool:
    return sum(map(bool, cells)) >= 2
