"""Each item's most similar items, found one item at a time, with no items x items array."""

from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Floats, Index, Keys, Rows, positions, starts
from shillbench.core.errors import InputError
from shillbench.core.kernels import inline_kernel, lean_kernel
from shillbench.core.ranking import TIE

MAX_NEIGHBOURS = 500_000_000
"""Of all items together. They take 6 GB."""


class Users(NamedTuple):
    """Users' positives, from both sides, and the weight of each user."""

    by_user: Rows
    by_item: Rows
    weight: Floats


class _Scratch(NamedTuple):
    """Room for one item's row. `total` is by item, and 0 between rows; the others are lists."""

    total: Floats
    touched: Index
    item: Index
    common: Floats
    merit: Floats


def tie_breaks(item_keys: Keys) -> Floats:
    """Distinct factors just above 1, in the order of the ids' hashes, which settle equal merits."""
    return 1 + TIE * np.argsort(np.argsort(item_keys)) / len(item_keys)


def common_users(users: Users) -> Rows:
    """For every two items with a user in common, the weighted count of such users."""
    ones = np.ones(len(users.by_item.start) - 1)
    return nearest(users, ones, ones, len(ones))


def nearest(users: Users, scale: Floats, order: Floats, k: int, known: Rows | None = None) -> Rows:
    """Each item's k highest similarities scale[i] scale[j] count[i, j], in no order.

    The counts are those of `users`, plus `known`, the `common_users` of some others.
    O(sum of squared profile lengths + entries of `known`).
    """
    items = len(scale)
    known = known or Rows(np.zeros(items + 1, np.int64), positions(0), np.empty(0))
    reach = np.diff(users.by_user.start)[users.by_item.column]
    most = np.diff(known.start) + np.diff(starts(reach)[users.by_item.start])
    k = min(k, items)
    room = int(np.minimum(most, k).sum())
    if room > MAX_NEIGHBOURS:
        raise InputError(
            f"The model item_cosine keeps at most {MAX_NEIGHBOURS:,} neighbours in all, and "
            f"{items:,} items with up to {k:,} each could have {room:,}. Give it a lower `k`."
        )
    # The kernels write an entry before they know whether to keep it, so each list has one to spare.
    out = Rows(np.zeros(items + 1, np.int64), np.empty(room + 1, np.int32), np.empty(room + 1))
    (touched, item), (common, merit) = np.empty((2, items + 1), np.int32), np.empty((2, items + 1))
    row = _Scratch(np.zeros(items), touched, item, common, merit)
    _nearest(users, known, scale, scale * order, k, row, out)
    return Rows(out.start, out.column[: out.start[-1]], out.value[: out.start[-1]])


@lean_kernel
def _nearest(
    users: Users, known: Rows, scale: Floats, rank_by: Floats, k: int, row: _Scratch, out: Rows
) -> None:
    for item in range(len(scale)):
        size = _gather(users, known, item, row)
        for place in range(size):
            row.merit[place] = row.common[place] * rank_by[np.uint32(row.item[place])]
        cut = _cut(row.merit[:size], k, row.merit[0]) if size > k else 0.0
        first = out.start[item]
        end = np.uint64(first)
        for place in range(size):
            out.column[end], out.value[end] = row.item[place], row.common[place]
            end += np.uint64(row.merit[place] > cut)
        for entry in range(np.uint64(first), end):
            out.value[entry] *= scale[item] * scale[np.uint32(out.column[entry])]
        out.start[item + 1] = end


@inline_kernel
def _gather(users: Users, known: Rows, item: int, row: _Scratch) -> int:
    """List the items that share a user with `item`, with their counts, and say how many."""
    by_user, by_item, total, touched = users.by_user, users.by_item, row.total, 0
    for user in by_item.column[by_item.start[item] : by_item.start[item + 1]]:
        weight = users.weight[user]
        if weight > 0:
            for other in by_user.column[by_user.start[user] : by_user.start[user + 1]]:
                row.touched[np.uint64(touched)] = other
                touched += total[np.uint32(other)] == 0
                total[np.uint32(other)] += weight
    others = known.column[known.start[item] : known.start[item + 1]]
    counts = known.value[known.start[item] : known.start[item + 1]]
    size = len(others)
    for place in range(size):
        row.item[place], row.common[place] = others[place], counts[place]
    if touched:
        for place in range(size):
            row.common[place] += total[np.uint32(others[place])]
            total[np.uint32(others[place])] = 0
    for other in row.touched[:touched]:
        row.item[size], row.common[size] = other, total[other]
        size += total[other] > 0
        total[other] = 0
    return size


@inline_kernel
def _cut(merits: Floats, k: int, guess: float) -> float:
    """A value that k of the positive merits exceed, by bisection, whose counting uses SIMD."""
    low, high, middle = 0.0, np.inf, guess
    while low < middle < high:
        above = 0
        for place in range(len(merits)):
            above += merits[place] > middle
        if above == k:
            return middle
        low, high = (middle, high) if above > k else (low, middle)
        middle = min(2 * middle, (low + high) / 2)
    return high
