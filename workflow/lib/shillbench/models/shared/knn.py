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

from pydantic import Field

from shillbench.core.arrays import Rows
from shillbench.data.ratings import Ratings
from shillbench.models.base import EvaluationSet, Fit, Injection, Model, Result
from shillbench.models.shared.biases import Biases

BATCH_INJECTIONS = 64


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
            yield from super().refit(clean, injections, eval_set, seed)
            return
        fit = self.fit(clean, seed)
        for first in range(0, len(injections), BATCH_INJECTIONS):
            batch = injections[first : first + BATCH_INJECTIONS]
            yield from fit.refit_results(
                [(t, Biases.of(clean.joined(t.fakes))) for t in batch], eval_set
            )


@dataclass(frozen=True, eq=False)
class KnnFit(Fit):
    """Neighbours come from `known`. `own` has each user's ratings, folded-in users included."""

    k: int
    known: Ratings
    own: Rows
    biases: Biases

    @abstractmethod
    def refit_results(
        self, injections: Sequence[tuple[Injection, Biases]], eval_set: EvaluationSet
    ) -> Iterable[Result]:
        """The result of each single-target injection, given the biases refitted after it."""

    def fold_in(self, removed: Ratings) -> Fit:
        own = self.own.merged(removed.by_user)
        return replace(self, own=own, biases=self.biases.fold_in(removed))
