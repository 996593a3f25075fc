"""Baseline estimates: the global mean plus a damped bias per user and per item."""

from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Counts, Floats, Rows
from shillbench.core.kernels import kernel
from shillbench.data.ratings import Ratings

PASSES = 10
ITEM_DAMPING = 10.0
USER_DAMPING = 15.0


class Biases(NamedTuple):
    """b(u, i) = mean + user[u] + item[i]"""

    mean: float
    user: Floats
    item: Floats

    @classmethod
    def of(cls, ratings: Ratings) -> "Biases":
        """Alternating least squares, items first."""
        return cls(ratings.mean, *_alternate(ratings.by_user, ratings.item_count, ratings.mean))

    def fold_in(self, removed: Ratings) -> "Biases":
        """Add biases for the users in `removed`, with the item biases fixed."""
        own = _damped_means(removed.by_user, self.mean, self.item, USER_DAMPING)
        return self._replace(user=np.where(removed.user_count > 0, own, self.user))


@kernel
def _damped_means(rows: Rows, mean: float, other: Floats, damping: float) -> Floats:
    """Each row's sum of (rating - mean - column bias) / (damping + row length). O(ratings)."""
    bias = np.empty(len(rows.start) - 1)
    for row in range(len(bias)):
        first, last = rows.start[row], rows.start[row + 1]
        total = 0.0
        for entry in range(np.uint64(first), np.uint64(last)):
            total += rows.value[entry] - other[np.uint32(rows.column[entry])]
        bias[row] = (total - mean * (last - first)) / (damping + last - first)
    return bias


@kernel
def _alternate(by_user: Rows, item_count: Counts, mean: float) -> tuple[Floats, Floats]:
    """The user and item biases: each in turn is set to its damped mean residual.

    O(passes x ratings). Item sums are accumulated user by user, which avoids a transpose.
    """
    user, item = np.zeros(len(by_user.start) - 1), np.empty(len(item_count))
    for _ in range(PASSES):
        item[:] = 0.0
        for row, bias in enumerate(user):
            for entry in range(np.uint64(by_user.start[row]), np.uint64(by_user.start[row + 1])):
                item[np.uint32(by_user.column[entry])] += by_user.value[entry] - bias
        for column, count in enumerate(item_count):
            item[column] = (item[column] - mean * count) / (ITEM_DAMPING + count)
        user = _damped_means(by_user, mean, item, USER_DAMPING)
    return user, item
