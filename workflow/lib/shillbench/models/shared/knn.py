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

from shillbench.core.arrays import Rows
from shillbench.data.ratings import Ratings
from shillbench.models.base import EvaluationSet, Fit, Injection, Model, Result
from shillbench.models.shared.biases import Biases

TRIALS_AT_ONCE = 64


class KnnModel(Model):
    """The settings of both kNN models."""

    seeded = False
    folds_in = True

    k: int = Field(40, ge=1, le=1_000_000, description="How many neighbours an estimate rests on.")

    @abstractmethod
    def fit(self, ratings: Ratings, seed: int) -> "KnnFit":
        """Similarities are worked out when scores are asked for."""

    def refit(
        self, clean: Ratings, injections: Iterable[Injection], eval_set: EvaluationSet, seed: int
    ) -> Iterator[Result]:
        injections = list(injections)
        if any(len(injection.targets) > 1 for injection in injections):
            yield from super().refit(clean, injections, eval_set, seed)
            return
        fit = self.fit(clean, seed)
        for first in range(0, len(injections), TRIALS_AT_ONCE):
            batch = injections[first : first + TRIALS_AT_ONCE]
            yield from fit.answers([(t, Biases.of(clean.joined(t.fakes))) for t in batch], eval_set)


@dataclass(frozen=True, eq=False)
class KnnFit(Fit):
    """The ratings that neighbours come from, and each user's own, which a fold-in adds to."""

    k: int
    known: Ratings
    own: Rows
    biases: Biases

    @abstractmethod
    def answers(
        self, injections: Sequence[tuple[Injection, Biases]], eval_set: EvaluationSet
    ) -> Iterable[Result]:
        """The fast route for injections that have one target each, given the biases after each."""

    def fold_in(self, removed: Ratings) -> Fit:
        known = self.known
        order = np.argsort(np.concatenate([known.user, removed.user]), kind="stable")
        item = np.concatenate([known.item, removed.item])[order]
        value = np.concatenate([known.value, removed.value])[order]
        own = Rows(known.by_user.start + removed.by_user.start, item, value)
        return replace(self, own=own, biases=self.biases.fold_in(removed))
