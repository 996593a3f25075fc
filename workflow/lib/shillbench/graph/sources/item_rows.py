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


class RatedIds:
    """Finds the rated item that each id in a table means. `numeric` compares ids as numbers."""

    def __init__(self, ids: set[str], numeric: bool) -> None:
        self.ids, self.unseen = ids, set(ids)
        self._others: dict[str, tuple[str, int, str]] = {}
        self._by_number: dict[str, str] = {}
        for item in sorted(ids) if numeric else ():
            if (number := _as_integer(item)) and self._by_number.setdefault(number, item) != item:
                raise InputError(
                    f"numeric_ids: the rated items {self._by_number[number]!r} and {item!r} are "
                    "the same number. Remove the setting, and spell the ids as the ratings do."
                )

    def item(self, text: str, path: str, line: int) -> str | None:
        """The rated item, if the id is that of one."""
        item: str | None = text
        if text not in self.ids:
            item = self._by_number.get(number := _as_integer(text))
            if number and not item:
                self._others[number] = path, line, text
        if item:
            self.unseen.discard(item)
        return item

    def require_spelled_alike(self) -> None:
        """Refuse another spelling of a rated item's number, unless it may be another item's id.

        It may be if the rated item has a row of its own, and the other's digits are not full-width.
        """
        for item in sorted(self.ids):
            other = self._others.get(_as_integer(item))
            if other and (item in self.unseen or not other[2].isascii()):
                raise InputError(
                    "{}, line {}: the item {!r} ".format(*other) + f"is {item!r} in the ratings. "
                    "Ids are text, and a spreadsheet may have read them as numbers. Set the "
                    "dataset's `numeric_ids: true` if these are the same item."
                )


def rated_rows(
    tables: list[tuple[TextTable, int]], rated: RatedIds
) -> Iterator[tuple[TextTable, int, str, list[str]]]:
    """The table, line, item and cells of each row about a rated item.

    Each of `tables` comes with the position of its id column.
    """
    for table, column in tables:
        for line, cells in every_row(table, ITEM):
            if item := rated.item(cell(cells, column), table.path, line):
                if table.header:
                    table.require_width(line, cells)
                yield table, line, item, cells
    rated.require_spelled_alike()
    if rated.unseen == rated.ids:
        paths, first = ", ".join(table.path for table, _ in tables), tables[0][0].sample[0]
        raise InputError(
            f"{paths}: no row describes a rated item. The first is {first[:4]}, and rated items "
            f"have ids such as {min(rated.ids)!r}. Put the item's id first or under the header "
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
