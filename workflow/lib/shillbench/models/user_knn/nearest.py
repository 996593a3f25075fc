"""One user's nearest neighbours for every item."""

from typing import NamedTuple

from shillbench.core.arrays import Floats, Rows
from shillbench.core.kernels import kernel
from shillbench.models.shared.knn import KnnFit
from shillbench.models.shared.neighbours import Lists, Pool, fill, sort_nearest_first
from shillbench.models.shared.pearson import Workspace, correlate, workspace


class Neighbourhood(NamedTuple):
    """A fit as kernels take it, with room for one user's neighbours and sums, item by item."""

    k: int
    own: Rows
    by_user: Rows
    by_item: Rows
    bias: Floats
    space: Workspace
    lists: Lists
    pool: Pool

    @classmethod
    def of(cls, fit: KnnFit, fakes: int = 0) -> "Neighbourhood":
        known, users = fit.known, len(fit.known.users)
        ratings = fit.own, known.by_user, known.by_item
        room = workspace(users), Lists.for_columns(known.by_item.start), Pool.of(users + fakes)
        return cls(fit.k, *ratings, fit.biases.user, *room)


@kernel
def survey(near: Neighbourhood, user: int) -> None:
    """Find one user's lists and their sums. O(ratings of their items and neighbours)."""
    neighbours, similarity, _ = correlate(near.own, user, near.by_item, near.space)
    sort_nearest_first(neighbours, similarity)
    fill(near.lists, neighbours, similarity, near.by_user, near.bias, near.k, near.pool)
