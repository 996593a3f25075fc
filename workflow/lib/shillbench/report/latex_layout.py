"""Fit a table to the page of a default article: wrap long names, and split it by columns."""

import re
from functools import cache
from itertools import groupby, takewhile
from typing import NamedTuple

from shillbench.report.latex_text import width
from shillbench.report.printed import Entry, PrintedTable

TEXT_WIDTH = 345.0
GAP = 8.0
"""Points between two columns."""
STAR, DAGGER = "\N{ASTERISK OPERATOR}", "†"
"""Marks that may end a figure's text, after any spread or interval: 0.320 ± 0.012†."""
TRIANGLES = {"higher": "△", "lower": "▽"}
_BOLD, _SMALL = 1.17, 0.95
_ESTIMATE = re.compile(r"([\d.]+)(?: ± ([\d.]+)| \(([\d.]+) to ([\d.]+)\))")
_NAME = 72
"""A name or a heading of up to this many points is worth a wider column, or another block."""
_WORD, _WIDEST_FIGURE = 51, 120
_MOST_LABELS = 4
_LABELS = 0.62 * TEXT_WIDTH
"""The columns that every block repeats are narrowed to this, but not below a word each."""


class Field(NamedTuple):
    """An entry, with what is set small beside it."""

    text: str
    is_bold: bool
    spread: str = ""
    marks: str = ""
    interval: str = ""
    """Set under the figure."""

    @classmethod
    @cache
    def of(cls, entry: Entry, is_text: bool) -> "Field":
        if is_text:
            return cls(entry.text, entry.best)
        unmarked = entry.text.rstrip(STAR + DAGGER)
        marks = entry.text[len(unmarked) :] + TRIANGLES.get(entry.verdict, "")
        if not (found := _ESTIMATE.fullmatch(unmarked)):
            return cls(unmarked, entry.best, "", marks)
        figure, spread, low, high = found.groups("")
        ends = low and f"{low}\N{EN DASH}{high}"
        return cls(figure, entry.best, spread and f"±{spread}", marks, ends)

    @property
    def scale(self) -> float:
        return _BOLD if self.is_bold else 1.0

    @property
    def margin(self) -> float:
        """The points that the spread and the marks take. One stands above the other."""
        return max(_SMALL * width(self.spread), sum(4.5 + 3 * (m in "△▽") for m in self.marks))


class Placed(NamedTuple):
    """A column with its width in points, which includes the `margin` for spreads and marks."""

    title: str
    is_text: bool
    fields: list[Field]
    span: int
    """Columns with the same number stay in one block. With `spans`, it is a place in those."""
    width: float
    margin: float


def blocks(table: PrintedTable) -> list[list[Placed]]:
    """Runs of columns that each fit the page, and start with the columns that name a row."""
    columns = _measured(table)
    for limit in range(int(TEXT_WIDTH), _NAME - 1, -3):
        if extent(narrowed := _narrowed(columns, limit)) <= TEXT_WIDTH:
            return [narrowed]
    count = _label_count(table)
    for limit in range(_NAME + 24, 11, -3):
        columns = _narrowed(columns, limit)
        taken = extent(columns[:count])
        widest = max((column.width for column in columns[count:]), default=0)
        if taken + GAP + widest <= TEXT_WIDTH and (taken <= _LABELS or limit <= _WORD):
            break
    labels = columns[:count]
    found = [labels]
    for span in spans(columns[count:]):
        is_whole = extent(labels + span) <= TEXT_WIDTH
        for run in [span] if is_whole else [[column] for column in span]:
            if found[-1] != labels and extent(found[-1] + run) > TEXT_WIDTH:
                found.append(labels)
            found[-1] = found[-1] + run
    return found


def spans(columns: list[Placed]) -> list[list[Placed]]:
    """The columns under each heading."""
    return [list(run) for _, run in groupby(columns, lambda column: column.span)]


def extent(columns: list[Placed]) -> float:
    """The points that some columns take side by side."""
    return sum(column.width + GAP for column in columns) - GAP


def _label_count(table: PrintedTable) -> int:
    """The leading text columns, and the next one too, such as the size, if rows need it."""
    count = len(list(takewhile(lambda column: column.is_text, table.columns[:_MOST_LABELS])))
    labels = {tuple(entry.text for entry in line.entries[:count]) for line in table.lines}
    return count + (len(labels) < len(table.lines) and not table.spans)


def _measured(table: PrintedTable) -> list[Placed]:
    over = [(at, own.title, n) for at, (own, n) in enumerate(table.spans) for _ in range(n)]
    columns = []
    for at, column in enumerate(table.columns):
        # An interval stays beside its figure.
        span, above, count = over[at] if over else (at - column.title.endswith("interval"), "", 1)
        fields = [Field.of(line.entries[at], column.is_text) for line in table.lines]
        margin = max((field.margin for field in fields), default=0)
        widest = max((field.scale * width(field.text) for field in fields), default=0) + margin
        widest = max([widest, *(_SMALL * width(field.interval) for field in fields)])
        word = max(map(width, column.title.split()), default=0)
        share = (min(width(above), _NAME) + GAP) / count - GAP
        # The added point keeps rounding from wrapping the widest entry.
        points = 1 + max(widest, min(word, _NAME), share)
        points = points if column.is_text else min(points, _WIDEST_FIGURE)
        columns.append(Placed(column.title, column.is_text, fields, span, points, margin))
    return columns


def _narrowed(columns: list[Placed], limit: float) -> list[Placed]:
    return [own._replace(width=min(own.width, limit)) if own.is_text else own for own in columns]
