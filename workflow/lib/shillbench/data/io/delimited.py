"""Find the table in a text file as people save it: its delimiter, its header and its first row."""

import csv
import re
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
NUMBER = re.compile(r"[-+\u2212]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")
NO_VALUE = ("", "na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-", "?")
"""What stands for a gap, in lower case."""
RECBOLE_TYPE = re.compile(r":(token|float)(_seq)?$")
"""The suffix by which a RecBole header gives a column's type."""

_VALUE = re.compile(rf"{NUMBER.pattern}|<?\w+://.*")
"""What a cell of data may look like, and the name of a column does not."""
_SPACED_WITH_DECIMAL_COMMA = re.compile(r"[^\s,]+ +[^\s,]+ +-?\d+,\d+( +[^\s,]+)*\s*")
_NOT_TABLES = (".xls", ".xlsx", ".ods", ".json", ".jsonl", ".ndjson", ".tar", ".tgz")


@dataclass(frozen=True)
class TextTable:
    """Where a file's rows are."""

    path: str
    dialect: Dialect
    delimiter: str
    header: list[str]
    """Empty if there is none."""
    above: int
    """How many lines come before the rows: titles, blank lines and the header."""
    titles: int
    """How many of those hold anything but the header."""
    margin: int
    """How many empty columns stand to the left. They are in no row's cells."""
    sample: list[list[str]]
    """The first rows."""

    @property
    def width(self) -> int:
        """How many columns the header has, or without one, the longest of the first rows."""
        return len(self.header) or max(map(len, self.sample))

    def rows(self) -> Iterator[Row]:
        """Every row that holds anything, trimmed. Rows may differ in length."""
        lines = islice(read_lines(self.path, self.dialect), self.above, None)
        quoted = self.dialect.quoted
        for line, cells in numbered_rows(self.path, lines, self.above + 1, self.delimiter, quoted):
            if any(cells[: self.margin]):
                raise InputError(f"{self.path}, line {line}: a cell stands left of the table.")
            if cells and cells[self.margin :] != self.header:
                yield line, cells[self.margin :]

    def require_fit(self, line: int, cells: list[str]) -> None:
        """More cells than columns means that a value was split, and shifts those after it."""
        if len(cells) > self.width:
            raise InputError(
                f"{self.path}, line {line}: it has {len(cells)} cells and the table has "
                f"{self.width} columns. Put a cell that holds {self.delimiter!r} in quotes."
            )


def plain(name: str) -> str:
    """A column's name without case, punctuation or RecBole's type: `User_ID:token` is `userid`."""
    return re.sub(rf"{RECBOLE_TYPE.pattern}|[\W_]", "", name.casefold())


def find_table(
    path: Path | str,
    dialect: Dialect | None = None,
    names: Collection[str] = (),
    headed: bool = False,
    delimiter: str | None = None,
) -> TextTable:
    """Find the table in a file's first lines.

    A header is known by the column `names` that are expected, or by holding words where the rows
    below it hold numbers or addresses. If the table must be `headed`, its first row is the header.
    """
    path, dialect = str(path), dialect or Dialect()
    if format_of(path) in _NOT_TABLES:
        raise InputError(f"{path}: {format_of(path)} files are not read. Save the table as CSV.")
    filled = (line for line in read_lines(path, dialect) if line.strip(PADDING + ",;"))
    known = {plain(name) for name in names} - {""}
    delimiter = delimiter or _delimiter(list(islice(filled, FIRST_ROWS)), dialect.quoted, known)
    every = numbered_rows(path, read_lines(path, dialect), 1, delimiter, dialect.quoted)
    found = list(islice((row for row in every if row[1]), FIRST_ROWS))
    rows = [cells for _, cells in found]
    if not any(map(_is_wide, rows)):
        raise InputError(
            f"{path}: there is no table in it. Expected two or more columns, separated by tabs, "
            "commas, semicolons, spaces, `|` or `::`."
        )
    top, has_header = _top(rows, known, headed)
    first = top + has_header
    if first == len(rows):
        raise InputError(f"{path}: there are no rows below the header on line {found[top][0]}.")
    margin = min(next(n for n, cell in enumerate(cells) if cell) for cells in rows[top:])
    header = rows[top][margin:] if has_header else []
    sample = [cells[margin:] for cells in rows[first:]]
    return TextTable(path, dialect, delimiter, header, found[first][0] - 1, top, margin, sample)


def _delimiter(lines: list[str], quoted: bool, names: set[str]) -> str:
    """The delimiter that splits most lines alike. One that also makes a known header wins."""

    def merit(delimiter: str) -> tuple[bool, bool, int]:
        widths: Counter[int] = Counter()
        named = False
        with suppress(csv.Error):
            for cells in split(lines, delimiter, quoted):
                widths[len(cells)] += _is_wide(trimmed(cells))
                named |= _count_named(cells, names) >= 2
        # Spaces may be in any text. Tabs are no accident, even where rows differ in length.
        common = 2 * widths.total() > len(lines) and delimiter != " "
        alike = len(lines) if common and delimiter == "\t" else max(widths.values(), default=0)
        return named and common, common, alike

    if 2 * sum(bool(_SPACED_WITH_DECIMAL_COMMA.fullmatch(line)) for line in lines) > len(lines):
        return " "
    return max(DELIMITERS, key=merit)


def _top(rows: list[list[str]], names: set[str], headed: bool) -> tuple[int, bool]:
    """Which row is the table's first, and whether it is a header.

    What may be a row of data, however incomplete, is passed over only if a header follows it.
    """
    wide = [n for n, cells in enumerate(rows) if _is_wide(cells)]
    width = Counter(len(rows[n]) for n in reversed(wide)).most_common(1)[0][0]
    values = {n: {c for c, cell in enumerate(rows[n]) if _VALUE.fullmatch(cell)} for n in wide}
    uses = Counter(column for n in wide for column in values[n] if column < width)
    typed = {column for column, count in uses.items() if 2 * count >= len(wide)}
    surely_data = next((at for at, n in enumerate(wide) if typed and typed <= values[n]), len(wide))

    near = wide[: surely_data + 2]  # One line of a title may look like data.
    full = [n for n in near if len(rows[n]) >= width]
    for candidates, least in ((near, 2), (full[:2] if headed else [], 1)):
        for n in candidates:
            if _count_named(rows[n], names) >= least:
                return n, True
    if not typed:
        return (full[0], True) if headed or _count_named(rows[full[0]], names) else (wide[0], False)

    def is_words(n: int) -> bool:
        cells = (cell.lower() for column, cell in enumerate(rows[n]) if column in typed)
        return not typed & values[n] and any(cell not in NO_VALUE for cell in cells)

    last = max(filter(is_words, wide[:surely_data]), default=-1)
    first = next((n for n in wide if n > last), last)
    if last >= 0 and len(rows[last]) >= min(width, len(rows[first])):
        return last, True
    # A name before headings that are numbers, as in a matrix of users by items.
    return first, headed or plain(rows[first][0]) in names


def _count_named(cells: list[str], names: set[str]) -> int:
    return sum(plain(cell) in names for cell in cells)


def _is_wide(cells: list[str]) -> bool:
    return sum(map(bool, cells)) >= 2
