"""Non-negative matrix factorisation by multiplicative updates, as in Surprise's NMF.

In each epoch, with estimates e = p_u . q_i from the epoch before and n_u ratings by the user,

    p_u *= sum r q_i / (sum e q_i + regularisation n_u p_u),

and likewise for the items.
"""

from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from shillbench.core.arrays import Floats, Rows
from shillbench.core.kernels import vector_kernel
from shillbench.core.randomness import key, uniform_rows
from shillbench.data.ratings import Ratings
from shillbench.models.base import Fit, Model
from shillbench.models.shared.cold_start import with_mean_fallback
from shillbench.models.shared.factors import FactorFit
from shillbench.models.shared.scale import LIMIT, Rescaling

USUAL_TOP = 5.0


class Nmf(Model):
    """Matrix factorisation in which no factor is negative."""

    folds_in = True

    factors: int = Field(15, ge=1, le=10_000, description="The length of each latent vector.")
    epochs: int = Field(50, ge=1, description="Passes over the ratings.")
    regularisation: float = Field(0.06, ge=0, description="The weight of the L2 penalty.")

    def fit(self, ratings: Ratings, seed: int) -> Fit:
        p = uniform_rows(ratings.user_keys, key(seed, "factors", "users"), self.factors)
        q = uniform_rows(ratings.item_keys, key(seed, "factors", "items"), self.factors)
        shifted, unit = _shifted(ratings), _unit(ratings)
        p, q, weight = p * unit**0.5, q * unit**0.5, self.regularisation * unit
        for _ in range(self.epochs):
            p, q = _updated(shifted.by_user, p, q, weight), _updated(shifted.by_item, q, p, weight)
        fit = _NmfFit(np.full(len(p), _origin(ratings)), np.zeros(len(q)), p, q, self)
        return with_mean_fallback(fit, ratings)


@dataclass(frozen=True, eq=False)
class _NmfFit(FactorFit):
    model: Nmf

    def fold_in(self, removed: Ratings) -> Fit:
        """Run the same updates on the removed users' ratings, with the items fixed."""
        p, q = (np.asarray(side, np.float64) for side in (self.user_factors, self.item_factors))
        rated, weight = _shifted(removed).by_user, self.model.regularisation * _unit(removed)
        for _ in range(self.model.epochs):
            p = _updated(rated, p, q, weight)
        return replace(self, user_factors=p)


def _shifted(ratings: Ratings) -> Ratings:
    return Rescaling(_origin(ratings), 1.0).apply(ratings)


def _origin(ratings: Ratings) -> float:
    """The rating that a product of 0 stands for.

    A scale that reaches below 0 is shifted to start there. One such as 1000-1005 is shifted down
    to the proportions of 1-5, or the factors would be spent on its offset.
    """
    if ratings.bottom < 0 or ratings.top <= LIMIT:
        return min(ratings.bottom, 0.0)
    return max(Rescaling.to_five_stars(ratings).origin, 0.0)


def _unit(ratings: Ratings) -> float:
    """The factor by which a scale is divided to end at 5, if it ends above that.

    Users and items are updated at once, so each epoch overshoots, and only the penalty damps that.
    On large ratings it is too weak, and the estimates oscillate.
    """
    return max((ratings.top - _origin(ratings)) / USUAL_TOP, 1.0)


@vector_kernel
def _updated(rated: Rows, own: Floats, others: Floats, regularisation: float) -> Floats:
    """The user (or item) factors after one multiplicative update. O(ratings x factors).

    x *= sum r y / (sum (x . y) y + regularisation n x), over the n vectors y that x is rated with.
    """
    factors, new = own.shape[1], own.copy()
    numerator, denominator = np.empty(factors), np.empty(factors)
    for row in range(len(own)):
        first, last = rated.start[row], rated.start[row + 1]
        for f in range(factors):
            numerator[f], denominator[f] = 0.0, regularisation * (last - first) * own[row, f]
        for entry in range(np.uint64(first), np.uint64(last)):
            other, estimate = np.uint32(rated.column[entry]), 0.0
            for f in range(factors):
                estimate += own[row, f] * others[other, f]
            for f in range(factors):
                numerator[f] += others[other, f] * rated.value[entry]
                denominator[f] += others[other, f] * estimate
        for f in range(factors):
            if denominator[f] > 0:
                new[row, f] = own[row, f] * numerator[f] / denominator[f]
    return new
