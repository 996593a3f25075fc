"""Probabilistic matrix factorisation (Salakhutdinov & Mnih 2007): Surprise's unbiased SVD."""

from shillbench.core.arrays import Singles
from shillbench.data.ratings import Ratings
from shillbench.models.base import Fit
from shillbench.models.shared.cold_start import with_mean_fallback
from shillbench.models.shared.sgd import SgdModel


class Pmf(SgdModel):
    """Matrix factorisation with no mean and no biases, fitted by stochastic gradient descent."""

    biased = False

    def _fit_from(self, p: Singles, q: Singles, ratings: Ratings, seed: int) -> Fit:
        return with_mean_fallback(super()._fit_from(p, q, ratings, seed), ratings)
