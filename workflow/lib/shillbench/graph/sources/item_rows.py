"""The rows of a table that are about rated items."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from shillbench.core.errors import InputError
from shillbench.data.io.delimited import TextTable, plain
from shillbench.data.io.ids import as_integer
from shillbench.data.io.lines import Row, cell
from shillbench.data.io.roles import USUAL

ITEM = [*(name for names in USUAL["item"][:-1] for name in names), "id"]
"""Without the nouns: `movie` may as well head the titles, or be a row's category."""
_as_integer = partial(as_integer, loose=True)


def rated_rows(
    tables: list[tuple[TextTable, int]], rated: set[str]
) -> Iterator[tuple[TextTable, int, str, list[str]]]:
    """Each such row's table, line, item and cells, of tables with their `item_column`."""
    unseen, others = set(rated), {}
    for table, column in tables:
        for line, cells in every_row(table, ITEM):
            if (item := cell(cells, column)) in rated:
                unseen.discard(item)
                if table.header:
                    table.require_fit(line, cells)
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
    """Unless the header has one of `names`, also what only looked like a title or a header."""
    if table.margin or named_column(table, names) is not None:
        return table.rows()
    return replace(table, above=0, header=[]).rows()


def item_column(table: TextTable, rated: set[str]) -> int:
    """Of the columns named like an id, and then the first, the earliest that holds rated ids.

    Beside a `product_id`, an `id` may number the rows, or be the very id that the ratings use.
    """
    header = [plain(name) for name in table.header]
    first = next((at for at, name in enumerate(table.header) if name), 0)  # Past pandas' index.
    candidates = [*(header.index(name) for name in ITEM if name in header), first]
    held: dict[int, set[str]] = {column: set() for column in candidates}
    if len(held) > 1:
        # A spreadsheet's spelling counts too, so that it is refused and no other column taken.
        wanted = {_as_integer(item) or item for item in rated}
        for _, cells in table.rows():
            for column, ids in held.items():
                text = cell(cells, column)
                ids |= {_as_integer(text) or text} & wanted
    # A column of other numbers holds a few rated ids by chance, and a row number may hold all.
    most = max(map(len, held.values()))
    return next(column for column, ids in held.items() if 2 * len(ids) >= most)


def named_column(table: TextTable, names: list[str]) -> int | None:
    """The column with the earliest of these names."""
    header = [plain(name) for name in table.header]
    return next((header.index(name) for name in names if name in header), None)
