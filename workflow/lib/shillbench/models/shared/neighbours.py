"""Nearest-neighbour lists and weighted top-k sums, for user_knn and item_knn.

For user_knn a row is a user and a column an item; for item_knn the reverse. s is a neighbour's
similarity, and its residual is its rating minus its bias.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shillbench.core.arrays import Counts, Floats, Index, Int, Rows
from shillbench.core.kernels import inline_kernel, kernel, lean_kernel
from shillbench.core.ranking import TIE

# Record arrays, so that fields that are written together share a cache line.
MEMBER = np.dtype([("similarity", "f8"), ("rating", "f8"), ("neighbour", "u4")])
STATE = np.dtype(
    [("floor", "f8"), ("total", "f8"), ("weight", "f8"), ("slot", "u4"), ("vacancies", "i4")]
)


class NeighbourLists(NamedTuple):
    """For one row and each column: its k nearest neighbours with a rating there, plus ties."""

    start: Counts
    length: Counts
    floor: Floats
    """The least similarity that still gets into each list."""
    total: Floats
    """Each list's sum of s x residual."""
    weight: Floats
    """Each list's sum of s."""
    member: NDArray[Any]
    state: NDArray[Any]
    """Scratch space for `fill_lists`."""

    @classmethod
    def for_columns(cls, start: Counts) -> "NeighbourLists":
        """Allocate lists that can hold every rating, given the columns' offsets."""
        columns, capacity = len(start) - 1, start[-1]
        floor, total, weight = np.zeros((3, columns))
        entries = np.empty(capacity, MEMBER), np.empty(columns, STATE)
        return cls(start, np.zeros(columns, np.int64), floor, total, weight, *entries)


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


@inline_kernel
def copy_list(lists: NeighbourLists, column: Int, bias: Floats, candidates: Candidates) -> int:
    """Copy one column's similarities and residuals to `candidates`; return their number. O(k)."""
    first = lists.start[column]
    for place in range(np.uint64(lists.length[column])):
        member = lists.member[np.uint64(first) + place]
        candidates.similarity[place] = member.similarity
        candidates.residual[place] = member.rating - bias[member.neighbour]
    return int(lists.length[column])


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
def top_k_sums(candidates: Candidates, count: int, k: int, is_sorted: bool) -> tuple[float, float]:
    """Sum of s x residual and sum of s over the k nearest of `count` candidates. O(count)."""
    total = weight = 0.0
    if count <= k:
        for place in range(np.uint64(count)):
            total += candidates.similarity[place] * candidates.residual[place]
            weight += candidates.similarity[place]
    else:
        kth = (
            candidates.similarity[k - 1]
            if is_sorted
            else kth_largest(candidates.similarity, count, k, candidates.scratch)
        )
        total, weight = _tied_sums(candidates, count, k, kth)
    return total, weight


@lean_kernel
def fill_lists(
    lists: NeighbourLists,
    neighbours: Index,
    similarity: Floats,
    ratings: Rows,
    bias: Floats,
    k: int,
    candidates: Candidates,
) -> None:
    """Build each column's list and sums from one row's neighbours, sorted nearest first.

    O(the neighbours' ratings + columns).
    """
    for column in range(len(lists.state)):
        state = lists.state[column]
        state.floor = state.total = state.weight = 0
        state.slot, state.vacancies = lists.start[column], k
    for place, neighbour in enumerate(neighbours):
        s, own_bias = similarity[place], bias[neighbour]
        first, last = np.uint64(ratings.start[neighbour]), np.uint64(ratings.start[neighbour + 1])
        for entry in range(first, last):
            state = lists.state[np.uint32(ratings.column[entry])]
            if s >= state.floor:
                member, rating = lists.member[state.slot], ratings.value[entry]
                member.similarity, member.rating, member.neighbour = s, rating, neighbour
                state.total += s * (rating - own_bias)
                state.weight += s
                state.slot += 1
                state.vacancies -= 1
                if state.vacancies == 0:
                    state.floor = s - TIE
    for column in range(len(lists.state)):
        state = lists.state[column]
        lists.length[column], lists.floor[column] = k - state.vacancies, state.floor
        lists.total[column], lists.weight[column] = state.total, state.weight
        if state.vacancies < 0:
            count = copy_list(lists, column, bias, candidates)
            sums = _tied_sums(candidates, count, k, candidates.similarity[k - 1])
            lists.total[column], lists.weight[column] = sums


@inline_kernel
def estimate(total: float, weight: float, row_bias: float, column_baseline: float) -> float:
    """row_bias + total / weight, or with no neighbour row_bias + `column_baseline`. O(1).

    `column_baseline` is the global mean plus the column's bias.
    """
    return row_bias + (total / weight if weight else column_baseline)
