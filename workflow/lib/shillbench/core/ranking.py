"""Where targets stand among the items that each user has not rated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Floats, Index, Int, Rows
from shillbench.core.kernels import inline_kernel, lean_kernel

TIE = 1e-9
"""Scores, or similarities, that differ by no more than this are tied."""


class TargetRanks(NamedTuple):
    """Three users x targets arrays."""

    score: Floats
    above: Index
    """How many unrated items beat the target. Counting stops at the depth that was asked for."""
    tied: Index
    """How many tie with it, itself included. It is 1 where counting stopped."""

    @classmethod
    def of(cls, score: Floats) -> "TargetRanks":
        """The targets' scores, with nothing counted yet."""
        return cls(score, np.zeros(score.shape, np.int32), np.ones(score.shape, np.int32))

    @classmethod
    def stacked(cls, blocks: Sequence["TargetRanks"]) -> "TargetRanks":
        """Blocks of users, one after the other."""
        return cls(*map(np.concatenate, zip(*blocks, strict=True)))

    def hits(self, k: int) -> Floats:
        """The chance that a target is in the top k when ties are broken at random."""
        return np.clip((k - self.above) / self.tied, 0.0, 1.0)


def rank_targets(scores: Floats, seen: Rows, targets: Index, depth: int) -> TargetRanks:
    """Rank the targets in a users x items block of scores. `seen` has those users' rated items."""
    ranks = TargetRanks.of(np.ascontiguousarray(scores[:, targets]))
    _count(scores, seen, targets, depth, ranks)
    return ranks


@inline_kernel
def is_rival(seen: Rows, user: Int, item: Int, target: Int) -> bool:
    """Whether an item competes with the target for this user. O(log ratings of the user)."""
    low, high = seen.start[user], seen.start[user + 1]
    while low < high:
        middle = (low + high) // 2
        if seen.column[middle] == item:
            return False
        low, high = (middle + 1, high) if seen.column[middle] < item else (low, middle)
    return item != target


@inline_kernel
def tally(ranks: TargetRanks, user: Int, target: int, rival: float, depth: int) -> bool:
    """Count one rival item's score against a target's. True once `depth` items beat the target."""
    lead = rival - ranks.score[user, target]
    if lead > TIE:
        ranks.above[user, target] += 1
        if ranks.above[user, target] == depth:
            ranks.tied[user, target] = 1
            return True
    elif lead >= -TIE:
        ranks.tied[user, target] += 1
    return False


@lean_kernel
def _count(scores: Floats, seen: Rows, targets: Index, depth: int, ranks: TargetRanks) -> None:
    """O(users x targets x items), less where a target is soon beaten."""
    for user in range(len(scores)):
        for t, target in enumerate(targets):
            floor = scores[user, target] - 2 * TIE
            for item, rival in enumerate(scores[user]):
                counts = rival >= floor and is_rival(seen, user, np.int32(item), np.int64(target))
                if counts and tally(ranks, user, t, rival, depth):
                    break
