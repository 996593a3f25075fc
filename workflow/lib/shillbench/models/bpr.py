"""Bayesian personalised ranking (Rendle et al. 2009), by implicit.

The library samples each negative item in proportion to how often it is liked.
"""

from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from shillbench.core.arrays import Counts, Floats, Index, Keys, Rows, Singles
from shillbench.core.errors import InputError
from shillbench.core.kernels import vector_kernel
from shillbench.core.randomness import key, mix
from shillbench.core.ranking import competes
from shillbench.data.ratings import Ratings
from shillbench.models.base import Fit, Model
from shillbench.models.shared.factors import FactorFit
from shillbench.models.shared.positives import initial, positives, require_positives


class Bpr(Model):
    """Matrix factorisation that puts liked items above others. It predicts no ratings."""

    predicts_ratings = False
    folds_in = True

    factors: int = Field(100, ge=1, le=10_000, description="The length of each latent vector.")
    epochs: int = Field(100, ge=1, description="Sampled pairs per liked rating.")
    rate: float = Field(0.01, gt=0, description="The learning rate.")
    regularisation: float = Field(0.01, ge=0, description="The weight of the L2 penalty.")

    def fit(self, ratings: Ratings, seed: int) -> Fit:
        def start(keys: Keys, likes: Counts, side: str) -> Singles:
            draws = (initial(keys, seed, side, self.factors + 1) - 0.5) / self.factors
            return np.where(likes[:, None] > 0, draws, 0).astype(np.float32)

        liked = require_positives(ratings)
        p = start(liked.user_keys, liked.user_count, "users")
        p[:, -1] = 1  # The library keeps the items' biases as their last factor.
        p, q = self._train(liked, p, start(liked.item_keys, liked.item_count, "items"), seed)
        bias, factors = q[:, -1].astype(np.float64), (p[:, :-1].copy(), q[:, :-1].copy())
        return _BprFit(np.zeros(len(p)), bias, *factors, self, seed, liked.item)

    def _train(self, liked: Ratings, p: Singles, q: Singles, seed: int) -> tuple[Singles, Singles]:
        """From the initial factors, on one thread, since more would change the result."""
        try:  # Imported late, because planning a sweep does not need it.
            from implicit.cpu.bpr import BayesianPersonalizedRanking
            from implicit.recommender_base import ModelFitError
        except ImportError as error:
            if "libgomp" not in str(error):
                raise
            raise InputError(
                "The model bpr needs the system's OpenMP library, libgomp.so.1. Install it: "
                "`apt install libgomp1`, or `dnf install libgomp`."
            ) from None
        model = BayesianPersonalizedRanking(
            factors=self.factors,
            iterations=self.epochs,
            learning_rate=self.rate,
            regularization=self.regularisation,
            random_state=key(seed, "bpr"),
            num_threads=1,
        )
        model.user_factors, model.item_factors = p, q
        try:
            model.fit(positives(liked), show_progress=False)
        except ModelFitError:
            raise InputError("The model bpr diverged. Give it a lower `rate`.") from None
        return model.user_factors, model.item_factors


@dataclass(frozen=True, eq=False)
class _BprFit(FactorFit):
    model: Bpr
    seed: int
    liked_items: Index

    def fold_in(self, removed: Ratings) -> Fit:
        """Run the same gradient ascent on the removed users' likes, with the items fixed."""
        model, liked, pool = self.model, removed.liked(), self.liked_items
        p, q = np.array(self.user_factors, np.float32), np.asarray(self.item_factors, np.float32)
        keys = liked.pair_keys(self.seed, "bpr", "fold in")
        for epoch in range(model.epochs if len(pool) else 0):
            negatives = pool[mix(keys, epoch) % np.uint64(len(pool))]
            _ascend(
                liked.by_user, negatives, p, q, self.item_bias, model.rate, model.regularisation
            )
        return replace(self, user_factors=p)


@vector_kernel
def _ascend(
    liked: Rows, negatives: Index, p: Singles, q: Singles, bias: Floats, rate: float, penalty: float
) -> None:
    """One epoch on the user factors. For each liked item i and its sampled negative j,

        p_u += rate ((q_i - q_j) / (1 + exp(score of i - score of j)) - penalty p_u).

    O(likes x factors).
    """
    for user in range(len(p)):
        for entry in range(liked.start[user], liked.start[user + 1]):
            i, j = liked.column[entry], negatives[entry]
            if competes(liked, user, j, i):
                margin = bias[i] - bias[j]
                for f in range(p.shape[1]):
                    margin += p[user, f] * (q[i, f] - q[j, f])
                gradient = 1 / (1 + np.exp(margin))
                for f in range(p.shape[1]):
                    p[user, f] += rate * (gradient * (q[i, f] - q[j, f]) - penalty * p[user, f])
