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
_COLUMN = np.dtype([("total", "f8"), ("weight", "f8"), ("share", "f8"), ("added", "f8")])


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
    pending: Index
    residual: Floats
    """The column and the residual of each of that group's ratings that counts."""

    @classmethod
    def of(cls, columns: int, ratings: int) -> "ColumnSums":
        raters, filled = np.empty((2, columns), np.int32)
        pending = np.empty(ratings + 1, np.int32), np.empty(ratings + 1)
        return cls(np.empty(columns, _COLUMN), np.empty(columns), raters, filled, *pending)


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
def _add_group(sums: ColumnSums, s: float, filled: int, pending: np.uint64, k: int) -> None:
    """Add tied neighbours' ratings. In a column that they fill, they share the last places.

    O(those ratings).
    """
    for column in sums.filled[:filled]:
        own = sums.column[column]
        own.share = (k - own.added) / (sums.raters[column] - own.added)
        sums.raters[column], sums.kth[column] = FULL, s
    for place in range(pending):
        own = sums.column[np.uint32(sums.pending[place])]
        weight = s * own.share
        own.total += weight * sums.residual[place]
        own.weight += weight
        own.added += 1


@lean_kernel
def sum_columns(
    sums: ColumnSums, neighbours: Index, similarity: Floats, ratings: Rows, bias: Floats, k: int
) -> None:
    """`top_k_sums` for every column at once, from one row's neighbours, sorted nearest first.

    Each group of tied neighbours is counted before it is added, so that no loop has an
    unpredictable branch. O(the neighbours' ratings + columns).
    """
    for column in range(len(sums.kth)):
        own = sums.column[column]
        own.total = own.weight = own.added = sums.raters[column] = sums.kth[column] = 0
        own.share = 1.0
    start, last = ratings.start, len(neighbours) - 1
    first, filled, pending = 0, 0, np.uint64(0)
    for place, neighbour in enumerate(neighbours):
        ahead, own_bias = start[neighbours[min(place + LOOK_AHEAD, last)]], bias[neighbour]
        prefetch(ratings.column, ahead, 4)
        prefetch(ratings.value, ahead, 4)
        for entry in range(np.uint64(start[neighbour]), np.uint64(start[neighbour + 1])):
            rated = np.uint32(ratings.column[entry])
            sums.raters[rated] = raters = sums.raters[rated] + 1
            sums.pending[pending], sums.residual[pending] = rated, ratings.value[entry] - own_bias
            pending += np.uint64(raters < FULL)
            if raters == k:
                sums.filled[filled] = rated
                filled += 1
        if place == last or similarity[place + 1] < similarity[first] - TIE:
            _add_group(sums, similarity[first], filled, pending, k)
            first, filled, pending = place + 1, 0, np.uint64(0)
