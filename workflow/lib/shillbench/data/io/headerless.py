"""Refuse a table without a header, unless its shape leaves no doubt about its columns."""

import re
from collections.abc import Sequence
from itertools import islice

from shillbench.core.errors import InputError
from shillbench.data.io.delimited import NUMBER, TextTable
from shillbench.data.io.lists import one_line_a_user
from shillbench.data.settings import RatingsSource

USUAL_WIDTH = 4
MATRIX_WIDTH = 12
MANY_IDS = 100
ITEMS_PER_USER = 10
"""With more items than this for each user, the two columns are more likely the other way round."""

_TIME = re.compile(r"[0-9]{8,}(\.[0-9]*)?|[0-9]+([-/.][0-9]+[-/.]|:)[0-9].*")
_ITEM_ID = re.compile(r"B0[0-9A-Z]{8}|(?i:i|item|product|movie|film|book|sku)[-_]?[0-9]+")
_USER_ID = re.compile(r"A[0-9A-Z]{9,27}|(?i:u|user|customer)[-_]?[0-9]+")


def require_plain_shape(table: TextTable, source: RatingsSource) -> None:
    """Check the first rows. What the dataset's `columns` says is not in doubt."""
    columns, lengths = source.columns, set(map(len, table.sample))
    _refuse_ambiguous_header(table)
    if table.delimiter == "," and columns.timestamp is None:
        _refuse_split_decimals(table)
    if columns.rating or columns.event or columns.count:
        return
    fix = (
        "`columns`, such as {user: 1, item: 2, rating: 3, timestamp: 4}, or with `count`, `event` "
        "or `rating: none` in place of the rating"
    )
    if len(lengths) > 1 and not (_only_lacks_cells(table) or columns.timestamp):
        lists = "`layout: lists` if each line is a user and then their items, or else "
        raise _ambiguous(table, "its rows differ in length", lists * one_line_a_user(table) + fix)
    if table.width >= MATRIX_WIDTH and all(map(NUMBER.fullmatch, table.sample[0])):
        raise InputError(
            f"{table.path}: it looks like a matrix of users by items, which is not read. "
            f"{_first_row(table)} Save one rating a row, as user, item, rating. If each line is a "
            f"user and then their items, set `layout: lists`, and if it is a table, {fix}."
        )
    if table.width > USUAL_WIDTH + bool(table.header):  # That header is above pandas' index.
        raise _ambiguous(table, f"it has {table.width} columns", fix)


def require_users_first(table: TextTable, users: Sequence[str], items: Sequence[str]) -> None:
    """Check the distinct ids of the first two columns. Amazon's files have the item first."""

    def mostly(pattern: re.Pattern[str], ids: Sequence[str]) -> bool:
        return 2 * sum(bool(pattern.fullmatch(text)) for text in ids) > len(ids)

    swapped = mostly(_ITEM_ID, users) + mostly(_USER_ID, items)
    usual = mostly(_USER_ID, users) + mostly(_ITEM_ID, items)
    few_users = len(items) >= max(MANY_IDS, ITEMS_PER_USER * len(users))
    if swapped > usual or (few_users and not usual):
        raise _ambiguous(
            table,
            f"its ids may be swapped: column 1 has {len(users):,} and column 2 has {len(items):,}",
            "`columns: {user: 2, item: 1}` if the item is first, or else "
            "`columns: {user: 1, item: 2}`",
        )


def _only_lacks_cells(table: TextTable) -> bool:
    """Whether the short rows lack a time, or a rating, which is refused when they are read."""
    fourth = [cells[3] for cells in table.sample if len(cells) > 3]
    return table.width <= USUAL_WIDTH and all(map(_TIME.fullmatch, fourth))


def _ambiguous(table: TextTable, cause: str, fix: str) -> InputError:
    return InputError(
        f"{table.path}: it has no header, and {cause}. {_first_row(table)} Set the dataset's {fix}."
    )


def _first_row(table: TextTable) -> str:
    text = table.delimiter.join(table.sample[0])
    return f"Its first row is {text[:100]!r}{'...' if len(text) > 100 else '.'}"


def _refuse_ambiguous_header(table: TextTable) -> None:
    """Refuse a first row that may be a header: pandas' `0,1,2`, or words above ids such as u7."""
    first = table.sample[0]
    without_digits = [
        n for n, cells in enumerate(table.sample) if not re.search("[0-9]", "".join(cells))
    ]
    is_numbering = len(first) > 2 and first == [str(n) for n in range(len(first))]
    if is_numbering or (without_digits == [0] and table.width == 2 < len(table.sample)):
        raise InputError(
            f"{table.path}, line {table.skip_lines + 1}: {table.delimiter.join(first)!r} may be a "
            "header or a row. Give the table a header with names such as user, item and rating."
        )


def _refuse_split_decimals(table: TextTable) -> None:
    """Among rows such as `1,2,4`, the row `1,3,4,5` is more likely 4.5 than a 4 given at time 5."""
    short = min(map(len, table.sample))
    for line, cells in islice(table.rows(), len(table.sample)):
        if len(cells) == short + 1 == 4 and re.fullmatch("[0-9]{1,2}", cells[3]):
            raise InputError(
                f"{table.path}, line {line}: {','.join(cells[2:])!r} may be one rating with a "
                "decimal comma. Write it with a point, or set `columns: {timestamp: 4}`."
            )
