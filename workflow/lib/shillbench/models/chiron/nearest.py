"""The search for each row's nearest other rows, by Pearson's r."""

from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Counts, Flags, Index, Keys, Rows
from shillbench.core.kernels import kernel, lean_kernel
from shillbench.core.ranking import TIE
from shillbench.models.shared.pearson import correlate, workspace

MAX_TIES = 127
"""A row with more ties for the last place in its list is searched again for each seed."""


class Nearest(NamedTuple):
    """Each row's nearest others, best first, as rows x k arrays. `other` is -1 in an empty place.

    The order is by closeness, then by a hash of the two ids. It is total, so the lists do not
    depend on the order in which pairs are inserted.
    """

    other: Index
    closeness: Counts
    """Pearson's r in steps of `TIE`, above 32 bits that hold the number of co-rated entries."""

    @classmethod
    def empty(cls, rows: int, k: int) -> "Nearest":
        return cls(np.full((rows, k), -1, np.int32), np.zeros((rows, k), np.int64))

    def searched(
        self, rows: Rows, offsets: Counts, keys: Keys, selected: Flags, are_new: bool = False
    ) -> "Nearest":
        """A copy with a list for each of `rows`, in which the `selected` ones are found anew."""
        copy = self.empty(len(keys), self.other.shape[1])
        kept = np.flatnonzero(~selected[: len(self.other)])
        copy.other[kept], copy.closeness[kept] = self.other[kept], self.closeness[kept]
        _search(rows, offsets, keys, selected, are_new, copy, _no_ties(len(keys)))
        return copy


class Search(NamedTuple):
    """All rows' lists under one seed's `keys`, and what other keys could put in them."""

    rows: Rows
    offsets: Counts
    keys: Keys
    nearest: Nearest
    ties: Index
    """For each row: how many others lost its last place by the hash alone, then those others."""

    @classmethod
    def of(cls, rows: Rows, offsets: Counts, keys: Keys, k: int) -> "Search":
        nearest, ties = Nearest.empty(len(keys), k), np.zeros((len(keys), 1 + MAX_TIES), np.int32)
        _search(rows, offsets, keys, np.ones(len(keys), np.bool_), False, nearest, ties)
        return cls(rows, offsets, keys, nearest, ties)

    @property
    def k(self) -> int:
        return int(self.nearest.other.shape[1])

    def lists(self, keys: Keys) -> Nearest:
        """What a search with these keys would find."""
        if np.array_equal(keys, self.keys):
            return self.nearest
        nearest = Nearest.empty(len(keys), self.k)
        _reinsert(self.nearest, self.ties, keys, nearest, _no_ties(len(keys)))
        return nearest.searched(self.rows, self.offsets, keys, self.ties[:, 0] > MAX_TIES)


def _no_ties(rows: int) -> Index:
    """Room for the number of ties alone."""
    return np.zeros((rows, 1), np.int32)


@kernel
def _search(
    rows: Rows,
    offsets: Counts,
    keys: Keys,
    selected: Flags,
    are_new: bool,
    nearest: Nearest,
    ties: Index,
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
    space, least = workspace(len(keys)), nearest.closeness[:, -1].copy()
    for turn in range(2 * len(keys)):
        row = turn % len(keys)
        if selected[row] != (turn >= len(keys)):
            continue
        if selected[row]:
            found, r, shared = correlate(Rows(rows.start, spaced, rows.value), row, earlier, space)
            for hit in range(len(found)):
                other = found[hit] + 0  # + 0 widens to int64.
                closeness = np.int64(np.rint(r[hit] * (1 / TIE))) << 32 | shared[hit]
                if closeness >= least[row]:
                    least[row] = _insert(nearest, ties, keys, row, other, closeness)
                if closeness >= least[other] and (are_new or selected[other]):
                    least[other] = _insert(nearest, ties, keys, other, row, closeness)
        for entry in range(rows.start[row], rows.start[row + 1]):
            end = start[spaced[entry] + 1]
            earlier.column[end], earlier.value[end] = row, rows.value[entry]
            start[spaced[entry] + 1] = end + 1


@lean_kernel
def _insert(nearest: Nearest, ties: Index, keys: Keys, row: int, other: int, closeness: int) -> int:
    """Insert `other` in a row's sorted list, and return the closeness of its last entry. O(k).

    `other` must be at least as close as that entry. Whoever loses the last place is noted in `ties`
    if the hash decided it.
    """
    others, all_closeness = nearest
    last = others.shape[1] - 1
    least, loser = all_closeness[row, last], other
    for place in range(last, -1, -1):
        held, held_closeness = others[row, place], all_closeness[row, place]
        if closeness < held_closeness or (
            closeness == held_closeness and keys[row] ^ keys[other] >= keys[row] ^ keys[held]
        ):
            break
        if place == last:
            loser = held
        else:
            others[row, place + 1], all_closeness[row, place + 1] = held, held_closeness
        others[row, place], all_closeness[row, place] = other, closeness
    count = ties[row, 0] + 1 if 0 < least == all_closeness[row, last] else 0
    ties[row, 0] = count
    if 0 < count < ties.shape[1]:
        ties[row, count] = loser
    return int(all_closeness[row, last])


@lean_kernel
def _reinsert(old: Nearest, old_ties: Index, keys: Keys, nearest: Nearest, ties: Index) -> None:
    """Fill empty lists with the old lists' entries and ties. O(rows x (k + ties) x k)."""
    for row in range(len(keys)):
        for place in range(old.other.shape[1]):
            if old.other[row, place] >= 0:
                other = old.other[row, place] + 0
                _insert(nearest, ties, keys, row, other, old.closeness[row, place])
        for other in old_ties[row, 1 : 1 + old_ties[row, 0]]:
            _insert(nearest, ties, keys, row, other + 0, old.closeness[row, -1])
