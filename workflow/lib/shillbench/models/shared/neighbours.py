"""Lists of nearest neighbours, and the weighted sums over the k nearest."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shillbench.core.arrays import Counts, Floats, Index, Int, Rows
from shillbench.core.kernels import inline_kernel, kernel, lean_kernel
from shillbench.core.ranking import TIE

# Records, so that what is written together shares a cache line.
MEMBER = np.dtype([("similarity", "f8"), ("rating", "f8"), ("neighbour", "u4")])
HEAD = np.dtype(
    [("floor", "f8"), ("total", "f8"), ("weight", "f8"), ("slot", "u4"), ("places", "i4")]
)


class Lists(NamedTuple):
    """One row's nearest neighbours in each column: the first k, and any tied with the k-th."""

    start: Counts
    length: Counts
    floor: Floats
    """The least similarity that still gets into each list."""
    total: Floats
    """Each list's sum of s x residual."""
    weight: Floats
    """Each list's sum of s."""
    member: NDArray[Any]
    head: NDArray[Any]
    """Where `fill` keeps each list's state while it works."""

    @classmethod
    def for_columns(cls, start: Counts) -> "Lists":
        """Room for all the ratings of columns that start at `start`."""
        columns, room = len(start) - 1, start[-1]
        floor, total, weight = np.zeros((3, columns))
        entries = np.empty(room, MEMBER), np.empty(columns, HEAD)
        return cls(start, np.zeros(columns, np.int64), floor, total, weight, *entries)


class Pool(NamedTuple):
    """Room for the candidate neighbours of one estimate."""

    similarity: Floats
    residual: Floats
    scratch: Floats

    @classmethod
    def of(cls, room: int) -> "Pool":
        return cls(*(np.empty(room + 1) for _ in cls._fields))


@kernel
def sort_nearest_first(neighbours: Index, similarity: Floats) -> None:
    """In place: a radix sort on the bytes of the similarities, which are positive."""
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
def pour(lists: Lists, column: Int, bias: Floats, pool: Pool) -> int:
    """Copy one list into the pool, as ratings less their row's bias. Returns its length."""
    first = lists.start[column]
    for place in range(np.uint64(lists.length[column])):
        member = lists.member[np.uint64(first) + place]
        pool.similarity[place] = member.similarity
        pool.residual[place] = member.rating - bias[member.neighbour]
    return int(lists.length[column])


@lean_kernel
def kth_largest(values: Floats, count: int, k: int, scratch: Floats) -> float:
    """Of the first `count` values. Quickselect without branches on the data: O(count)."""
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
def shared_sums(pool: Pool, count: int, k: int, kth: float) -> tuple[float, float]:
    """Sum of s x residual and sum of s, where those tied with the k-th share the last places.

    Tied neighbours have the same weight, so this gives the mean estimate over all their orders.
    """
    total = weight = tied_total = tied_weight = 0.0
    above = tied = 0
    for place in range(count):
        s = pool.similarity[place]
        is_above, is_in = s > kth + TIE, s >= kth - TIE
        sure, shared = s * is_above, s * (is_in ^ is_above)
        total, tied_total = (
            total + sure * pool.residual[place],
            tied_total + shared * pool.residual[place],
        )
        weight, tied_weight = weight + sure, tied_weight + shared
        above, tied = above + is_above, tied + (is_in ^ is_above)
    share = (k - above) / tied
    return total + share * tied_total, weight + share * tied_weight


@inline_kernel
def pool_sums(pool: Pool, count: int, k: int, is_sorted: bool) -> tuple[float, float]:
    """Sum of s x residual and sum of s over the k nearest of the pool's first `count`."""
    total = weight = 0.0
    if count <= k:
        for place in range(np.uint64(count)):
            total += pool.similarity[place] * pool.residual[place]
            weight += pool.similarity[place]
    else:
        kth = (
            pool.similarity[k - 1]
            if is_sorted
            else kth_largest(pool.similarity, count, k, pool.scratch)
        )
        total, weight = shared_sums(pool, count, k, kth)
    return total, weight


@lean_kernel
def fill(
    lists: Lists,
    neighbours: Index,
    similarity: Floats,
    ratings: Rows,
    bias: Floats,
    k: int,
    pool: Pool,
) -> None:
    """Deal the ratings of sorted neighbours to their columns. O(those ratings + columns)."""
    for column in range(len(lists.head)):
        head = lists.head[column]
        head.floor, head.total, head.weight, head.slot, head.places = (
            0,
            0,
            0,
            lists.start[column],
            k,
        )
    for place, neighbour in enumerate(neighbours):
        s, centre = similarity[place], bias[neighbour]
        first, last = np.uint64(ratings.start[neighbour]), np.uint64(ratings.start[neighbour + 1])
        for entry in range(first, last):
            head = lists.head[np.uint32(ratings.column[entry])]
            if s >= head.floor:
                member, rating = lists.member[head.slot], ratings.value[entry]
                member.similarity, member.rating, member.neighbour = s, rating, neighbour
                head.total += s * (rating - centre)
                head.weight += s
                head.slot += 1
                head.places -= 1
                if head.places == 0:
                    head.floor = s - TIE
    for column in range(len(lists.head)):
        head = lists.head[column]
        lists.length[column], lists.floor[column] = k - head.places, head.floor
        lists.total[column], lists.weight[column] = head.total, head.weight
        if head.places < 0:
            count = pour(lists, column, bias, pool)
            sums = shared_sums(pool, count, k, pool.similarity[k - 1])
            lists.total[column], lists.weight[column] = sums


@inline_kernel
def estimate(total: float, weight: float, row_bias: float, column_baseline: float) -> float:
    """`column_baseline` is the global mean plus the column's bias."""
    return row_bias + (total / weight if weight else column_baseline)
