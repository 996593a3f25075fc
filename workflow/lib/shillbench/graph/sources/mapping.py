"""A mapping from item ids to the entities of a graph."""

from collections import defaultdict
from functools import cache

from shillbench.core.errors import InputError
from shillbench.data.io.delimited import MISSING_VALUES, TextTable, find_table, normalized_name
from shillbench.data.io.lines import cell
from shillbench.graph.settings import GraphSource
from shillbench.graph.sources.item_rows import ITEM, RatedIds, item_column, rated_rows
from shillbench.graph.terms import expanded

ENTITY = ["entityid", "entity", "uri", "iri", "dbpediauri", "dbpedia", "wikidata"]


def read_mapping(source: GraphSource, rated: set[str]) -> dict[str, set[str]]:
    """The entities of each rated item that has any."""
    links, paths = defaultdict(set), source.mapping
    tables = [find_table(path, source, [*ITEM, *ENTITY]) for path in paths]
    keyed = [(table, item_column(table, rated)) for table in tables]
    for table, line, item, cells in rated_rows(keyed, RatedIds(rated, source.numeric_ids)):
        if (entity := _entity(table, line, cells)).casefold() not in MISSING_VALUES:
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
