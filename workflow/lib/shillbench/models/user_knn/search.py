"""Find one user's nearest neighbours among the raters of each item."""

from typing import NamedTuple

from shillbench.core.arrays import Floats, Rows
from shillbench.core.kernels import kernel
from shillbench.models.shared.knn import KnnFit
from shillbench.models.shared.neighbours import (
    Candidates,
    NeighbourLists,
    fill_lists,
    sort_nearest_first,
)
from shillbench.models.shared.pearson import Workspace, correlate, workspace


class NeighbourSearch(NamedTuple):
    """A `KnnFit` as kernels take it, with buffers for one user's neighbour lists."""

    k: int
    own: Rows
    by_user: Rows
    by_item: Rows
    bias: Floats
    space: Workspace
    lists: NeighbourLists
    candidates: Candidates

    @classmethod
    def of(cls, fit: KnnFit, fakes: int = 0) -> "NeighbourSearch":
        known, users = fit.known, len(fit.known.users)
        ratings = fit.own, known.by_user, known.by_item
        buffers = (
            workspace(users),
            NeighbourLists.for_columns(known.by_item.start),
            Candidates.of(users + fakes),
        )
        return cls(fit.k, *ratings, fit.biases.user, *buffers)


@kernel
def find_neighbours(search: NeighbourSearch, user: int) -> None:
    """Fill `search.lists` for one user, by Pearson's r with every other user.

    O(ratings of the user's items + ratings of the user's neighbours).
    """
    neighbours, similarity, _ = correlate(search.own, user, search.by_item, search.space)
    sort_nearest_first(neighbours, similarity)
    fill_lists(
        search.lists,
        neighbours,
        similarity,
        search.by_user,
        search.bias,
        search.k,
        search.candidates,
    )
