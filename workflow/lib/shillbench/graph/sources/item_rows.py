"""Find the item id column of a mapping or attribute table, and the rows of rated items."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from shillbench.core.errors import InputError
from shillbench.data.io.delimited import TextTable, normalized_name
from shillbench.data.io.ids import as_integer
from shillbench.data.io.lines import Row, cell
from shillbench.data.io.roles import KNOWN_NAMES

ITEM = [*(name for names in KNOWN_NAMES["item"][:-1] for name in names), "id"]
"""Names of an id column. Not bare nouns: `movie` may be a column of titles, or a category."""
_as_integer = partial(as_integer, loose=True)


def rated_rows(
    tables: list[tuple[TextTable, int]], rated: set[str]
) -> Iterator[tuple[TextTable, int, str, list[str]]]:
    """The table, line, item and cells of each row about a rated item.

    Each of `tables` comes with the position of its id column.
    """
    unseen, others = set(rated), {}
    for table, column in tables:
        for line, cells in every_row(table, ITEM):
            if (item := cell(cells, column)) in rated:
                unseen.discard(item)
                if table.header:
                    table.require_width(line, cells)
                yield table, line, item, cells
            elif number := _as_integer(item):
                others[number] = table.path, line, item
    for item in sorted(unseen):
        if other := others.get(_as_integer(item)):
            raise InputError(
                "{}, line {}: the item {!r} ".format(*other) + f"is {item!r} in the ratings. "
                "Ids are text, so spell them alike. A spreadsheet may have read them as numbers."
            )
    if unseen == rated:
        paths, first = ", ".join(table.path for table, _ in tables), tables[0][0].sample[0]
        raise InputError(
            f"{paths}: no row describes a rated item. The first is {first[:4]}, and rated items "
            f"have ids such as {min(rated)!r}. Put the item's id first or under the header "
            "`item_id`, spelled as in the ratings."
        )


def every_row(table: TextTable, names: list[str]) -> Iterator[Row]:
    """The rows. If no column has one of `names`, also the supposed title and header lines."""
    if table.left_margin or named_column(table, names) is not None:
        return table.rows()
    return replace(table, skip_lines=0, header=[]).rows()


def item_column(table: TextTable, rated: set[str]) -> int:
    """Of the columns named like an id, and then the first, the earliest that holds rated ids.

    Beside a `product_id`, an `id` may number the rows, or be the id that the ratings use.
    """
    header = [normalized_name(name) for name in table.header]
    first = next((at for at, name in enumerate(table.header) if name), 0)  # Skips pandas' index.
    candidates = [*(header.index(name) for name in ITEM if name in header), first]
    found: dict[int, set[str]] = {column: set() for column in candidates}
    if len(found) > 1:
        # A spreadsheet's spelling counts too, so that it is refused and no other column taken.
        wanted = {_as_integer(item) or item for item in rated}
        for _, cells in table.rows():
            for column, ids in found.items():
                text = cell(cells, column)
                ids |= {_as_integer(text) or text} & wanted
    # A column of other numbers holds a few rated ids by chance, and a row number may hold all.
    most = max(map(len, found.values()))
    return next(column for column, ids in found.items() if 2 * len(ids) >= most)


def named_column(table: TextTable, names: list[str]) -> int | None:
    """The column with the earliest of these names."""
    header = [normalized_name(name) for name in table.header]
    return next((header.index(name) for name in names if name in header), None)
