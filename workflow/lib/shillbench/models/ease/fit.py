"""A fit of EASE, to which users can be added by a low-rank update."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from shillbench.core.arrays import Floats, Index, Rows, stacked
from shillbench.data.ratings import Ratings
from shillbench.models.base import Fit
from shillbench.models.shared.closed_form import low_rank_update
from shillbench.models.shared.liked_rows import summed


@dataclass(frozen=True, eq=False)
class EaseFit(Fit):
    """P = inverse - update update', which is never formed. The scores are X - X P / diag(P)."""

    liked: Rows
    inverse: Floats
    """items x items: P without the added users."""
    update: Floats
    """items x added users."""

    @classmethod
    def of(cls, liked: Rows, inverse: Floats) -> "EaseFit":
        """A fit with no added users."""
        return cls(liked, inverse, np.empty((len(inverse), 0)))

    @cached_property
    def diagonal(self) -> Floats:
        return np.asarray(self.inverse.diagonal() - np.einsum("ij,ij->i", self.update, self.update))

    def scores(self, users: Index) -> Floats:
        liked = self.liked.take(users)
        scores = summed(liked, self.inverse)
        if self.update.size:
            scores -= summed(liked, self.update) @ self.update.T
        scores /= -self.diagonal
        scores[liked.row(), liked.column] += 1
        return scores

    def weights(self, items: Index) -> Floats:
        """The columns of B that score the given items."""
        columns = (self.update @ self.update[items].T - self.inverse[items].T) / self.diagonal[
            items
        ]
        columns[items, np.arange(len(items))] = 0
        return np.ascontiguousarray(columns)

    def with_users(self, liked: Rows) -> "EaseFit":
        """Exactly the fit with more users, given one that has no update."""
        update = low_rank_update(self.inverse, liked)
        return EaseFit(stacked([self.liked, liked]), self.inverse, update)

    def fold_in(self, removed: Ratings) -> Fit:
        """The same weights, summed over the removed users' positives."""
        return replace(self, liked=self.liked.merged(removed.liked().by_user))
