"""Biases alone (Koren 2010), as in Surprise's BaselineOnly.

It is the reference for accuracy: a model that is no more accurate than this may resist an attack
only because it learns little.
"""

from dataclasses import dataclass

import numpy as np

from shillbench.data.ratings import Ratings
from shillbench.models.base import Fit, Model
from shillbench.models.shared.biases import Biases
from shillbench.models.shared.factors import FactorFit


class Baseline(Model):
    """The global mean plus a damped bias per user and per item. Everyone gets the same order."""

    seeded = False
    folds_in = True

    def fit(self, ratings: Ratings, seed: int) -> Fit:
        return _BaselineFit.of(Biases.of(ratings))


@dataclass(frozen=True, eq=False)
class _BaselineFit(FactorFit):
    biases: Biases

    @classmethod
    def of(cls, biases: Biases) -> Fit:
        p, q = (np.zeros((len(side), 0), np.float32) for side in (biases.user, biases.item))
        return cls(biases.mean + biases.user, biases.item, p, q, biases)

    def fold_in(self, removed: Ratings) -> Fit:
        return self.of(self.biases.fold_in(removed))
