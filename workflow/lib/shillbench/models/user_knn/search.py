"""Find one user's nearest neighbours among the raters of each item."""

from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Floats, Index, Int, Rows
from shillbench.core.kernels import inline_kernel, kernel
from shillbench.core.ranking import TIE
from shillbench.models.shared.column_sums import ColumnSums, sort_nearest_first, sum_columns
from shillbench.models.shared.knn import KnnFit
from shillbench.models.shared.pearson import Workspace, correlate, workspace


class NeighbourSearch(NamedTuple):
    """A `KnnFit` as kernels take it, with buffers for one user's neighbours."""

    k: int
    own: Rows
    by_user: Rows
    by_item: Rows
    bias: Floats
    space: Workspace
    sums: ColumnSums

    @classmethod
    def of(cls, fit: KnnFit) -> "NeighbourSearch":
        known = fit.known
        buffers = workspace(len(known.users)), ColumnSums.of(len(known.items))
        return cls(fit.k, fit.own, known.by_user, known.by_item, fit.biases.user, *buffers)


class NeighbourLists(NamedTuple):
    """One user's k nearest raters of each item, plus ties. A list is made on first use."""

    similarity: Floats
    """To each user, 0 unless positive."""
    length: Index
    """-1 until the list is made."""
    rater: Index
    rating: Floats
    """An item's list starts where its row of `by_item` does."""

    @classmethod
    def of(cls, fit: KnnFit) -> "NeighbourLists":
        (users, items), (_, rater, rating) = fit.known.shape, fit.known.by_item
        return cls(np.zeros(users), np.empty(items, np.int32), *map(np.empty_like, (rater, rating)))


@kernel
def find_neighbours(search: NeighbourSearch, user: int) -> tuple[Index, Floats]:
    """Fill `search.sums` for one user, and return those with a positive Pearson's r, and that r.

    O(ratings of the user's items + ratings of the user's neighbours).
    """
    neighbours, similarity, _ = correlate(search.own, user, search.by_item, search.space)
    sort_nearest_first(neighbours, similarity)
    sum_columns(search.sums, neighbours, similarity, search.by_user, search.bias, search.k)
    return neighbours, similarity


@inline_kernel
def list_length(search: NeighbourSearch, lists: NeighbourLists, item: Int) -> int:
    """The length of an item's list. O(the item's ratings) if it must be made, and else O(1)."""
    if lists.length[item] < 0:
        raters, floor = search.by_item, max(search.sums.kth[item] - TIE, 0.0)
        slot = first = np.uint64(raters.start[item])
        for entry in range(first, np.uint64(raters.start[item + 1])):
            rater = np.uint32(raters.column[entry])
            lists.rater[slot], lists.rating[slot] = rater, raters.value[entry]
            slot += np.uint64(lists.similarity[rater] > floor)
        lists.length[item] = slot - first
    return int(lists.length[item])
