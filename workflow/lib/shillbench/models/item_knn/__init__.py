"""Item-based kNN with baselines and Pearson correlation, as in Surprise's KNNBaseline."""

from functools import cached_property

import numpy as np

from shillbench.core.arrays import Floats, Index, Rows, starts
from shillbench.core.kernels import kernel
from shillbench.data.profiles import Profiles
from shillbench.data.ratings import Ratings
from shillbench.models.base import EvaluationSet, Injection, Result
from shillbench.models.item_knn.refits import refit_results
from shillbench.models.shared.biases import Biases
from shillbench.models.shared.column_sums import ColumnSums, sort_nearest_first, sum_columns
from shillbench.models.shared.knn import KnnFit, KnnModel, Refitted, same_depths
from shillbench.models.shared.neighbours import estimate
from shillbench.models.shared.pearson import correlate, workspace


class ItemKnn(KnnModel):
    """Predicts from the k most similar items that the user has rated."""

    def fit(self, ratings: Ratings, seed: int) -> KnnFit:
        return _ItemFit(self.k, ratings, ratings.by_user, Biases.of(ratings))


class _ItemFit(KnnFit):
    def scores(self, users: Index) -> Floats:
        own, items, biases = self.own.take(users), len(self.known.items), self.biases
        scores = np.empty((len(users), items))
        baseline = biases.mean + biases.user[users]
        sums = ColumnSums.of(len(users))
        _score(self._similar, own.transposed(items), biases.item, baseline, self.k, sums, scores)
        return scores

    def answer(self, eval_set: EvaluationSet, targets: Index) -> Result:
        if len(targets) > 1:
            return super().answer(eval_set, targets)
        no_fakes = Injection(Profiles.of(0, [], [], []), targets)
        return refit_results(self, [(no_fakes, self.biases)], eval_set, same_depths(eval_set))[0]

    def refit_results(
        self, injections: Refitted, eval_set: EvaluationSet, depths: Index
    ) -> list[Result]:
        return refit_results(self, injections, eval_set, depths)

    @cached_property
    def _similar(self) -> Rows:
        """Each item's positively correlated items, nearest first."""
        known, space = self.known, workspace(len(self.known.items))
        neighbours, similarities = [], []
        for item in range(len(known.items)):
            found, similarity, _ = correlate(known.by_item, item, known.by_user, space)
            sort_nearest_first(found, similarity)
            neighbours.append(found.copy())
            similarities.append(similarity.copy())
        start = starts(np.fromiter(map(len, neighbours), np.int64))
        return Rows(start, np.concatenate(neighbours), np.concatenate(similarities))


@kernel
def _score(
    similar: Rows,
    ratings: Rows,
    bias: Floats,
    user_baseline: Floats,
    k: int,
    sums: ColumnSums,
    scores: Floats,
) -> None:
    """Fill users x items with bias + sum s x residual / sum s, over the k nearest rated items.

    O(the users' ratings of each item's neighbours).
    """
    for item in range(len(bias)):
        first, last = similar.start[item], similar.start[item + 1]
        sum_columns(sums, similar.column[first:last], similar.value[first:last], ratings, bias, k)
        for user, baseline in enumerate(user_baseline):
            own = sums.column[user]
            scores[user, item] = estimate(own.total, own.weight, bias[item], baseline)
