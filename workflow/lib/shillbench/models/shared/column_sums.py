"""The sums behind all the kNN estimates of one row, from one pass over its neighbours' ratings.

Rows, columns, s and residuals are as in neighbours.py.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shillbench.core.arrays import Floats, Index, Rows
from shillbench.core.kernels import inline_kernel, kernel, lean_kernel
from shillbench.core.ranking import TIE
from shillbench.models.shared.prefetch import prefetch

FULL = 1 << 30
"""A column's `raters` is at least this once it has its k neighbours."""
LOOK_AHEAD = 3
"""How many neighbours ahead the ratings are prefetched."""

# A record array, so that fields that are written together share a cache line.
_COLUMN = np.dtype([("total", "f8"), ("weight", "f8")])


class ColumnSums(NamedTuple):
    """For one row and each column: sums over the k nearest neighbours with a rating there."""

    column: NDArray[Any]
    """`total` is the sum of s x residual and `weight` that of s."""
    kth: Floats
    """The k-th largest s, or 0 where there are fewer."""
    raters: Index
    """How many neighbours have a rating there, or `FULL`."""
    filled: Index
    """The columns that the current group of tied neighbours fills."""
    tied: NDArray[Any]
    """In those columns, that group's own sums, with 1 in place of s."""

    @classmethod
    def of(cls, columns: int) -> "ColumnSums":
        raters, filled = np.empty((2, columns), np.int32)
        column, tied = np.zeros((2, columns), _COLUMN)
        return cls(column, np.empty(columns), raters, filled, tied)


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


@inline_kernel
def _share_last_places(
    sums: ColumnSums, group: Index, s: float, filled: Index, ratings: Rows, bias: Floats, k: int
) -> None:
    """Take back part of each tied neighbour's rating, in the columns that they filled beyond k.

    O(the group's ratings).
    """
    start = ratings.start
    for column in filled:
        sums.tied[column].total = sums.tied[column].weight = 0.0
    for neighbour in group:
        for entry in range(np.uint64(start[neighbour]), np.uint64(start[neighbour + 1])):
            tied = sums.tied[np.uint32(ratings.column[entry])]
            tied.total += ratings.value[entry] - bias[neighbour]
            tied.weight += 1.0
    for column in filled:
        own, tied, excess = sums.column[column], sums.tied[column], sums.raters[column] - k
        own.total -= excess * s * tied.total / tied.weight
        own.weight -= excess * s


@lean_kernel
def sum_columns(
    sums: ColumnSums, neighbours: Index, similarity: Floats, ratings: Rows, bias: Floats, k: int
) -> None:
    """`top_k_sums` for every column at once, from one row's neighbours, sorted nearest first.

    A group of tied neighbours is added to each column that had fewer than k before it. O(the
    neighbours' ratings + columns).
    """
    for column in range(len(sums.kth)):
        own = sums.column[column]
        own.total = own.weight = sums.raters[column] = sums.kth[column] = 0
    start, last = ratings.start, len(neighbours) - 1
    first = filled = 0
    for place, neighbour in enumerate(neighbours):
        ahead, own_bias = start[neighbours[min(place + LOOK_AHEAD, last)]], bias[neighbour]
        prefetch(ratings.column, ahead, 4)
        prefetch(ratings.value, ahead, 4)
        s = similarity[first]
        for entry in range(np.uint64(start[neighbour]), np.uint64(start[neighbour + 1])):
            rated = np.uint32(ratings.column[entry])
            sums.raters[rated] = raters = sums.raters[rated] + 1
            own, weight = sums.column[rated], s * (raters < FULL)
            own.total += weight * (ratings.value[entry] - own_bias)
            own.weight += weight
            if raters == k:
                sums.filled[filled] = rated
                filled += 1
        if place == last or similarity[place + 1] < s - TIE:
            if filled and place > first:
                group = neighbours[first : place + 1]
                _share_last_places(sums, group, s, sums.filled[:filled], ratings, bias, k)
            for column in sums.filled[:filled]:
                sums.raters[column], sums.kth[column] = FULL, s
            first, filled = place + 1, 0
