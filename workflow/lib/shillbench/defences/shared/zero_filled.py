"""Ratings as `pca` and `unrap` read them: full rows, with 0 for an item that is not rated."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Floats
from shillbench.data.ratings import Ratings
from shillbench.defences.shared.scores import user_mean


class ZeroFilled(NamedTuple):
    """The entries that are not 0, and the moments of each user's full row."""

    ratings: Ratings
    mean: Floats
    scatter: Floats
    """The sum of squared deviations from `mean`."""

    @classmethod
    def of(cls, ratings: Ratings) -> "ZeroFilled":
        """A scale that reaches 0 is shifted to start at 1, so that no rating reads as missing."""
        if ratings.bottom <= 0:
            shift = 1 - ratings.bottom
            ratings = replace(ratings, value=ratings.value + shift, levels=ratings.levels + shift)
        items = len(ratings.items)
        mean = user_mean(ratings, ratings.value) * ratings.user_count / items
        squares = user_mean(ratings, ratings.value**2) * ratings.user_count
        return cls(ratings, mean, np.maximum(squares - items * mean**2, 0))
