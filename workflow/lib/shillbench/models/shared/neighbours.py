"""Weighted sums over the k nearest neighbours, for user_knn and item_knn.

For user_knn a row is a user and a column an item; for item_knn the reverse. s is a neighbour's
similarity, and its residual is its rating minus its bias.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shillbench.core.arrays import Floats, Index, Rows
from shillbench.core.kernels import inline_kernel, kernel, lean_kernel
from shillbench.core.ranking import TIE

# A record array, so that fields that are written together share a cache line.
_COLUMN = np.dtype([("total", "f8"), ("weight", "f8"), ("share", "f8"), ("added", "f8")])


class ColumnSums(NamedTuple):
    """For one row and each column: sums over the k nearest neighbours with a rating there."""

    column: NDArray[Any]
    """`total` is the sum of s x residual and `weight` that of s. The rest is scratch space."""
    kth: Floats
    """The k-th largest s, or 0 where there are fewer."""
    raters: Index
    """How many neighbours have a rating there."""
    filled: Index
    """Scratch space."""

    @classmethod
    def of(cls, columns: int) -> "ColumnSums":
        return cls(np.empty(columns, _COLUMN), np.empty(columns), *np.empty((2, columns), np.int32))


class Candidates(NamedTuple):
    """Buffers for the candidate neighbours of one estimate."""

    similarity: Floats
    residual: Floats
    scratch: Floats

    @classmethod
    def of(cls, capacity: int) -> "Candidates":
        return cls(*(np.empty(capacity + 1) for _ in cls._fields))


@kernel
def sort_nearest_first(neighbours: Index, similarity: Floats) -> None:
    """Sort both arrays in place by descending similarity, which must be positive.

    A radix sort on the bytes of the floats. O(neighbours).
    """
    bits, count = similarity.view(np.uint64), len(neighbours)
    other_bits, other_neighbours = np.empty(count, np.uint64), np.empty(count, np.int32)
    slots = np.zeros((8, 256), np.uint32)
    for value in bits:
        for byte in range(8):
            slots[byte, np.uint8(value >> np.uint64(8 * byte))] += 1
    for byte in range(8):
        taken = 0
        for rank in range(255, -1, -1):
            slots[byte, rank], taken = taken, taken + slots[byte, rank]
        for place in range(count):
            digit = np.uint8(bits[place] >> np.uint64(8 * byte))
            slot = slots[byte, digit]
            other_bits[slot], other_neighbours[slot] = bits[place], neighbours[place]
            slots[byte, digit] += 1
        bits, other_bits = other_bits, bits
        neighbours, other_neighbours = other_neighbours, neighbours


@lean_kernel
def kth_largest(values: Floats, count: int, k: int, scratch: Floats) -> float:
    """The k-th largest of the first `count` values, by branch-free quickselect. O(count)."""
    for place in range(count):
        scratch[place] = values[place]
    while True:
        pivot, above, equal = scratch[count // 2], 0, 0
        for place in range(count):
            above += scratch[place] > pivot
            equal += scratch[place] == pivot
        if above < k <= above + equal:
            return float(pivot)
        sign, kept = (1.0 if above >= k else -1.0), np.uint64(0)
        for place in range(count):
            value = scratch[place]
            scratch[kept] = value
            kept += np.uint64(sign * value > sign * pivot)
        count, k = int(np.int64(kept)), (k if above >= k else k - above - equal)


@lean_kernel
def _tied_sums(candidates: Candidates, count: int, k: int, kth: float) -> tuple[float, float]:
    """Sum of s x residual and sum of s, where those tied with the k-th share the last places.

    Tied neighbours have the same weight, so this gives the mean estimate over all their orders.
    O(count).
    """
    total = weight = tied_total = tied_weight = 0.0
    above = tied = 0
    for place in range(count):
        s = candidates.similarity[place]
        is_above, is_in = s > kth + TIE, s >= kth - TIE
        untied, tie = s * is_above, s * (is_in ^ is_above)
        total += untied * candidates.residual[place]
        tied_total += tie * candidates.residual[place]
        weight, tied_weight = weight + untied, tied_weight + tie
        above, tied = above + is_above, tied + (is_in ^ is_above)
    share = (k - above) / tied
    return total + share * tied_total, weight + share * tied_weight


@inline_kernel
def top_k_sums(candidates: Candidates, count: int, k: int, kth: float) -> tuple[float, float]:
    """Sum of s x residual and sum of s over the k nearest of `count` candidates. O(count).

    `kth` is the k-th largest s, or 0 if that is not known.
    """
    total = weight = 0.0
    if count <= k:
        for place in range(np.uint64(count)):
            total += candidates.similarity[place] * candidates.residual[place]
            weight += candidates.similarity[place]
    else:
        kth = kth or kth_largest(candidates.similarity, count, k, candidates.scratch)
        total, weight = _tied_sums(candidates, count, k, kth)
    return total, weight


@inline_kernel
def _add_tied(
    sums: ColumnSums, neighbours: Index, s: float, ratings: Rows, bias: Floats, k: int
) -> None:
    """Add neighbours with the same s. In a column that they fill, they share the last places.

    They are counted first, so that no loop has an unpredictable branch. O(their ratings).
    """
    start, filled = ratings.start, 0
    for neighbour in neighbours:
        for entry in range(np.uint64(start[neighbour]), np.uint64(start[neighbour + 1])):
            column = np.uint32(ratings.column[entry])
            sums.raters[column] += 1
            if sums.raters[column] == k:
                sums.filled[filled] = column
                filled += 1
    for column in sums.filled[:filled]:
        own = sums.column[column]
        own.share = (k - own.added) / (sums.raters[column] - own.added)
    for neighbour in neighbours:
        own_bias = bias[neighbour]
        for entry in range(np.uint64(start[neighbour]), np.uint64(start[neighbour + 1])):
            own = sums.column[np.uint32(ratings.column[entry])]
            weight = s * own.share
            own.total += weight * (ratings.value[entry] - own_bias)
            own.weight += weight
            own.added += 1
    for column in sums.filled[:filled]:
        sums.column[column].share, sums.kth[column] = 0.0, s


@lean_kernel
def sum_columns(
    sums: ColumnSums, neighbours: Index, similarity: Floats, ratings: Rows, bias: Floats, k: int
) -> None:
    """`top_k_sums` for every column at once, from one row's neighbours, sorted nearest first.

    O(the neighbours' ratings + columns).
    """
    for column in range(len(sums.kth)):
        own = sums.column[column]
        own.total = own.weight = own.added = sums.raters[column] = sums.kth[column] = 0
        own.share = 1.0
    first = 0
    for last in range(1, len(neighbours) + 1):
        if last == len(neighbours) or similarity[last] < similarity[first] - TIE:
            _add_tied(sums, neighbours[first:last], similarity[first], ratings, bias, k)
            first = last


@inline_kernel
def estimate(total: float, weight: float, row_bias: float, column_baseline: float) -> float:
    """row_bias + total / weight, or with no neighbour row_bias + `column_baseline`. O(1).

    `column_baseline` is the global mean plus the column's bias.
    """
    return row_bias + (total / weight if weight else column_baseline)
