"""Item-to-item nearest neighbours on who liked what, with cosine or BM25 weighting.

The scores are those of the implicit library's `CosineRecommender` and `BM25Recommender`. On 0/1
data, both similarities are scale[i] scale[j] times a weighted count of the users who like both.
"""

from collections.abc import Iterable, Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from shillbench.core.arrays import Counts, Floats, Rows, stacked
from shillbench.data.ratings import Ratings
from shillbench.models.base import EvaluationSet, Fit, Injection, Model, Result
from shillbench.models.item_cosine.fit import ItemCosineFit, Pairs
from shillbench.models.item_cosine.neighbours import Known, Users, nearest, tie_breaks
from shillbench.models.shared.liked_rows import liked_by
from shillbench.models.shared.positives import require_positives

MAX_PAIRS = 30_000_000
"""A cell keeps the clean counts of all pairs of items if there can be no more than this."""
STEP = 2.0**-24
"""Users' weights are multiples of this, so that their sums are exact in any order."""


class ItemCosine(Model):
    """Sums the similarities to the items that a user likes. It ranks, and predicts no ratings."""

    predicts_ratings = False
    seeded = False
    folds_in = True

    k: int = Field(200, ge=1, description="How many neighbours an item keeps, itself among them.")
    weighting: Literal["cosine", "bm25"] = Field("bm25", description="The similarity.")
    k1: float = Field(0.4, ge=0, le=1e6, description="BM25's saturation.")
    b: float = Field(0.75, ge=0, le=1, description="How much BM25 discounts popular items.")

    def fit(self, ratings: Ratings, seed: int) -> Fit:
        liked = require_positives(ratings)
        users = self._users(liked.by_user, len(ratings.items))
        scale, order = self._scale(liked.item_count), tie_breaks(ratings.item_keys)
        return ItemCosineFit(liked.by_user, nearest(users, scale, order, self.k))

    def refit(
        self, clean: Ratings, injections: Iterable[Injection], eval_set: EvaluationSet, seed: int
    ) -> Iterator[Result]:
        liked, items = require_positives(clean), len(clean.items)
        if min(items**2, int(np.sum(liked.user_count**2))) > MAX_PAIRS:
            yield from super().refit(clean, injections, eval_set, seed)
            return
        users, order = self._users(liked.by_user, items), tie_breaks(clean.item_keys)
        known = Known.of(users, self._scale(liked.item_count) * order, self.k)
        pairs = Pairs.of(liked.by_user, eval_set)
        for fakes, targets in injections:
            added = liked_by(fakes, clean)
            scale = self._scale(liked.item_count + np.bincount(added.column, minlength=items))
            neighbours = nearest(self._users(added, items), scale, order, self.k, known)
            fit = ItemCosineFit(stacked([liked.by_user, added]), neighbours)
            yield fit.result(pairs, targets)._replace(fit=fit)

    def _users(self, liked: Rows, items: int) -> Users:
        """BM25 weighs a user by the square of its inverse document frequency."""
        lengths = np.diff(liked.start)
        weight = np.ones(len(lengths))
        if self.weighting == "bm25":
            weight = np.rint((np.log(items) - np.log1p(lengths)) ** 2 / STEP) * STEP
        return Users(liked, liked.transposed(items), weight)

    def _scale(self, item_count: Counts) -> Floats:
        if self.weighting == "cosine":
            return 1 / np.sqrt(np.maximum(item_count, 1))
        length = 1 - self.b + self.b * item_count / item_count.mean()
        return np.asarray((self.k1 + 1) / (self.k1 * length + 1))
