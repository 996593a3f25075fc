"""A model that uses time: what others took next, after the user's last few items."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field
from scipy.sparse import csr_matrix

from shillbench.models.base import Fit, Model


class NextItem(Model):
    predicts_ratings = False  # Its scores only rank.
    needs_times = True  # It is left out on a dataset that has none.
    seeded = False  # It draws nothing.

    decay: float = Field(0.5, ge=0, le=1, description="An item's weight against the one after it.")

    def fit(self, ratings, seed):
        liked = ratings.liked()  # Without the low ratings, which are not clicks.
        order = np.lexsort((liked.time, liked.user))
        user, item, items = liked.user[order], liked.item[order], len(liked.items)
        steps = np.flatnonzero(user[1:] == user[:-1])
        follows = csr_matrix((np.ones(len(steps)), (item[steps], item[steps + 1])), (items, items))
        later = np.cumsum(liked.user_count)[user] - 1 - np.arange(len(user))
        return NextItemFit(csr_matrix((self.decay**later, (user, item)), liked.shape), follows)


@dataclass
class NextItemFit(Fit):
    recent: csr_matrix
    follows: csr_matrix

    def scores(self, users):
        return (self.recent[users] @ self.follows).toarray()
