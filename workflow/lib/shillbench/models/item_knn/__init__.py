"""Item-based kNN with baselines and Pearson correlation, as in Surprise's KNNBaseline."""

from functools import cached_property

import numpy as np

from shillbench.core.arrays import Counts, Floats, Index, Rows, positions, stacked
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

BLOCK_ITEMS = 32


class ItemKnn(KnnModel):
    """Predicts from the k most similar items that the user has rated."""

    def fit(self, ratings: Ratings, seed: int) -> KnnFit:
        return _ItemFit(self.k, ratings, ratings.by_user, Biases.of(ratings))


class _ItemFit(KnnFit):
    def scores(self, users: Index) -> Floats:
        own, items, biases = self.own.take(users), len(self.known.items), self.biases
        scores, baseline = np.empty((len(users), items)), biases.mean + biases.user[users]
        is_long = np.diff(own.start) > self.k
        short, long = (positions(len(users))[marked] for marked in (~is_long, is_long))
        _score_short(self._similar, own, short, biases.item, baseline, scores)
        by_item, sums = own.take(long).transposed(items), ColumnSums.of(len(long))
        _score_long(self._similar, by_item, long, biases.item, baseline, self.k, sums, scores)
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
        known, items = self.known, positions(len(self.known.items))
        blocks = np.split(items, range(BLOCK_ITEMS, len(items), BLOCK_ITEMS))
        found = (_nearest_first(known.by_item, block, known.by_user) for block in blocks)
        return stacked([Rows(start, column.copy(), value.copy()) for start, column, value in found])


@kernel
def _nearest_first(by_item: Rows, items: Index, by_user: Rows) -> tuple[Counts, Index, Floats]:
    """Some rows of `_similar`, as views of larger arrays. O(the profiles of the items' raters)."""
    width, start = len(by_item.start) - 1, np.zeros(len(items) + 1, np.int64)
    column, value = np.empty(len(items) * width, np.int32), np.empty(len(items) * width)
    space, end = workspace(width), 0
    for row, item in enumerate(items):
        found, similarity, _ = correlate(by_item, item + 0, by_user, space)
        sort_nearest_first(found, similarity)
        for place in range(len(found)):
            column[end + place], value[end + place] = found[place], similarity[place]
        start[row + 1] = end = end + len(found)
    return start, column[:end], value[:end]


@kernel
def _score_short(
    similar: Rows, own: Rows, users: Index, bias: Floats, baseline: Floats, scores: Floats
) -> None:
    """For users with at most k ratings: bias + sum s x residual / sum s, over all of them.

    O(the neighbours of their rated items + users x items).
    """
    total, weight = np.zeros(len(bias)), np.zeros(len(bias))
    for user in users:
        for entry in range(own.start[user], own.start[user + 1]):
            rated = own.column[entry]
            residual = own.value[entry] - bias[rated]
            for pair in range(np.uint64(similar.start[rated]), np.uint64(similar.start[rated + 1])):
                other, s = np.uint32(similar.column[pair]), similar.value[pair]
                total[other] += s * residual
                weight[other] += s
        row, own_baseline = scores[user], baseline[user]
        for item in range(len(bias)):
            row[item] = estimate(total[item], weight[item], bias[item], own_baseline)
            total[item] = weight[item] = 0.0


@kernel
def _score_long(
    similar: Rows,
    by_item: Rows,
    users: Index,
    bias: Floats,
    baseline: Floats,
    k: int,
    sums: ColumnSums,
    scores: Floats,
) -> None:
    """The same for any users, over their k nearest rated items. `by_item` has their ratings.

    O(their ratings of each item's neighbours).
    """
    for item in range(len(bias) if len(users) else 0):
        first, last = similar.start[item], similar.start[item + 1]
        sum_columns(sums, similar.column[first:last], similar.value[first:last], by_item, bias, k)
        for place, user in enumerate(users):
            own = sums.column[place]
            scores[user, item] = estimate(own.total, own.weight, bias[item], baseline[user])
