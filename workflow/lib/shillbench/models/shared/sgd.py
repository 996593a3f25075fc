"""Matrix factorisation by stochastic gradient descent, shared by mf and its relatives."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import inf
from typing import ClassVar, NamedTuple, cast

import numpy as np
from pydantic import Field

from shillbench.core.arrays import Floats, Index, Keys, Singles
from shillbench.core.errors import InputError
from shillbench.core.kernels import lean_kernel
from shillbench.core.randomness import key, normal_rows
from shillbench.data.ratings import Ratings
from shillbench.models.base import EvaluationSet, Fit, Injection, Model, Result
from shillbench.models.shared.ceilings import Reference
from shillbench.models.shared.factors import FactorFit
from shillbench.models.shared.prefetch import prefetch
from shillbench.models.shared.scale import Rescaling
from shillbench.models.shared.vectors import WIDTH, dot, padded, update

LOOK_AHEAD = 6
"""How many ratings ahead the factor rows are prefetched."""
MANY_REFITS = 5
"""From this many on, a `Reference` saves more than the one full scoring that it costs."""
MOST_PAIRS = 1 << 31
"""Of users and items, for which a `Reference` takes 64 MB."""
DIVERGED = 30
"""A vector has diverged if its squared length is this many times the top rating. 5 is normal."""


class Parameters(NamedTuple):
    """The biases and latent factors of the users, or of the items."""

    bias: Floats
    factors: Singles


class SgdModel(Model):
    """For each rating in turn, with e = rating - (offset + b_u + b_i + p_u . q_i):

        b_u += rate (e - regularisation b_u)        p_u += rate (e q_i - regularisation p_u)

    and likewise for the item. Ratings are visited in the order of a keyed hash of their ids.
    The offset is the mean rating. A scale beyond 0-10 is mapped to 1-5, and the scores back.
    """

    folds_in = True
    biased: ClassVar[bool] = True
    """False holds the offset and the biases at 0."""

    factors: int = Field(100, ge=1, le=2000, description="The length of each latent vector.")
    epochs: int = Field(20, ge=1, description="Passes over the ratings.")
    rate: float = Field(0.005, gt=0, description="The learning rate.")
    regularisation: float = Field(0.02, ge=0, description="The weight of the L2 penalty.")
    initial_sd: float = Field(0.1, ge=0, description="The spread of the initial factors.")

    def error_bound(self, ratings: Ratings) -> float:
        """Errors are clipped to this size. Infinity gives squared loss, a finite bound Huber's."""
        return inf

    def fit(self, ratings: Ratings, seed: int) -> Fit:
        users = self._initial(ratings.user_keys, seed, "users")
        return self._fit_from(users, self._initial(ratings.item_keys, seed, "items"), ratings, seed)

    def refit(
        self, clean: Ratings, injections: Iterable[Injection], eval_set: EvaluationSet, seed: int
    ) -> Iterator[Result]:
        """Refit from scratch for each injection, reusing only the initial factors.

        Among many refits, the first one's scores bound those of the others, which speeds ranking.
        """
        injections, reference = list(injections), None
        pairs = len(eval_set.users) * len(clean.items)
        has_reference = len(injections) >= MANY_REFITS and pairs <= MOST_PAIRS
        users = self._initial(clean.user_keys, seed, "users")
        items = self._initial(clean.item_keys, seed, "items")
        for fakes, targets in injections:
            ratings = clean.joined(fakes)
            added = self._initial(ratings.user_keys[len(users) :], seed, "users")
            initial = np.concatenate([users, added]), items
            fit = cast(FactorFit, self._fit_from(*initial, ratings, seed))
            if has_reference and reference is None:
                p = fit.user_factors[eval_set.users]
                reference = Reference.of(fit.item_bias, p, fit.item_factors)
            yield fit.answer(eval_set, targets, reference)._replace(fit=fit)

    def _initial(self, keys: Keys, seed: int, side: str) -> Singles:
        draws = normal_rows(keys, key(seed, "factors", side), self.factors)
        return (self.initial_sd * draws).astype(np.float32)

    def _fit_from(self, p: Singles, q: Singles, ratings: Ratings, seed: int) -> Fit:
        p, q = padded(p), padded(q)
        users, items = Parameters(np.zeros(len(p)), p), Parameters(np.zeros(len(q)), q)
        scale = Rescaling.to_five_stars(ratings)
        ratings = scale.apply(ratings)
        offset = ratings.mean if self.biased else 0.0
        descent = _Descent(self, seed, scale, offset, self.error_bound(ratings))
        descent.run(ratings, users, items, item_rate=self.rate)
        return _SgdFit.of(users, items, descent)


