"""Chiron's user and item graphs: nearest neighbours by Pearson, weighted by identical ratings."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from shillbench.core.arrays import Floats, Index, Keys, Rows, positions, starts
from shillbench.core.kernels import kernel
from shillbench.core.randomness import key, mix
from shillbench.data.ratings import Ratings
from shillbench.models.chiron.nearest import Nearest, Search


class Neighbours(NamedTuple):
    """The lists of all users and of all items."""

    users: Nearest
    items: Nearest

    @classmethod
    def of(cls, ratings: Ratings, k: int, seed: int) -> "Neighbours":
        """The seed only breaks ties, so one search of the same `ratings` serves all seeds."""
        by_user, by_item, searches = ratings.by_user, ratings.by_item, _SEARCHES.get(ratings)
        users, items = _tie_keys(ratings, seed)
        if searches is None or searches[0].k != k:
            searches = (
                Search.of(by_user, by_item.start, users, k),
                Search.of(by_item, by_user.start, items, k),
            )
            _SEARCHES[ratings] = searches
        return cls(searches[0].lists(users), searches[1].lists(items))

    def extended(self, ratings: Ratings, seed: int) -> "Neighbours":
        """The lists for `ratings`, which must be the earlier ratings followed by new users'.

        New users leave r between two old users unchanged, and change it between two items only if
        they rate both. So only the lists of the new users and of the items they rate are
        recomputed.
        """
        by_user, by_item, known = ratings.by_user, ratings.by_item, len(self.users.other)
        users, items = _tie_keys(ratings, seed)
        is_new = positions(len(ratings.users)) >= known
        touched = np.bincount(ratings.item[by_user.start[known] :], minlength=ratings.shape[1]) > 0
        return Neighbours(
            self.users.searched(by_user, by_item.start, users, is_new, are_new=True),
            self.items.searched(by_item, by_user.start, items, touched),
        )


_SEARCHES: WeakKeyDictionary[Ratings, tuple[Search, Search]] = WeakKeyDictionary()
"""The last search of the users and of the items, for as long as their ratings are in use."""


def _tie_keys(ratings: Ratings, seed: int) -> tuple[Keys, Keys]:
    salt = key(seed, "chiron", "ties")
    return mix(ratings.user_keys, salt), mix(ratings.item_keys, salt)


def agreement_graph(nearest: Nearest, levels: Rows, width: int) -> Rows:
    """The symmetric graph that joins each row to its nearest.

    An edge weighs the number of the `width` columns in which both rows have the same level.
    """
    weight = _agreements(nearest.other, levels, width)
    row, place = np.nonzero(weight)
    other, count = nearest.other[row, place].astype(np.int64), len(weight)
    ends = np.concatenate([row * count + other, other * count + row])
    edges, edge = np.unique(ends, return_inverse=True)
    value = np.empty(len(edges))
    value[edge] = np.tile(weight[row, place], 2)
    start = starts(np.bincount(edges // count, minlength=count))
    return Rows(start, (edges % count).astype(np.int32), value)


@kernel
def _agreements(others: Index, levels: Rows, width: int) -> Floats:
    """For each listed pair, the number of identical ratings. O(the listed rows' ratings)."""
    start, column, level = levels
    weight, own = np.zeros(others.shape), np.full(width, -1.0)
    for row in range(len(others)):
        for entry in range(start[row], start[row + 1]):
            own[column[entry]] = level[entry]
        for place in range(others.shape[1]):
            other, same = others[row, place], 0
            if other >= 0:
                for cell in range(np.uint64(start[other]), np.uint64(start[other + 1])):
                    same += own[np.uint32(column[cell])] == level[cell]
            weight[row, place] = same
        for entry in range(start[row], start[row + 1]):
            own[column[entry]] = -1.0
    return weight
