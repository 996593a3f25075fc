"""Graph sources in delimited text: mappings, RecBole's .kg, feature maps and attributes."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

from shillbench.core.errors import InputError
from shillbench.data.io.compressed import format_of
from shillbench.data.io.delimited import (
    MISSING_VALUES,
    NUMBER,
    RECBOLE_TYPE,
    TextTable,
    find_table,
    normalized_name,
)
from shillbench.data.io.lines import cell, read_lines
from shillbench.data.settings import Dialect
from shillbench.graph.neighbourhood import Fact
from shillbench.graph.sources.item_rows import (
    ITEM,
    every_row,
    item_column,
    named_column,
    rated_rows,
)
from shillbench.graph.terms import Source, Triple, canonical, expanded

ENTITY = ["entityid", "entity", "uri", "iri", "dbpediauri", "dbpedia", "wikidata"]
KG = ["headid", "relationid", "tailid"]
MISSING = {*MISSING_VALUES, "(no genres listed)"}
_FEATURE = re.compile(r'\W*(\w+)[\s",;|]+<([^<>]+)>')
_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")


def read_mapping(paths: list[str], dialect: Dialect, rated: set[str]) -> dict[str, set[str]]:
    """The entities of each rated item that has any."""
    links, tables = defaultdict(set), [find_table(p, dialect, [*ITEM, *ENTITY]) for p in paths]
    keyed = [(table, item_column(table, rated)) for table in tables]
    for table, line, item, cells in rated_rows(keyed, rated):
        if (entity := _entity(table, line, cells)).casefold() not in MISSING:
            links[item].add(expanded(entity))
    if not links:
        raise InputError(f"{', '.join(paths)}: no rated item has an entity in the last column.")
    return dict(links)


def _entity(table: TextTable, line: int, cells: list[str]) -> str:
    if (column := _entity_column(tuple(table.header))) is not None:
        return cell(cells, column)
    if "://" in cells[-1] and len(cells) > 1:
        return cells[-1]
    if any("://" in text for text in cells[1:]):
        raise InputError(
            f"{table.path}, line {line}: the entity is not the last cell. If it holds "
            f"{table.delimiter!r}, put it in quotes. If not, give its column the header `entity`."
        )
    return cells[-1] if len(cells) >= table.width else ""


@cache
def _entity_column(header: tuple[str, ...]) -> int | None:
    return max(
        (at for at, name in enumerate(header) if normalized_name(name) in ENTITY), default=None
    )


def is_kg(path: str) -> bool:
    return format_of(path) == ".kg"


def read_kg(path: str, dialect: Dialect) -> Source:
    """RecBole's table of heads, relations and tails, streamed like a dump."""
    return partial(_kg_about, find_table(path, dialect, KG))


def _kg_about(table: TextTable, subjects: set[str]) -> Iterator[Triple]:
    wanted = set(map(canonical, subjects))
    columns = [named_column(table, [name]) for name in KG]
    head, relation, tail = (usual if at is None else at for usual, at in enumerate(columns))
    last, width = max(head, relation, tail), max(len(table.header), 3)
    for line, cells in every_row(table, KG):
        if not (last < len(cells) <= width and cells[head] and cells[relation] and cells[tail]):
            raise InputError(f"{table.path}, line {line}: expected a head, a relation and a tail.")
        if canonical(subject := expanded(cells[head])) in wanted:
            yield subject, expanded(cells[relation]), expanded(cells[tail])


def read_feature_map(
    path: str, names: str, dialect: Dialect, rated: set[str]
) -> dict[str, set[Fact]]:
    """LinkedDatasets' map.tsv lists each item's feature ids; features.tsv says what each is."""
    # The objects there are not escaped, so each feature's id stands in for its object.
    matches = filter(None, map(_FEATURE.match, read_lines(names, dialect)))
    known = {match[1]: (canonical(match[2]), f'"{match[1]}"') for match in matches}
    facts = defaultdict[str, set[Fact]](set)
    for _, line, item, cells in rated_rows(
        [(replace(find_table(path, dialect), header=[]), 0)], rated
    ):
        ids = set(cells[1:]) - {""}
        if absent := [feature for feature in ids if feature not in known]:
            raise InputError(
                f"{path}, line {line}: {names} has no line `{min(absent)} <predicate><object>`. "
                "Both files must come from the same dataset."
            )
        facts[item].update(known[feature] for feature in ids)
    return facts


def read_attributes(
    paths: list[str], dialect: Dialect, separator: str, rated: set[str]
) -> dict[str, set[Fact]]:
    """Each column is a predicate, and each value in a cell an object. Items may take many rows."""
    tables = [find_table(path, dialect, ITEM, needs_header=True) for path in paths]
    keyed = [(table, item_column(table, rated)) for table in tables]
    columns = {table.path: _attributes(table, ids, separator, rated) for table, ids in keyed}
    facts = defaultdict[str, set[Fact]](set)
    for table, _, item, cells in rated_rows(keyed, rated):
        facts[item].update(
            (name, value)
            for at, name, between in columns[table.path]
            for value in _values(cell(cells, at), between)
        )
    return facts


def _attributes(
    table: TextTable, ids: int, separator: str, rated: set[str]
) -> list[tuple[int, str, str]]:
    """Each attribute's column, name and separator."""
    if table.header[ids] in rated or NUMBER.fullmatch(table.header[ids]):
        raise InputError(f"{table.path}: there is no header. Add a row that names the columns.")
    attributes = []
    for at, heading in enumerate(table.header):
        # RecBole's header gives each column a type, and spaces separate the values of a sequence.
        name = RECBOLE_TYPE.sub("", heading)
        is_sequence = name != heading and heading.endswith("_seq")
        if name and at != ids:
            predicate = iri if "://" in (iri := expanded(name)) else _normalized_text(name)
            attributes.append((at, canonical(predicate), " " if is_sequence else separator))
    return attributes


def _values(text: str, separator: str) -> set[str]:
    parts = text.split(separator) if separator and text.casefold() not in MISSING else [text]
    return {f'"{value}"' for value in map(_normalized_text, parts) if value not in MISSING}


def _normalized_text(text: str) -> str:
    """Ignore case, spacing and typography, so that `Drama` and `DRAMA` are one value."""
    words = unicodedata.normalize("NFKC", text).translate(_PUNCTUATION).casefold().split()
    return " ".join(words).removesuffix(".")
