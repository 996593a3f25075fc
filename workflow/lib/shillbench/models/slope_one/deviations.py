"""The mean of dev(i, j) over each user's items j: for all items i, for some, or for given pairs.

Deviations are computed an item at a time while scoring, because all of them take items x items.
The three routes add the same numbers in the same order, so they agree to the last bit.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shillbench.core.arrays import Counts, Floats, Index, Int, Rows
from shillbench.core.kernels import inline_kernel, kernel, lean_kernel
from shillbench.data.ratings import Ratings

MAX_KEPT = 1 << 24
"""The most pairs of items whose sums are kept, at 12 bytes each."""
WORTH_KEEPING = 2
"""An item's sums are kept if they take more additions than this for each pair."""


class Deviations(NamedTuple):
    """The ratings, and the sums behind dev(i, j) for the items j whose raters rate the most.

    Users may be appended to `by_user` and `by_item`. Their ratings are added when a row is read.
    """

    by_user: Rows
    by_item: Rows
    slot: Index
    """Each item's row in `sums` and `counts`. Row 0 is all zero, for the items with none."""
    summed: Counts
    """How many of each item's raters that row includes."""
    sums: Floats
    counts: Index

    @classmethod
    def of(cls, ratings: Ratings) -> "Deviations":
        by_user, by_item, items = ratings.by_user, ratings.by_item, len(ratings.items)
        work = np.bincount(ratings.item, ratings.user_count[ratings.user], items)
        costliest = np.argsort(-work)[: MAX_KEPT // items]
        kept = costliest[work[costliest] > WORTH_KEEPING * items]
        slot, shape = np.zeros(items, np.int32), (len(kept) + 1, items)
        sums, counts = np.zeros(shape), np.zeros(shape, np.int32)
        for row, item in enumerate(kept.tolist(), 1):
            slot[item] = row
            _add_raters(by_user, by_item, item, 0, sums[row], counts[row])
        return cls(by_user, by_item, slot, ratings.item_count * (slot > 0), sums, counts)


@kernel
def of_all_items(deviations: Deviations, raters: Rows, users: int) -> Floats:
    """Users x items, where `raters` lists each item's raters among those users.

    O(their ratings x items), and a `_row` for each item that they rated.
    """
    items = len(deviations.slot)
    total, terms = np.zeros((users, items)), np.zeros((users, items), np.int32)
    row, counts = np.empty(items), np.empty(items, np.int32)
    for j in range(items):
        if raters.start[j] < raters.start[j + 1]:
            _row(deviations, j, row, counts)
        for entry in range(raters.start[j], raters.start[j + 1]):
            _add_known(row, total[raters.column[entry]], terms[raters.column[entry]])
    for user in range(users):
        _divide(total[user], terms[user])
    return total


@kernel
def of_some_items(deviations: Deviations, own: Rows, users: Index, items: Index) -> Floats:
    """`users` x `items`. O(those users' ratings x `items`), and a `_row` for each of `items`."""
    width = len(deviations.slot)
    rows, counts = np.empty((len(items), width)), np.empty(width, np.int32)
    for place, item in enumerate(items):
        _row(deviations, np.int64(item), rows[place], counts)
    table = np.empty((width, len(items)))
    for j in range(width):
        for place in range(len(items)):
            table[j, place] = -rows[place, j]
    total, terms = np.zeros((len(users), len(items))), np.empty(len(items), np.int32)
    for line, user in enumerate(users):
        terms[:] = 0
        for entry in range(own.start[user], own.start[user + 1]):
            _add_known(table[own.column[entry]], total[line], terms)
        _divide(total[line], terms)
    return total


@kernel
def of_pairs(
    deviations: Deviations, own: Rows, users: Index, items: Index, order: NDArray[np.intp]
) -> Floats:
    """One for each pair. `order` groups the pairs by item.

    O(the ratings of each pair's user), and a `_row` for each distinct item.
    """
    width, item = len(deviations.slot), -1
    row, counts, means = np.empty(width), np.empty(width, np.int32), np.empty(len(users))
    for pair in order:
        if items[pair] != item:
            item = items[pair]
            _row(deviations, item, row, counts)
        total, terms, user = 0.0, 0, users[pair]
        for entry in range(np.uint64(own.start[user]), np.uint64(own.start[user + 1])):
            j = np.uint32(own.column[entry])
            total, terms = total - (row[j] if counts[j] else 0.0), terms + (counts[j] > 0)
        means[pair] = total / max(terms, 1)
    return means


@lean_kernel
def _row(deviations: Deviations, j: Int, row: Floats, counts: Index) -> None:
    """Fill `row` with dev(i, j) for every i, or NaN where nobody rated both.

    O(items + the ratings of those raters of j who are not yet summed).
    """
    by_user, by_item, slot, summed, kept_sums, kept_counts = deviations
    sums_before, counts_before = kept_sums[slot[j]], kept_counts[slot[j]]
    for i in range(len(row)):
        row[i], counts[i] = sums_before[i], counts_before[i]
    _add_raters(by_user, by_item, j, summed[j], row, counts)
    for i in range(len(row)):
        row[i] /= counts[i]


@lean_kernel
def _add_raters(
    by_user: Rows, by_item: Rows, j: Int, skip: int, sums: Floats, counts: Index
) -> None:
    """Add r_i - r_j for each item i of each rater of j, except the first `skip` raters."""
    for entry in range(by_item.start[j] + skip, by_item.start[j + 1]):
        user, rating = by_item.column[entry], by_item.value[entry]
        for cell in range(np.uint64(by_user.start[user]), np.uint64(by_user.start[user + 1])):
            i = np.uint32(by_user.column[cell])
            sums[i] += by_user.value[cell] - rating
            counts[i] += 1


@inline_kernel
def _add_known(row: Floats, total: Floats, terms: Index) -> None:
    for i in range(len(row)):
        is_known = not np.isnan(row[i])
        total[i] += row[i] if is_known else 0.0
        terms[i] += is_known


@inline_kernel
def _divide(total: Floats, terms: Index) -> None:
    for i in range(len(total)):
        total[i] /= max(terms[i], 1)
