"""Chiron's user and item graphs: nearest neighbours by Pearson, weighted by identical ratings."""

from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Counts, Flags, Floats, Index, Keys, Rows, positions, starts
from shillbench.core.kernels import kernel
from shillbench.core.randomness import key, mix
from shillbench.core.ranking import TIE
from shillbench.data.ratings import Ratings
from shillbench.models.shared.pearson import correlate, workspace


class Nearest(NamedTuple):
    """Each row's nearest others, best first, as rows x k arrays. `other` is -1 in an empty place.

    The order is by Pearson's r in steps of `TIE`, then by co-rated entries, then by a hash of the
    two ids. It is total, so the lists do not depend on the order in which pairs are inserted.
    """

    other: Index
    steps: Floats
    shared: Index

    @classmethod
    def empty(cls, rows: int, k: int) -> "Nearest":
        shape = rows, k
        return cls(np.full(shape, -1, np.int32), np.zeros(shape), np.zeros(shape, np.int32))

    def cleared(self, rows: Flags) -> "Nearest":
        """A copy with len(rows) lists, of which those marked in `rows` are empty."""
        copy, kept = self.empty(len(rows), self.other.shape[1]), ~rows[: len(self.other)]
        for name in self._fields:
            getattr(copy, name)[: len(kept)][kept] = getattr(self, name)[kept]
        return copy


class Neighbours(NamedTuple):
    """The lists of all users and of all items."""

    users: Nearest
    items: Nearest

    @classmethod
    def of(cls, ratings: Ratings, k: int, seed: int) -> "Neighbours":
        return cls(Nearest.empty(0, k), Nearest.empty(0, k)).extended(ratings, seed)

    def extended(self, ratings: Ratings, seed: int) -> "Neighbours":
        """The lists for `ratings`, which must be the earlier ratings followed by new users'.

        New users leave r between two old users unchanged, and change it between two items only if
        they rate both. So only the lists of the new users and of the items they rate are
        recomputed.
        """
        by_user, by_item, known = ratings.by_user, ratings.by_item, len(self.users.other)
        salt = key(seed, "chiron", "ties")
        is_new = positions(len(ratings.users)) >= known
        touched = np.bincount(ratings.item[by_user.start[known] :], minlength=ratings.shape[1]) > 0
        users, items = self.users.cleared(is_new), self.items.cleared(touched)
        _search(by_user, by_item.start, mix(ratings.user_keys, salt), is_new, True, users)
        _search(by_item, by_user.start, mix(ratings.item_keys, salt), touched, False, items)
        return Neighbours(users, items)


def agreement_graph(nearest: Nearest, levels: Rows, width: int) -> Rows:
    """The symmetric graph that joins each row to its nearest.

    An edge weighs the number of the `width` columns in which both rows have the same level.
    """
    weight = _agreements(nearest.other, levels, width)
    row, place = np.nonzero(weight)
    other, count = nearest.other[row, place].astype(np.int64), len(weight)
    ends = np.concatenate([row * count + other, other * count + row])
    edges, first = np.unique(ends, return_index=True)
    start = starts(np.bincount(edges // count, minlength=count))
    return Rows(start, (edges % count).astype(np.int32), np.tile(weight[row, place], 2)[first])


@kernel
def _search(
    rows: Rows, offsets: Counts, keys: Keys, selected: Flags, are_new: bool, nearest: Nearest
) -> None:
    """Fill the selected rows' empty lists; if `are_new`, insert those rows in the others' too.

    Each pair is compared once: the transpose, whose columns start at `offsets`, is built a row at a
    time, the selected rows last, and a row is compared only with those before it. Column 2c holds
    the entries of column c so far, and column 2c + 1 its unused space. O(ratings + the summed
    lengths of the selected rows' columns).
    """
    start, spaced = np.empty(2 * len(offsets), np.int64), np.empty(len(rows.column), np.int32)
    for place in range(len(start)):
        start[place] = offsets[place // 2]
    for entry in range(len(spaced)):
        spaced[entry] = 2 * rows.column[entry]
    earlier = Rows(start, np.empty(len(spaced), np.int32), np.empty(len(spaced)))
    space, last = workspace(len(keys)), nearest.other.shape[1] - 1
    for turn in range(2 * len(keys)):
        row = turn % len(keys)
        if selected[row] != (turn >= len(keys)):
            continue
        if selected[row]:
            found, r, shared = correlate(Rows(rows.start, spaced, rows.value), row, earlier, space)
            for hit in range(len(found)):
                other, steps = found[hit] + 0, np.rint(r[hit] * (1 / TIE))  # + 0 widens to int64.
                if steps >= nearest.steps[row, last]:
                    _insert(nearest, keys, row, other, steps, shared[hit])
                if steps >= nearest.steps[other, last] and (are_new or selected[other]):
                    _insert(nearest, keys, other, row, steps, shared[hit])
        for entry in range(rows.start[row], rows.start[row + 1]):
            end = start[spaced[entry] + 1]
            earlier.column[end], earlier.value[end] = row, rows.value[entry]
            start[spaced[entry] + 1] = end + 1


@kernel
def _insert(nearest: Nearest, keys: Keys, row: int, other: int, steps: float, shared: int) -> None:
    """Insert `other` in a row's sorted list, unless it ranks below the last entry. O(k)."""
    others, all_steps, all_shared = nearest
    for place in range(others.shape[1] - 1, -1, -1):
        held = others[row, place]
        if steps != all_steps[row, place]:
            wins = steps > all_steps[row, place]
        elif shared != all_shared[row, place]:
            wins = shared > all_shared[row, place]
        else:
            wins = keys[row] ^ keys[other] < keys[row] ^ keys[held]
        if not wins:
            return
        if place + 1 < others.shape[1]:
            others[row, place + 1] = held
            all_steps[row, place + 1] = all_steps[row, place]
            all_shared[row, place + 1] = all_shared[row, place]
        others[row, place], all_steps[row, place], all_shared[row, place] = other, steps, shared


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
