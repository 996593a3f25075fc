"""What user_knn and item_knn share: the weighted mean over the k nearest neighbours.

Both estimate a rating as KNNBaseline does (Koren 2010). With `a` the user (or item), `c` the item
(or user), and `b` running over the k rows most like `a` among those with a rating in `c`:

    estimate = baseline(a, c) + sum s(a, b) (r(b, c) - baseline(b, c)) / sum s(a, b)
             = bias(a) + sum s(a, b) (r(b, c) - bias(b)) / sum s(a, b)

Only positive similarities count. With no neighbour the estimate is the baseline.
"""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from shillbench.core.arrays import Index, Rows
from shillbench.data.ratings import Ratings
from shillbench.models.base import EvaluationSet, Fit, Injection, Model, Result
from shillbench.models.shared.biases import Biases

BATCH_INJECTIONS = 64
MARGIN = 1e-6
"""A bound decides only by this much: more than a tie, or the float32 error of a similarity."""

Refitted = Sequence[tuple[Injection, Biases]]
"""Single-target injections, each with the biases refitted after it."""


class KnnModel(Model):
    """The settings of both kNN models."""

    seeded = False
    folds_in = True
    refit_makes_fits = False

    k: int = Field(40, ge=1, le=1_000_000, description="How many neighbours an estimate rests on.")

    @abstractmethod
    def fit(self, ratings: Ratings, seed: int) -> "KnnFit":
        """Fit the biases. Similarities are computed at scoring time."""

    def refit(
        self, clean: Ratings, injections: Iterable[Injection], eval_set: EvaluationSet, seed: int
    ) -> Iterator[Result]:
        injections = list(injections)
        if any(len(injection.targets) > 1 for injection in injections):
            return super().refit(clean, injections, eval_set, seed)
        return self.refit_to_depths(clean, injections, eval_set, same_depths(eval_set))

    def refit_to_depths(
        self, clean: Ratings, injections: list[Injection], eval_set: EvaluationSet, depths: Index
    ) -> Iterator[Result]:
        """Like `refit` for single targets, where each user has a `depth` of their own."""
        fit = self.fit(clean, seed=0)
        for first in range(0, len(injections), BATCH_INJECTIONS):
            batch = injections[first : first + BATCH_INJECTIONS]
            refitted = [(own, Biases.of(clean.joined(own.fakes))) for own in batch]
            yield from fit.refit_results(refitted, eval_set, depths)


def same_depths(eval_set: EvaluationSet) -> Index:
    """The set's `depth`, for each of its users."""
    return np.full(len(eval_set.users), eval_set.depth, np.int32)


@dataclass(frozen=True, eq=False)
class KnnFit(Fit):
    """Neighbours come from `known`. `own` has each user's ratings, folded-in users included."""

    k: int
    known: Ratings
    own: Rows
    biases: Biases

    @abstractmethod
    def refit_results(
        self, injections: Refitted, eval_set: EvaluationSet, depths: Index
    ) -> list[Result]:
        """The result of each injection. A user's rank is counted as far as their depth."""

    def fold_in(self, removed: Ratings) -> Fit:
        own = self.own.merged(removed.by_user)
        return replace(self, own=own, biases=self.biases.fold_in(removed))
