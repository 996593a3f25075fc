"""User-based kNN with baselines and Pearson correlation, as in Surprise's KNNBaseline."""

import numpy as np

from shillbench.core.arrays import Floats, Index
from shillbench.core.kernels import kernel
from shillbench.data.ratings import Ratings
from shillbench.models.base import EvaluationSet, Result
from shillbench.models.shared.biases import Biases
from shillbench.models.shared.knn import KnnFit, KnnModel, Refitted
from shillbench.models.shared.neighbours import estimate
from shillbench.models.user_knn.refits import refit_results
from shillbench.models.user_knn.search import NeighbourSearch, find_neighbours


class UserKnn(KnnModel):
    """Predicts from the k most similar users who have rated the item."""

    def fit(self, ratings: Ratings, seed: int) -> KnnFit:
        return _UserFit(self.k, ratings, ratings.by_user, Biases.of(ratings))


class _UserFit(KnnFit):
    def scores(self, users: Index) -> Floats:
        scores = np.empty((len(users), len(self.known.items)))
        _score(NeighbourSearch.of(self), users, self.biases.mean + self.biases.item, scores)
        return scores

    def refit_results(
        self, injections: Refitted, eval_set: EvaluationSet, depths: Index
    ) -> list[Result]:
        return refit_results(self, injections, eval_set, depths)


@kernel
def _score(search: NeighbourSearch, users: Index, item_baseline: Floats, scores: Floats) -> None:
    """Fill users x items with bias + sum s x residual / sum s, over the k nearest raters.

    O(one `find_neighbours` + items) for each user.
    """
    for row, user in enumerate(users):
        find_neighbours(search, user)
        sums, bias = search.sums.column, search.bias[user]
        for item, baseline in enumerate(item_baseline):
            scores[row, item] = estimate(sums[item].total, sums[item].weight, bias, baseline)
