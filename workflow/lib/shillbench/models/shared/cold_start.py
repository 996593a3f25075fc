"""Cold start for models without biases: a user or item with no ratings gets the global mean."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from shillbench.core.arrays import Flags
from shillbench.data.ratings import Ratings
from shillbench.models.base import Fit
from shillbench.models.shared.factors import FactorFit


def with_mean_fallback(fit: Fit, ratings: Ratings) -> Fit:
    """Wrap a `FactorFit` that has no item biases, to predict the mean for cold users and items.

    Their factors were never trained, so the dot product would be noise around 0.
    """
    return _FallbackFit.of(fit, ratings.mean, ratings.user_count > 0, ratings.item_count > 0)


@dataclass(frozen=True, eq=False)
class _FallbackFit(FactorFit):
    inner: Fit
    mean: float
    warm_users: Flags
    warm_items: Flags

    @classmethod
    def of(cls, fit: Fit, mean: float, users: Flags, items: Flags) -> Fit:
        """mean + [user and item both have ratings] (score - mean), through one extra factor."""
        inner = cast(FactorFit, fit)
        p = np.column_stack([inner.user_factors, inner.user_bias - mean]) * users[:, None]
        q = np.column_stack([inner.item_factors, items]) * items[:, None]
        factors = p.astype(np.float32), q.astype(np.float32)
        return cls(np.full(len(p), mean), np.zeros(len(q)), *factors, fit, mean, users, items)

    def fold_in(self, removed: Ratings) -> Fit:
        usable = removed.where(self.warm_items[removed.item])
        users = self.warm_users | (usable.user_count > 0)
        return self.of(self.inner.fold_in(usable), self.mean, users, self.warm_items)
