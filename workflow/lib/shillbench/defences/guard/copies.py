"""Rings of users who each copy another user's profile, and differ from it on the same item."""

import numpy as np

from shillbench.core.arrays import Counts, Flags, Index, Rows
from shillbench.core.kernels import kernel
from shillbench.data.ratings import Ratings
from shillbench.defences.guard.rings import MIN_RING_SIZE, Ring, evidence, votes

RATINGS_PER_CHANGE = 10
"""A copy may differ in one of this many ratings, so a shorter profile is never a copy."""
MAX_ITEM_RATINGS = 500
"""An original is sought only through items with at most this many ratings, to bound the cost."""


class Copies:
    """A `Search` among the high or low ratings in which a copy differs from its original."""

    def __init__(self, ratings: Ratings) -> None:
        self.ratings = ratings
        self.original, differs = _originals(ratings.by_user, ratings.by_item)
        self.total = int(differs.sum())
        self.voted = ratings.where(differs & (votes(ratings, True) | votes(ratings, False))).by_item

    def __call__(self, items: Index, assigned: Flags) -> list[Ring]:
        ratings, (start, user, value), rings = self.ratings, self.voted, []
        for item in items[np.diff(start)[items] >= MIN_RING_SIZE].tolist():
            entries = slice(start[item], start[item + 1])
            users, values = user[entries], value[entries]
            # Copying is symmetric: once a copy is assigned to a ring, clear its original.
            free = ~(assigned[users] | assigned[self.original[users]])
            if not free.any():
                continue
            levels, counts = np.unique(values[free], return_counts=True)
            level = levels[counts.argmax()]
            members = users[free & (values == level)]
            share = (self.total - len(users) + 0.5) / len(ratings)
            strength = evidence(len(members), ratings.item_count[item], share)
            high = bool(level >= (ratings.bottom + ratings.top) / 2)
            rings.append(Ring(strength, item, high, members, "each copy another account's ratings"))
        return rings


@kernel
def _originals(by_user: Rows, by_item: Rows) -> tuple[Index, Flags]:
    """The user whom each user copies most closely (or -1), and the ratings that differ.

    The candidates are those who gave one of the user's two rarest items the same rating. At most
    O(ratings x MAX_ITEM_RATINGS), and far less since a comparison stops early.
    """
    original = np.full(len(by_user.start) - 1, -1, np.int32)
    differs = np.zeros(len(by_user.column), np.bool_)
    for user in range(len(original)):
        first, last = by_user.start[user], by_user.start[user + 1]
        allowed = (last - first) // RATINGS_PER_CHANGE
        if allowed == 0:
            continue
        for entry in _two_rarest(by_user, user, by_item.start):
            if entry < 0:
                break
            item = by_user.column[entry]
            for vote in range(by_item.start[item], by_item.start[item + 1]):
                other = by_item.column[vote]
                if other != user and by_item.value[vote] == by_user.value[entry]:
                    count = _compare(by_user, user, other, allowed, differs, False)
                    if count <= allowed:
                        original[user], allowed = other, count - 1
        if original[user] >= 0:
            _compare(by_user, user, original[user], last - first, differs, True)
    return original, differs


@kernel
def _two_rarest(by_user: Rows, user: int, item_start: Counts) -> tuple[int, int]:
    """The user's entries for the two rarest items with another rater, or -1. O(profile)."""
    rarest, second, least, next_least = -1, -1, MAX_ITEM_RATINGS + 1, MAX_ITEM_RATINGS + 1
    for entry in range(by_user.start[user], by_user.start[user + 1]):
        count = item_start[by_user.column[entry] + 1] - item_start[by_user.column[entry]]
        if 1 < count < least:
            rarest, second, least, next_least = entry, rarest, count, least
        elif 1 < count < next_least:
            second, next_least = entry, count
    return rarest, second


@kernel
def _compare(rows: Rows, user: int, other: int, limit: int, differs: Flags, mark: bool) -> int:
    """How many of the user's ratings the other lacks, marking them in `differs` if `mark`.

    Counting stops above `limit`. O(the two profiles).
    """
    there, end = rows.start[other], rows.start[other + 1]
    if rows.start[user + 1] - rows.start[user] - (end - there) > limit:
        return limit + 1
    count = 0
    for entry in range(rows.start[user], rows.start[user + 1]):
        while there < end and rows.column[there] < rows.column[entry]:
            there += 1
        same = there < end and rows.column[there] == rows.column[entry]
        if not (same and rows.value[there] == rows.value[entry]):
            count += 1
            differs[entry] |= mark
            if count > limit:
                break
    return count
