"""Slope One (Lemire & Maclachlan 2005), in the unweighted form that Surprise's SlopeOne has.

    score(u, i) = the user's mean + the mean of dev(i, j) over the items j that the user rated,

where dev(i, j) is the mean of r_i - r_j over those who rated both. Pairs that nobody rated are
left out, and a user or item without ratings gets the global mean.
"""

from dataclasses import dataclass, replace

import numpy as np

from shillbench.core.arrays import Floats, Index, Rows
from shillbench.core.kernels import kernel
from shillbench.data.ratings import Ratings
from shillbench.models.base import Fit, Model


class SlopeOne(Model):
    """The user's mean, plus how much better than the user's items others rate the item."""

    seeded = False
    folds_in = True

    def fit(self, ratings: Ratings, seed: int) -> Fit:
        return _SlopeOneFit(ratings, ratings.by_user)


@dataclass(frozen=True, eq=False)
class _SlopeOneFit(Fit):
    """Deviations are computed while scoring, because storing them takes items x items."""

    ratings: Ratings
    own: Rows
    """The users' own ratings, with any that were folded in."""

    def scores(self, users: Index) -> Floats:
        ratings, own = self.ratings, self.own.take(users)
        raters = own.transposed(len(ratings.items))
        scores = _mean_deviations(ratings.by_user, ratings.by_item, raters, len(users))
        count = np.diff(own.start)
        scores += (np.bincount(own.row(), own.value, len(users)) / np.maximum(count, 1))[:, None]
        scores[count == 0] = scores[:, ratings.item_count == 0] = ratings.mean
        return scores

    def fold_in(self, removed: Ratings) -> Fit:
        return replace(self, own=self.own.merged(removed.by_user))


@kernel
def _mean_deviations(by_user: Rows, by_item: Rows, raters: Rows, users: int) -> Floats:
    """For each scored user and item i, the mean of dev(i, j) over the user's items j.

    `raters` lists each item's raters among the `users` to score. O(sum of squared profile lengths +
    the scored users' ratings x items).
    """
    items = len(by_item.start) - 1
    total, terms = np.zeros((users, items)), np.zeros((users, items), np.int32)
    deviation, shared = np.zeros(items), np.zeros(items, np.int32)
    for j in range(items):
        if raters.start[j] == raters.start[j + 1]:
            continue
        for entry in range(by_item.start[j], by_item.start[j + 1]):
            user, rating = by_item.column[entry], by_item.value[entry]
            for cell in range(np.uint64(by_user.start[user]), np.uint64(by_user.start[user + 1])):
                other = np.uint32(by_user.column[cell])
                deviation[other] += by_user.value[cell] - rating
                shared[other] += 1
        for i in range(items):
            deviation[i] /= max(shared[i], 1)
        for entry in range(raters.start[j], raters.start[j + 1]):
            user = raters.column[entry]
            for i in range(items):
                total[user, i] += deviation[i]
                terms[user, i] += shared[i] > 0
        for i in range(items):
            deviation[i], shared[i] = 0.0, 0
    for user in range(users):
        for i in range(items):
            total[user, i] /= max(terms[user, i], 1)
    return total
