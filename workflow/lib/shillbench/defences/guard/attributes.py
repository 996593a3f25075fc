"""Detection attributes: statistics of each profile that do not depend on which items it has.

`guard` clusters users in this space.
"""

from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Flags, Floats
from shillbench.core.randomness import mix
from shillbench.data.ratings import Ratings
from shillbench.defences.shared.scores import NOISE, user_mean

MIN_RATINGS = 5
"""A shorter profile gets no attributes, since they would only identify its few items."""
DAMPING = 3
"""An item's mean is shrunk as if it had this many more ratings at the global mean."""


class Attributes(NamedTuple):
    """Each attribute after a rank-based inverse normal transform."""

    names: list[str]
    scores: Floats
    """users x attributes"""
    short: Flags
    """The users with fewer than `MIN_RATINGS` ratings. Their scores are 0."""

    @classmethod
    def of(cls, ratings: Ratings) -> "Attributes":
        measured, short = _measure(ratings), ratings.user_count < MIN_RATINGS
        ranked = np.flatnonzero(~short)
        scores = np.zeros((len(short), len(measured)))
        for attribute, values in enumerate(measured.values()):
            # Break ties at random, or a common value would look like a tight cluster.
            tie_keys = mix(ratings.user_keys[ranked], attribute)
            order = np.lexsort((tie_keys, np.round(values[ranked] / NOISE)))
            scores[ranked[order], attribute] = _normal_scores(len(ranked))
        return cls(list(measured), scores, short)


@lru_cache(maxsize=1)
def _normal_scores(count: int) -> Floats:
    return np.array(list(map(NormalDist().inv_cdf, (np.arange(count) + 0.5) / count)))


class _Moments(NamedTuple):
    """One value per rating, with each user's mean and variance of it."""

    values: Floats
    mean: Floats
    variance: Floats


def _measure(ratings: Ratings) -> dict[str, Floats]:
    def moments(values: Floats) -> _Moments:
        mean = user_mean(ratings, values)
        return _Moments(values, mean, user_mean(ratings, values**2) - mean**2)

    def correlation(x: _Moments, y: _Moments) -> Floats:
        covariance = user_mean(ratings, x.values * y.values) - x.mean * y.mean
        return covariance / np.sqrt((x.variance + 0.01) * (y.variance + 0.01))

    popularity = moments(np.log(np.maximum(ratings.item_count, 1))[ratings.item])
    implicit = {
        "profile length": ratings.user_count.astype(np.float64),
        "item popularity": popularity.mean,
        "mix of popular and rare items": popularity.variance,
    }
    if ratings.sd < NOISE:
        return implicit
    own = moments((ratings.value - ratings.mean) / ratings.sd)
    others = np.bincount(ratings.item, own.values)[ratings.item] - own.values
    consensus = moments(others / (ratings.item_count[ratings.item] - 1 + DAMPING))
    excess = moments(own.values - consensus.values)
    return implicit | {
        "item quality": consensus.mean,
        "generosity": excess.mean,
        "distance from the crowd": excess.variance,
        "agreement with the crowd": correlation(own, consensus),
        "favour for popular items": correlation(excess, popularity),
    }
