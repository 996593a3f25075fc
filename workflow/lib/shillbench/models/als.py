"""Alternating least squares for implicit feedback (Hu, Koren & Volinsky 2008), by implicit."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydantic import Field

from shillbench.data.ratings import Ratings
from shillbench.models.base import Fit, Model, Needs
from shillbench.models.shared.factors import FactorFit
from shillbench.models.shared.positives import implicit_cpu, initial, positives, train

INITIAL_SCALE = np.float32(0.01)


class Als(Model):
    """Weighted matrix factorisation of who liked what. It ranks, and predicts no ratings."""

    predicts_ratings = False
    folds_in = True

    factors: int = Field(32, ge=1, le=10_000, description="The length of each latent vector.")
    epochs: int = Field(15, ge=1, description="How often both sides are solved for.")
    regularisation: float = Field(10.0, gt=0, description="The weight of the L2 penalty.")
    confidence: float = Field(
        2.0,
        ge=1,
        description="The weight of a liked pair, where any other pair has 1. On counts, it is "
        "multiplied by the pair's own weight.",
    )
    threads: int = Field(
        1, ge=1, le=1024, description="Processor threads. Their number changes no result."
    )

    def needs(self, users: int, items: int) -> Needs:
        return Needs(self.threads)

    def fit(self, ratings: Ratings, seed: int) -> Fit:
        model = train(
            implicit_cpu().als.AlternatingLeastSquares,
            ratings,
            INITIAL_SCALE * initial(ratings.user_keys, seed, "users", self.factors),
            INITIAL_SCALE * initial(ratings.item_keys, seed, "items", self.factors),
            fix="a higher `regularisation`",
            threads=self.threads,
            factors=self.factors,
            iterations=self.epochs,
            regularization=self.regularisation,
            alpha=self.confidence,
        )
        users, items = map(np.zeros, ratings.shape)
        return _AlsFit(users, items, model.user_factors, model.item_factors, model)


@dataclass(frozen=True, eq=False)
class _AlsFit(FactorFit):
    model: Any

    def fold_in(self, removed: Ratings) -> Fit:
        """Solve each removed user's least-squares problem, with the item factors fixed."""
        users, p = np.flatnonzero(removed.user_count), self.user_factors.copy()
        p[users] = self.model.recalculate_user(users, positives(removed, weighted=True)[users])
        return replace(self, user_factors=p)
