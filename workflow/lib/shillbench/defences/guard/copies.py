"""Rings of users who each copy another user's profile, and differ from it on the same item."""

from collections.abc import Iterator

import numpy as np

from shillbench.core.arrays import Counts, Flags, Floats, Index, Int, Rows
from shillbench.core.kernels import inline_kernel, kernel
from shillbench.data.ratings import Ratings
from shillbench.defences.shared.rings import MIN_RING_SIZE, Ring, Search, evidence, votes
from shillbench.models.shared.simd import count_bits

RATINGS_PER_CHANGE = 10
"""A copy may differ in one of this many ratings, so a shorter profile is never a copy."""
MAX_ITEM_RATINGS = 500
"""An original is sought only through items with at most this many ratings, to bound the cost."""
MAX_LENGTH_RATIO = 2
"""A close copy has at least 1 / this of its original's length."""
MAX_SKIPPED = 2
"""How many times the search for an original goes on past what may be another copy of it."""
WORDS = 8
"""Of 64 bits, in a profile's signature."""


def copy_searches(ratings: Ratings) -> Iterator[Search]:
    """Copies of ratings; then, since noise hides those, close copies and any copies of items.

    A short genuine profile often lies within a long one by chance, which lowers the evidence
    against all copies of items. That is rare for close copies, so they have their own search.
    """
    yield Copies(ratings, *_originals(ratings.by_user, ratings.by_item))
    if ratings.explicit:
        ones, length = np.ones(len(ratings)), ratings.user_count
        original, differs = _originals(
            ratings.by_user._replace(value=ones), ratings.by_item._replace(value=ones)
        )
        close = (original >= 0) & (length[original] <= MAX_LENGTH_RATIO * length)
        yield ItemCopies(ratings, np.where(close, original, -1), differs & close[ratings.user])
        yield ItemCopies(ratings, original, differs)


class Copies:
    """A `Search` among the high or low ratings in which a copy differs from its original."""

    def __init__(self, ratings: Ratings, original: Index, differs: Flags) -> None:
        self.ratings, self.original, self.total = ratings, original, int(differs.sum())
        self.voted = ratings.where(differs & (votes(ratings, True) | votes(ratings, False))).by_item

    def __call__(self, items: Index, assigned: Flags) -> list[Ring]:
        ratings, (start, user, value), rings = self.ratings, self.voted, []
        for item in items[np.diff(start)[items] >= MIN_RING_SIZE].tolist():
            entries = slice(start[item], start[item + 1])
            free = self._free(user[entries], assigned)
            if not free.any():
                continue
            members, high = self._agreeing(user[entries][free], value[entries][free])
            share = (self.total - len(free) + 0.5) / len(ratings)
            strength = evidence(len(members), ratings.item_count[item], share)
            rings.append(self._ring(strength, item, high, members, assigned))
        return rings

    def _free(self, users: Index, assigned: Flags) -> Flags:
        # Copying is symmetric: once a copy is assigned to a ring, clear its original.
        return ~(assigned[users] | assigned[self.original[users]])

    def _agreeing(self, users: Index, values: Floats) -> tuple[Index, bool]:
        """The users who give the commonest rating, and whether it is high."""
        levels, counts = np.unique(values, return_counts=True)
        level = levels[counts.argmax()]
        return users[values == level], bool(level >= (self.ratings.bottom + self.ratings.top) / 2)

    def _ring(self, strength: float, item: int, high: bool, users: Index, assigned: Flags) -> Ring:
        what = "ratings" if self.ratings.explicit else "items"
        return Ring(strength, item, high, users, f"each copy another account's {what}")


class ItemCopies(Copies):
    """The same where the ratings may all be noisy, that of the target too."""

    def _agreeing(self, users: Index, values: Floats) -> tuple[Index, bool]:
        is_high = self.ratings.is_liked(values)
        high = bool(2 * is_high.sum() >= len(users))
        return users[is_high == high], high

    def _ring(self, strength: float, item: int, high: bool, users: Index, assigned: Flags) -> Ring:
        """A copy whose original has the item adds no evidence. It joins if only the copy votes."""
        _, raters, values = self.ratings.by_item.take(np.array([item], np.int32))
        voters = raters[votes(self.ratings, high, values)]
        original = self.original[voters]
        joins = (original >= 0) & ~np.isin(original, voters) & self._free(voters, assigned)
        members = np.union1d(users, voters[joins])
        return Ring(strength, item, high, members, "each copy another account's items")


@kernel
def _originals(by_user: Rows, by_item: Rows) -> tuple[Index, Flags]:
    """The user whom each user copies (or -1), and the ratings that differ.

    The closest user may be another copy of the same original, and then has the target too. So if
    the copy is close, a user who lacks the same ratings and more is taken instead.
    """
    length, signatures = np.diff(by_user.start), _signatures(by_user)
    original, differs = np.full(len(length), -1, np.int32), np.zeros(len(by_user.column), np.bool_)
    for user in range(len(length)):
        least = 0
        for _ in range(1 + MAX_SKIPPED):
            other = _closest(by_user, by_item, signatures, user, least, differs)
            if other < 0:
                break
            original[user] = other
            least = 1 + _compare(by_user, user, other, length[user], differs, True)
            if length[other] > MAX_LENGTH_RATIO * length[user]:
                break
    return original, differs


@kernel
def _signatures(by_user: Rows) -> Counts:
    """For each user, a bit for each of their items, which many items share. O(ratings)."""
    signatures = np.zeros((len(by_user.start) - 1, WORDS), np.int64)
    for user in range(len(signatures)):
        for item in by_user.column[by_user.start[user] : by_user.start[user + 1]]:
            signatures[user, item // 64 % WORDS] |= 1 << item % 64
    return signatures


@inline_kernel
def _fewest_lacking(signatures: Counts, user: int, other: Int) -> int:
    """A lower bound on how many of the user's items the other lacks. O(1)."""
    count = 0
    for word in range(WORDS):
        count += count_bits(signatures[user, word] & ~signatures[other, word])
    return count


@kernel
def _closest(
    by_user: Rows, by_item: Rows, signatures: Counts, user: int, least: int, differs: Flags
) -> int:
    """Who lacks the fewest of the user's ratings, but `least` or more and all in `differs`, or -1.

    The candidates are those who gave one of the user's two rarest items the same rating. At most
    O(profile x MAX_ITEM_RATINGS), and far less since the signatures rule out most candidates.
    """
    closest, allowed = -1, (by_user.start[user + 1] - by_user.start[user]) // RATINGS_PER_CHANGE
    if allowed == 0:
        return closest
    for entry in _two_rarest(by_user, user, by_item.start):
        if entry < 0:
            break
        item = by_user.column[entry]
        for vote in range(by_item.start[item], by_item.start[item + 1]):
            other = by_item.column[vote]
            if _fewest_lacking(signatures, user, other) > allowed:
                continue
            if least <= allowed and other != user and by_item.value[vote] == by_user.value[entry]:
                count = _compare(by_user, user, other, allowed, differs, False)
                if least <= count <= allowed:
                    closest, allowed = other, count - 1
    return closest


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

    Above `limit`, or if the other has a marked rating, it is limit + 1. O(the two profiles).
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
        elif differs[entry]:
            return limit + 1
    return count
