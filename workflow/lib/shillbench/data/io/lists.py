"""Clicks as LightGCN and NGCF publish them: each line holds a user and then their items."""

import re
from collections.abc import Iterator
from itertools import islice

from shillbench.core.errors import InputError
from shillbench.data.io.delimited import FIRST_ROWS, TextTable
from shillbench.data.io.lines import Row


def list_rows(table: TextTable) -> Iterator[Row]:
    """Each click as a row of user and item. A user may have no items."""
    for line, (user, *items) in table.rows():
        yield from ((line, [user, item]) for item in items if item)


def one_line_a_user(table: TextTable) -> bool:
    """Whether no two of the first lines start alike."""
    firsts = [cells[0] for _, cells in islice(table.rows(), FIRST_ROWS)]
    return len(set(firsts)) == len(firsts)


def require_lists(table: TextTable) -> None:
    """Read as lists, a table's ratings and times would become items."""
    if table.header or not one_line_a_user(table):
        raise InputError(
            f"{table.path}: `layout: lists` expects no header and one line for each user, and this "
            "looks like a table. Remove `layout`."
        )
    if table.width == 2 and any(re.search("[ ,;]", cells[-1]) for cells in table.sample):
        raise InputError(
            f"{table.path}: a user's items seem to stand in one cell, as in "
            f"{table.sample[0][-1][:60]!r}. Separate them as they are separated from the user."
        )
