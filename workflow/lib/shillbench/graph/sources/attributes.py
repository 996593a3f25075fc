"""A table of attributes: each column is a predicate, and each value in a cell an object."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

from shillbench.core.errors import InputError
from shillbench.data.io.delimited import (
    MISSING_VALUES,
    NUMBER,
    RECBOLE_TYPE,
    TextTable,
    find_table,
    normalized_text,
)
from shillbench.data.io.lines import cell
from shillbench.graph.settings import GraphSource
from shillbench.graph.sources.item_rows import ITEM, RatedIds, item_column, named_column, rated_rows
from shillbench.graph.terms import Fact, canonical, expanded

MISSING = {*MISSING_VALUES, "(no genres listed)"}
_SERIAL_NUMBER = re.compile(r"\S*\d\S*\d\S*\d\S*")


def read_attributes(source: GraphSource, rated: set[str]) -> dict[str, set[Fact]]:
    """Each rated item's facts. An item may take many rows."""
    keyed = [_table(path, names, source, rated) for path, names in source.attribute_tables()]
    columns = {
        table.path: _attributes(table, ids, source.attribute_separator) for table, ids in keyed
    }
    facts = defaultdict[str, set[Fact]](set)
    for table, _, item, cells in rated_rows(keyed, RatedIds(rated, source.numeric_ids)):
        facts[item].update(
            (name, value)
            for at, name, between in columns[table.path]
            for value in _values(cell(cells, at), between)
        )
    return facts


def _table(
    path: str, names: list[str], source: GraphSource, rated: set[str]
) -> tuple[TextTable, int]:
    """The table under its own header or under `names`, and its column of ids."""
    table = find_table(path, source, ITEM, needs_header=not names)
    if names:
        table = _named(table, names)
    ids = item_column(table, rated)
    if not names and _header_is_a_row(table, ids, rated):
        example = ["id", "title", "genres"] if len(table.header) > 2 else ["id", "genres"]
        raise InputError(
            f"{path}: there is no header. The first row is {table.header}. Name all "
            f"{len(table.header)} columns, as in `attribute_columns: [{', '.join(example)}]`."
        )
    return table, ids


def _named(table: TextTable, names: list[str]) -> TextTable:
    # A first row may have passed for a header. One that really is a header names no rated item.
    named = replace(table, header=names, skip_lines=table.skip_lines if table.left_margin else 0)
    widths = Counter(len(cells) for _, cells in named.rows())
    longer = sum(count for width, count in widths.items() if width > len(names))
    if 2 * longer > widths.total() or max(widths, default=0) < len(names):
        raise InputError(
            f"attribute_columns: it has {len(names)} names, and {table.path} has rows such as "
            f"{table.sample[0]}. Name each column, in order."
        )
    return named


def _header_is_a_row(table: TextTable, ids: int, rated: set[str]) -> bool:
    """Whether the supposed header has an id, or a value that comes again in its column."""
    first = table.header[ids]
    if first in rated or NUMBER.fullmatch(first):
        return True
    return named_column(table, ITEM) is None and (
        bool(_SERIAL_NUMBER.fullmatch(first))
        or any(
            name and name == text
            for _, cells in table.rows()
            for name, text in zip(table.header, cells, strict=False)
        )
    )


def _attributes(table: TextTable, ids: int, separator: str) -> list[tuple[int, str, str]]:
    """Each attribute's column, name and separator."""
    attributes = []
    for at, heading in enumerate(table.header):
        # RecBole's header gives each column a type, and spaces separate the values of a sequence.
        name = RECBOLE_TYPE.sub("", heading)
        is_sequence = name != heading and heading.endswith("_seq")
        if name and at != ids:
            predicate = iri if "://" in (iri := expanded(name)) else normalized_text(name)
            attributes.append((at, canonical(predicate), " " if is_sequence else separator))
    return attributes


def _values(text: str, separator: str) -> set[str]:
    parts = text.split(separator) if separator and text.casefold() not in MISSING else [text]
    return {f'"{value}"' for value in map(normalized_text, parts) if value not in MISSING}
