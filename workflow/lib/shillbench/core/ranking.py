"""The rank of each target among the items that a user has not rated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Counts, Floats, Index, Int, Rows
from shillbench.core.kernels import inline_kernel, lean_kernel

TIE = 1e-9
"""Scores, or similarities, that differ by no more than this are tied."""
RUN = 64
"""How many scores are counted between two tests of whether to stop."""


class TargetRanks(NamedTuple):
    """Three users x targets arrays."""

    score: Floats
    """The target's score."""
    above: Index
    """How many unrated items score higher. Counting stops at `depth`, the largest k."""
    tied: Index
    """How many tie with it, itself included. It is 1 where counting stopped."""

    @classmethod
    def of(cls, score: Floats) -> "TargetRanks":
        """The targets' scores, with nothing counted yet."""
        return cls(score, np.zeros(score.shape, np.int32), np.ones(score.shape, np.int32))

    @classmethod
    def stacked(cls, blocks: Sequence["TargetRanks"]) -> "TargetRanks":
        """Concatenate blocks of users."""
        return cls(*map(np.concatenate, zip(*blocks, strict=True)))

    def at(self, users: Counts | slice, targets: slice) -> "TargetRanks":
        """Some of the users and targets."""
        place = users, targets
        return TargetRanks(self.score[place], self.above[place], self.tied[place])

    def hits(self, k: int) -> Floats:
        """The chance that a target is in the top k when ties are broken at random."""
        return np.clip((k - self.above) / self.tied, 0.0, 1.0)

    def gains(self, k: int) -> Floats:
        """The expectation of 1 / log2(rank + 1) in the top k, and 0 below: the target's nDCG."""
        last = np.minimum(self.above + self.tied, k)
        total = cumulative_discounts(int(last.max(initial=0)))
        gains: Floats = (total[last] - total[np.minimum(self.above, last)]) / self.tied
        return gains


def cumulative_discounts(ranks: int) -> Floats:
    """Entry r is the sum of 1 / log2(rank + 1) over the first r ranks."""
    return np.append(0.0, np.cumsum(1 / np.log2(np.arange(ranks) + 2)))


def rank_targets(scores: Floats, seen: Rows, targets: Index, depth: int) -> TargetRanks:
    """Rank the targets in a users x items block of scores. `seen` has those users' rated items."""
    ranks = TargetRanks.of(np.ascontiguousarray(scores[:, targets]))
    _count(scores, seen, targets, depth, ranks)
    return ranks


@inline_kernel
def competes(seen: Rows, user: Int, item: Int, target: Int) -> bool:
    """Whether an item is neither the target nor rated by the user. O(log user's ratings)."""
    low, high = seen.start[user], seen.start[user + 1]
    while low < high:
        middle = (low + high) // 2
        if seen.column[middle] == item:
            return False
        low, high = (middle + 1, high) if seen.column[middle] < item else (low, middle)
    return item != target


@inline_kernel
def count_above(ranks: TargetRanks, user: Int, target: int, count: int, depth: int) -> bool:
    """Add `count` items to a target's `above`. True once that is `depth`. O(1)."""
    ranks.above[user, target] += count
    if ranks.above[user, target] < depth:
        return False
    ranks.above[user, target], ranks.tied[user, target] = depth, 1
    return True


@inline_kernel
def count_item(ranks: TargetRanks, user: Int, target: int, score: float, depth: int) -> bool:
    """Add one item's score to a target's `above` or `tied`. True once `above` is `depth`. O(1)."""
    margin = score - ranks.score[user, target]
    if margin > TIE:
        return count_above(ranks, user, target, 1, depth)
    if margin >= -TIE:
        ranks.tied[user, target] += 1
    return False


@inline_kernel
def count_higher(scores: Floats, score: float) -> tuple[int, int]:
    """How many of the scores are above one, and how many are above or tied with it. O(scores)."""
    above = through = 0
    for place in range(len(scores)):
        above += scores[place] - score > TIE
        through += scores[place] - score >= -TIE
    return above, through


@lean_kernel
def _count(scores: Floats, seen: Rows, targets: Index, depth: int, ranks: TargetRanks) -> None:
    """Fill `ranks` from full scores. O(users x targets x items), stopping early at `depth`.

    The rated items are subtracted first, so that whole runs can be counted without a branch.
    """
    for user in range(len(scores)):
        own = scores[user]
        for t, target in enumerate(targets):
            above = through = 0
            for item in seen.column[seen.start[user] : seen.start[user + 1]]:
                above -= own[item] - own[target] > TIE
                through -= (own[item] - own[target] >= -TIE) & (item != target)
            for first in range(0, len(own), RUN):
                higher, not_lower = count_higher(own[first : first + RUN], own[target])
                above, through = above + higher, through + not_lower
                if above >= depth:
                    break
            ranks.tied[user, t] = max(through - above, 1)  # An infinite score ties with nothing.
            count_above(ranks, user, t, above, depth)
