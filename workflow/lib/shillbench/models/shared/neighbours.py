"""One estimate from the k nearest neighbours, for user_knn and item_knn.

For user_knn a row is a user and a column an item; for item_knn the reverse. s is a neighbour's
similarity, and its residual is its rating minus its bias.
"""

from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Floats
from shillbench.core.kernels import inline_kernel, lean_kernel
from shillbench.core.ranking import TIE


class Candidates(NamedTuple):
    """Buffers for the candidate neighbours of one estimate."""

    similarity: Floats
    residual: Floats
    scratch: Floats

    @classmethod
    def of(cls, capacity: int) -> "Candidates":
        return cls(*(np.empty(capacity + 1) for _ in cls._fields))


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
def estimate(total: float, weight: float, row_bias: float, column_baseline: float) -> float:
    """row_bias + total / weight, or with no neighbour row_bias + `column_baseline`. O(1).

    `column_baseline` is the global mean plus the column's bias.
    """
    return row_bias + (total / weight if weight else column_baseline)
