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


class Known(NamedTuple):
    """The weighted count of the users whom every two items have in common, from the clean data.

    A row of more than k entries is sorted by falling merit, which is count x `rank_by[column]`.
    """

    counts: Rows
    rank_by: Floats

    @classmethod
    def of(cls, users: Users, rank_by: Floats, k: int) -> "Known":
        ones = np.ones(len(rank_by))
        start, column, value = counts = nearest(users, ones, ones, len(ones))
        for item in np.flatnonzero(np.diff(start) > k).tolist():
            own = slice(start[item], start[item + 1])
            order = np.argsort(-value[own] * rank_by[column[own]])
            column[own], value[own] = column[own][order], value[own][order]
        return cls(counts, rank_by)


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


def nearest(users: Users, scale: Floats, order: Floats, k: int, known: Known | None = None) -> Rows:
    """Each item's k highest similarities scale[i] scale[j] count[i, j], in no order.

    The counts are those of `users`, plus the `known` ones of some others.
    O(sum of squared profile lengths + known counts).
    """
    items, rank_by = len(scale), scale * order
    known = known or Known(Rows(np.zeros(items + 1, np.int64), positions(0), np.empty(0)), rank_by)
    reach = np.diff(users.by_user.start)[users.by_item.column]
    most = np.diff(known.counts.start) + np.diff(starts(reach)[users.by_item.start])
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
    # An upper bound on each item's `rank_by`. As a multiple of the known one, it keeps the order
    # in which the known rows are sorted.
    highest = known.rank_by * (rank_by / known.rank_by).max() * (1 + TIE)
    _nearest(users, Known(known.counts, highest), scale, rank_by, k, row, out)
    return Rows(out.start, out.column[: out.start[-1]], out.value[: out.start[-1]])


@lean_kernel
def _nearest(
    users: Users, known: Known, scale: Floats, rank_by: Floats, k: int, row: _Scratch, out: Rows
) -> None:
    for item in range(len(scale)):
        size = _gather(users, known, item, rank_by, k, row)
        for place in range(size):
            row.merit[place] = row.common[place] * rank_by[np.uint32(row.item[place])]
        cut = _cut(row.merit[:size], k, row.merit[k]) if size > k else 0.0
        end, own = np.uint64(out.start[item]), scale[item]
        for place in range(size):
            other = np.uint32(row.item[place])
            out.column[end], out.value[end] = other, row.common[place] * (own * scale[other])
            end += np.uint64(row.merit[place] > cut)
        out.start[item + 1] = end


@inline_kernel
def _gather(users: Users, known: Known, item: int, rank_by: Floats, k: int, row: _Scratch) -> int:
    """List the items that may be among the k nearest to `item`, with their counts.

    Returns how many. Known counts are left out once they cannot beat the first k.
    """
    by_user, by_item, total, touched = users.by_user, users.by_item, row.total, 0
    for user in by_item.column[by_item.start[item] : by_item.start[item + 1]]:
        weight = users.weight[user]
        if weight > 0:
            for other in by_user.column[by_user.start[user] : by_user.start[user + 1]]:
                row.touched[np.uint64(touched)] = other
                touched += total[np.uint32(other)] == 0
                total[np.uint32(other)] += weight
    own = slice(known.counts.start[item], known.counts.start[item + 1])
    others, counts, size, lowest = known.counts.column[own], known.counts.value[own], 0, np.inf
    for place in range(min(k, len(others))):
        merit = counts[place] * rank_by[np.uint32(others[place])]
        lowest, size = merit if merit < lowest else lowest, size + 1
    while size < len(others) and counts[size] * known.rank_by[others[size]] >= lowest:
        size += 1
    for place in range(size):
        row.item[place], row.common[place] = others[place], counts[place]
    if touched:
        for place in range(size):
            row.common[place] += total[np.uint32(others[place])]
            total[np.uint32(others[place])] = 0
        for place in range(np.uint64(size), np.uint64(len(others))):
            if total[np.uint32(others[place])]:
                total[others[place]] += counts[place]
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
