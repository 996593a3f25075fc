"""The same list for everyone: the items that most users liked.

It is the floor for ranking: a model whose lists are no better has learned nothing personal.
"""

import numpy as np

from shillbench.data.ratings import Ratings
from shillbench.models.base import Fit, Model
from shillbench.models.shared.factors import FactorFit
from shillbench.models.shared.positives import require_positives


class MostPopular(Model):
    """Ranks the items by how many users liked them. It predicts no ratings."""

    predicts_ratings = False
    seeded = False
    folds_in = True

    def fit(self, ratings: Ratings, seed: int) -> Fit:
        counts = require_positives(ratings).item_count.astype(np.float64)
        no_factors = (np.zeros((count, 0), np.float32) for count in ratings.shape)
        return FactorFit(np.zeros(len(ratings.users)), counts, *no_factors)