@dataclass(frozen=True)
class _Descent:
    """The settings of one fit's descent. `offset`, `bound` and `run` use rescaled ratings."""

    model: SgdModel
    seed: int
    scale: Rescaling
    offset: float
    bound: float

    def run(self, ratings: Ratings, users: Parameters, items: Parameters, item_rate: float) -> None:
        model, order = self.model, np.argsort(ratings.pair_keys(self.seed, "order"))
        entries = ratings.user[order], ratings.item[order], ratings.value[order] - self.offset
        rates = model.rate, item_rate, model.regularisation
        vectors = (0,) * (users.factors.shape[1] // WIDTH)
        for _ in range(model.epochs):
            _epoch(vectors, *entries, users, items, *rates, self.bound, model.biased)
        at_start = model.factors * model.initial_sd**2
        limit = DIVERGED * max(ratings.top, -ratings.bottom, at_start, 1.0)
        squares = (np.einsum("ij,ij->i", side.factors, side.factors) for side in (users, items))
        if not all((square <= limit).all() for square in squares):  # NaN fails too.
            raise InputError(
                f"Gradient descent diverged. Give the model a lower `rate` than {model.rate:g}."
            )


@dataclass(frozen=True, eq=False)
class _SgdFit(FactorFit):
    """The inherited fields are on the data's scale; `users` and `items` are as they were fitted."""

    users: Parameters
    items: Parameters
    descent: _Descent

    @classmethod
    def of(cls, users: Parameters, items: Parameters, descent: _Descent) -> Fit:
        origin, unit = descent.scale
        user_bias, item_bias = origin + unit * (users.bias + descent.offset), unit * items.bias
        p = users.factors if unit == 1 else unit * users.factors
        return cls(user_bias, item_bias, p, items.factors, users, items, descent)

    def fold_in(self, removed: Ratings) -> Fit:
        """Run the same descent on the removed users' ratings, with the items fixed."""
        users = Parameters(self.users.bias.copy(), padded(self.users.factors))
        items = self.items._replace(factors=padded(self.items.factors))
        self.descent.run(self.descent.scale.apply(removed), users, items, item_rate=0.0)
        return self.of(users, self.items, self.descent)


@lean_kernel
def _epoch(
    vectors: tuple[int, ...],
    user: Index,
    item: Index,
    value: Floats,
    users: Parameters,
    items: Parameters,
    user_rate: float,
    item_rate: float,
    regularisation: float,
    bound: float,
    biased: bool,
) -> None:
    """One pass of `SgdModel`'s updates, in place; `value` is rating - offset.

    O(ratings x factors). `vectors` gives the row length, as vectors.py explains.
    """
    p, q = users.factors.ctypes.data, items.factors.ctypes.data
    width, lines = WIDTH * len(vectors), (len(vectors) + 1) // 2
    keep_p = np.float32(1 - user_rate * regularisation)
    keep_q = np.float32(1 - item_rate * regularisation)
    for entry in range(len(value)):
        ahead = np.uint64(min(entry + LOOK_AHEAD, len(value) - 1))
        prefetch(users.factors, user[ahead] * width, lines)
        prefetch(items.factors, item[ahead] * width, lines)
        u, i = np.uint32(user[entry]), np.uint32(item[entry])
        error = value[entry] - users.bias[u] - items.bias[i] - dot(vectors, p, u, q, i)
        error = min(max(error, -bound), bound)
        if biased:
            users.bias[u] += user_rate * (error - regularisation * users.bias[u])
            items.bias[i] += item_rate * (error - regularisation * items.bias[i])
        step_p, step_q = np.float32(user_rate * error), np.float32(item_rate * error)
        update(vectors, p, u, q, i, (keep_p, step_p, keep_q, step_q))
