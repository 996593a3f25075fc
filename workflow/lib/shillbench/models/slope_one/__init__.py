"""Slope One (Lemire & Maclachlan 2005), in the unweighted form that Surprise's SlopeOne has.

    score(u, i) = the user's mean + the mean of dev(i, j) over the items j that the user rated,

where dev(i, j) is the mean of r_i - r_j over those who rated both. Pairs that nobody rated are
left out, and a user or item without ratings gets the global mean.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from shillbench.core.arrays import Floats, Index, Rows, grouping, positions
from shillbench.core.kernels import lean_kernel
from shillbench.core.ranking import TIE, TargetRanks, competes, count_item
from shillbench.data.ratings import Ratings
from shillbench.models.base import EvaluationSet, Fit, Injection, Model, Result, evaluated
from shillbench.models.slope_one.deviations import (
    Deviations,
    of_all_items,
    of_pairs,
    of_some_items,
)

BLOCK_ITEMS = 32
"""The deviations of this many items stay in the processor's cache."""
FEW_RATINGS = 5
"""For fewer ratings than this for each item, it is faster to score all items at once."""


class SlopeOne(Model):
    """The user's mean, plus how much better than the user's items others rate the item."""

    seeded = False
    folds_in = True

    def fit(self, ratings: Ratings, seed: int) -> Fit:
        return _SlopeOneFit(ratings, ratings.by_user, Deviations.of(ratings))

    def refit(
        self, clean: Ratings, injections: Iterable[Injection], eval_set: EvaluationSet, seed: int
    ) -> Iterator[Result]:
        """Add only the fakes' ratings to the sums that are kept for the clean ones."""
        before = Deviations.of(clean)
        for fakes, targets in injections:
            joined = clean.joined(fakes)
            after = before._replace(by_user=joined.by_user, by_item=joined.by_item)
            yield evaluated(_SlopeOneFit(joined, joined.by_user, after), eval_set, targets)


@dataclass(frozen=True, eq=False)
class _SlopeOneFit(Fit):
    ratings: Ratings
    own: Rows
    """The users' own ratings, with any that were folded in."""
    deviations: Deviations

    def scores(self, users: Index) -> Floats:
        own, items = self.own.take(users), positions(len(self.ratings.items))
        if len(own.column) < FEW_RATINGS * len(items):
            means = of_all_items(self.deviations, own.transposed(len(items)), len(users))
            return self._scores(means, users[:, None], items)
        return np.hstack([self._block(users, some) for some in _blocks(items)])

    def answer(self, eval_set: EvaluationSet, targets: Index) -> Result:
        """Scan the best rated items first, and drop each user with `depth` above every target."""
        ratings, users, depth = self.ratings, eval_set.users, eval_set.depth
        if len(eval_set.seen.column) < len(ratings.items):  # `scores` needs fewer deviations.
            return super().answer(eval_set, targets)
        ranks = TargetRanks.of(np.hstack([self._block(users, some) for some in _blocks(targets)]))
        residual = ratings.value - self._user_mean[ratings.user]
        merit = np.bincount(ratings.item, residual, len(ratings.items))
        order, rows = np.argsort(-merit / np.maximum(ratings.item_count, 1)), positions(len(users))
        for items in _blocks(order.astype(np.int32)):
            scores = self._block(users[rows], items)
            _count(scores, rows, items, eval_set.seen, targets, depth, ranks)
            if not len(rows := rows[(ranks.above[rows] < depth).any(axis=1)]):
                break
        user, item = eval_set.held_out.user, eval_set.held_out.item
        means = of_pairs(self.deviations, self.own, user, item, grouping(item, len(ratings.items)))
        return Result(ranks, self._scores(means, user, item))

    def fold_in(self, removed: Ratings) -> Fit:
        return replace(self, own=self.own.merged(removed.by_user))

    @cached_property
    def _user_mean(self) -> Floats:
        """NaN for a user without ratings."""
        count = np.diff(self.own.start)
        total = np.bincount(self.own.row(), self.own.value, len(count))
        return total / np.where(count > 0, count, np.nan)

    def _block(self, users: Index, items: Index) -> Floats:
        means = of_some_items(self.deviations, self.own, users, items)
        return self._scores(means, users[:, None], items)

    def _scores(self, means: Floats, users: Index, items: Index) -> Floats:
        """Turn the mean deviations into scores, in place."""
        means += self._user_mean[users]
        is_cold = np.isnan(means) | (self.ratings.item_count[items] == 0)
        np.copyto(means, self.ratings.mean, where=is_cold)
        return means


def _blocks(items: Index) -> list[Index]:
    return np.split(items, range(BLOCK_ITEMS, len(items), BLOCK_ITEMS))


@lean_kernel
def _count(
    scores: Floats,
    rows: Index,
    items: Index,
    seen: Rows,
    targets: Index,
    depth: int,
    ranks: TargetRanks,
) -> None:
    """Add a block of rows x items scores to the ranks. O(rows x items x targets)."""
    for line, row in enumerate(rows):
        for t, target in enumerate(targets):
            floor = ranks.score[row, t] - 2 * TIE
            for place in range(len(items) if ranks.above[row, t] < depth else 0):
                score = scores[line, place]
                counts = score >= floor and competes(seen, row, items[place], target)
                if counts and count_item(ranks, row, t, score, depth):
                    break
