"""The global mean for users and items without ratings, in models that have no biases."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from shillbench.core.arrays import Flags
from shillbench.data.ratings import Ratings
from shillbench.models.base import Fit
from shillbench.models.shared.factors import FactorFit


def mean_where_cold(fit: Fit, ratings: Ratings) -> Fit:
    """A `FactorFit` with no item biases, but predicting the mean where either side has no rating.

    Their factors were never trained, so the product would be noise around 0.
    """
    return _WarmFit.of(fit, ratings.mean, ratings.user_count > 0, ratings.item_count > 0)


@dataclass(frozen=True, eq=False)
class _WarmFit(FactorFit):
    inner: Fit
    mean: float
    warm_users: Flags
    warm_items: Flags

    @classmethod
    def of(cls, fit: Fit, mean: float, users: Flags, items: Flags) -> Fit:
        """mean + [both are warm] (score - mean), which takes one more factor."""
        inner = cast(FactorFit, fit)
        p = np.column_stack([inner.user_factors, inner.user_bias - mean]) * users[:, None]
        q = np.column_stack([inner.item_factors, items]) * items[:, None]
        factors = p.astype(np.float32), q.astype(np.float32)
        return cls(np.full(len(p), mean), np.zeros(len(q)), *factors, fit, mean, users, items)

    def fold_in(self, removed: Ratings) -> Fit:
        usable = removed.where(self.warm_items[removed.item])
        users = self.warm_users | (usable.user_count > 0)
        return self.of(self.inner.fold_in(usable), self.mean, users, self.warm_items)
