"""Each user's best candidates, which stand in for the full rows of scores.

Pairs are ordered by falling score, rounded to a multiple of `TIE`, and then by rising `tie_key`.
"""

from typing import NamedTuple, Self

import numpy as np

from shillbench.core.arrays import Counts, Flags, Floats, Index, Int, Keys, Rows
from shillbench.core.kernels import inline_kernel, kernel
from shillbench.core.ranking import TIE
from shillbench.models.shared.neighbours import kth_largest

LOWEST = float(np.finfo(np.float64).min)


class Pairs(NamedTuple):
    """What orders and excludes pairs, beside their scores. The keys are odd."""

    user_keys: Keys
    item_keys: Keys
    seen: Rows


class Shortlists(NamedTuple):
    """For each user, `length` unsorted candidates, which come before all that were left out."""

    score: Floats
    """Minus infinity once the user has the item."""
    item: Index
    length: Counts
    is_complete: Flags
    """Whether no candidate was left out."""

    @classmethod
    def of(cls, users: int, width: int) -> Self:
        entries = np.empty((users, width + 1)), np.empty((users, width + 1), np.int32)
        return cls(*entries, np.zeros(users, np.int64), np.zeros(users, np.bool_))

    def copy(self) -> "Shortlists":
        return Shortlists(*map(np.copy, self))  # type: ignore[arg-type]


@inline_kernel
def tie_key(pairs: Pairs, user: Int, item: Int) -> np.uint64:
    """A product modulo 2^64. As the keys are odd, it differs within each user and each item."""
    return np.uint64(pairs.user_keys[user] * pairs.item_keys[item])


@kernel
def fill(
    short: Shortlists, users: Index, scores: Floats, pairs: Pairs, left: Counts, lists: Index
) -> None:
    """Shortlist the items that have quota `left`, and that a user has neither seen nor been given.

    O(users x items).
    """
    items, width, seen = len(left), short.item.shape[1] - 1, pairs.seen
    row, ties, scratch = np.empty(items), np.empty(items), np.empty(items + 1)
    for line, user in enumerate(users):
        given = scores[line]
        for item in range(items):
            is_open = (left[item] > 0) & (given[item] > -np.inf)
            row[item] = max(np.rint(given[item] * (1 / TIE)), LOWEST) if is_open else -np.inf
        for item in seen.column[seen.start[user] : seen.start[user + 1]]:
            row[item] = -np.inf
        for item in lists[user]:
            if item >= 0:
                row[item] = -np.inf
        cutoff = kth_largest(row, items, width + 1, scratch) if items > width else -np.inf
        score, kept, count = short.score[user], short.item[user], np.uint64(0)
        for item in range(items):
            score[count], kept[count] = row[item], item
            count += np.uint64(row[item] > cutoff)
        short.length[user], short.is_complete[user] = count, cutoff == -np.inf
        if cutoff > -np.inf and 2 * short.length[user] < width:
            _add_tied(short, user, row, cutoff, pairs, ties, scratch)


@kernel
def fill_with(short: Shortlists, leading: Rows) -> None:
    """Shortlist each user's leading items, but for the lowest, which may tie with others.

    O(entries).
    """
    for user in range(len(short.length)):
        own = slice(leading.start[user], leading.start[user + 1])
        scores, count = np.rint(leading.value[own] * (1 / TIE)), 0
        lowest = scores.min() if len(scores) else 0.0
        for place, item in enumerate(leading.column[own]):
            short.score[user, count], short.item[user, count] = scores[place], item
            count += scores[place] > lowest
        short.length[user] = count


@kernel
def _add_tied(
    short: Shortlists,
    user: int,
    row: Floats,
    cutoff: float,
    pairs: Pairs,
    ties: Floats,
    scratch: Floats,
) -> None:
    """Fill a shortlist with the first of the items whose score is `cutoff`. O(items)."""
    tied = np.flatnonzero(row == cutoff)
    for place, item in enumerate(tied):
        ties[place] = -np.float64(tie_key(pairs, user, item))
    room = short.item.shape[1] - 1 - short.length[user]
    last = kth_largest(ties, len(tied), room + 1, scratch) if len(tied) > room else -np.inf
    for place, item in enumerate(tied):
        if ties[place] > last:
            short.score[user, short.length[user]] = cutoff
            short.item[user, short.length[user]] = item
            short.length[user] += 1


@kernel
def running_low(short: Shortlists, left: Counts, lists: Index) -> Flags:
    """The users whose shortlist would not fill their list if it lost as many items again.

    A complete shortlist cannot be made longer. O(shortlists).
    """
    is_low = np.zeros(len(lists), np.bool_)
    for user in range(len(lists)):
        if lists[user, -1] < 0 and not short.is_complete[user]:
            usable, lost = 0, 0
            for place in range(short.length[user]):
                if short.score[user, place] > -np.inf:
                    usable += left[short.item[user, place]] > 0
                    lost += left[short.item[user, place]] == 0
            is_low[user] = usable - lost < (lists[user] < 0).sum()
    return is_low
