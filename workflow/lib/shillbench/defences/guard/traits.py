"""How each account rates, whatever it rates: the space in which `guard` looks for lookalikes."""

from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Flags, Floats
from shillbench.core.randomness import mix
from shillbench.data.ratings import Ratings
from shillbench.defences.shared.scores import NOISE, user_mean

SHORTEST = 5
"""A profile with fewer ratings has no traits: they would only be another name for its items."""
DAMPING = 3
"""An item's mean is drawn towards the global mean by this many ratings."""


class Traits(NamedTuple):
    """Each account's rank on each trait, spread out like a standard normal."""

    names: list[str]
    scores: Floats
    """users x traits"""
    short: Flags
    """The accounts that have no traits. Their scores are 0."""

    @classmethod
    def of(cls, ratings: Ratings) -> "Traits":
        measured, short = _measure(ratings), ratings.user_count < SHORTEST
        ranked = np.flatnonzero(~short)
        scores = np.zeros((len(short), len(measured)))
        for trait, values in enumerate(measured.values()):
            # Ties go by lot, so that a common value does not pass for a tight group.
            tie_keys = mix(ratings.user_keys[ranked], trait)
            order = np.lexsort((tie_keys, np.round(values[ranked] / NOISE)))
            scores[ranked[order], trait] = _normal_scores(len(ranked))
        return cls(list(measured), scores, short)


@lru_cache(maxsize=1)
def _normal_scores(count: int) -> Floats:
    return np.array(list(map(NormalDist().inv_cdf, (np.arange(count) + 0.5) / count)))


class _Moments(NamedTuple):
    """Each user's mean and variance of one value for each entry."""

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
    choice = {
        "profile length": ratings.user_count.astype(np.float64),
        "item popularity": popularity.mean,
        "mix of popular and rare items": popularity.variance,
    }
    if ratings.sd < NOISE:
        return choice
    own = moments((ratings.value - ratings.mean) / ratings.sd)
    others = np.bincount(ratings.item, own.values)[ratings.item] - own.values
    crowd = moments(others / (ratings.item_count[ratings.item] - 1 + DAMPING))
    excess = moments(own.values - crowd.values)
    return choice | {
        "item quality": crowd.mean,
        "generosity": excess.mean,
        "distance from the crowd": excess.variance,
        "agreement with the crowd": correlation(own, crowd),
        "favour for popular items": correlation(excess, popularity),
    }
