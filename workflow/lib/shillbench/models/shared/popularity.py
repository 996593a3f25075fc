"""Scores that are the same for everyone: how many users liked each item."""

import numpy as np

from shillbench.data.ratings import Ratings
from shillbench.models.base import Fit
from shillbench.models.shared.factors import FactorFit


def by_popularity(liked: Ratings) -> Fit:
    """The fit of `most_popular`, whose nDCG every model's is set against."""
    no_factors = (np.zeros((count, 0), np.float32) for count in liked.shape)
    return FactorFit(np.zeros(len(liked.users)), liked.item_count.astype(np.float64), *no_factors)
