"""Alternating least squares for implicit feedback (Hu, Koren & Volinsky 2008).

With the other side's factors Y fixed, a user's or an item's factors x solve A x = b, where

    A = Y'Y + regularisation I + sum of (c - 1) y y',    b = sum of c y,

and the sums are over its positives, whose confidence is c. Each epoch takes a few steps of the
conjugate gradient method on that (Takacs, Pilaszy & Tikk 2011). From the same initial factors,
the implicit library takes the same steps. On counts that span orders of magnitude, A is so badly
conditioned that those steps amplify rounding errors, there as here.
"""

from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from shillbench.core.arrays import Keys, Rows, Singles
from shillbench.core.errors import InputError
from shillbench.core.kernels import inline_kernel, lean_kernel
from shillbench.data.ratings import Ratings
from shillbench.models.base import Fit, Model
from shillbench.models.shared.factors import FactorFit
from shillbench.models.shared.positives import initial, require_positives
from shillbench.models.shared.prefetch import prefetch
from shillbench.models.shared.vectors import WIDTH, add, dot, padded

INITIAL_SCALE = np.float32(0.01)
STEPS = 3
"""Of the conjugate gradient method, in each epoch."""
FOLD_IN_STEPS = 200
"""At most. The method stops once it has converged."""
CONVERGED = 1e-20
PART = 32
"""Rows are padded to whole parts of so many factors, so that one kernel serves every length."""
VECTORS = (0,) * (PART // WIDTH)
SUMS = 4
"""The first rows of the kernel's scratch space hold partial sums, which hide additions' latency."""
DIRECTION, RESIDUAL = SUMS, SUMS + 1
LOOK_AHEAD = 12
"""How many positives ahead a row is fetched from memory."""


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

    def fit(self, ratings: Ratings, seed: int) -> Fit:
        def start(keys: Keys, side: str) -> Singles:
            return padded(INITIAL_SCALE * initial(keys, seed, side, self.factors), PART)

        by_user = self.confidences(require_positives(ratings))
        by_item = by_user.transposed(len(ratings.items))
        p, q = start(ratings.user_keys, "users"), start(ratings.item_keys, "items")
        for _ in range(self.epochs):
            self.solve(by_user, p, q, STEPS)
            self.solve(by_item, q, p, STEPS)
        users, items = map(np.zeros, ratings.shape)
        return _AlsFit(users, items, p, q, self)

    def confidences(self, liked: Ratings) -> Rows:
        """Each user's positives, with their c."""
        weights = liked.value if liked.feedback == "counts" else np.ones(len(liked))
        return liked.by_user._replace(value=self.confidence * weights)

    def solve(self, positives: Rows, x: Singles, y: Singles, steps: int) -> None:
        """Move each row of x towards its solution, in place."""
        with np.errstate(all="ignore"):
            gram = padded(y.T @ y + self.regularisation * np.eye(y.shape[1], dtype=np.float32))
        _solve(positives, x, y, gram, steps, padded(np.zeros((RESIDUAL + 1, x.shape[1]))))
        if not np.isfinite(x.sum()):
            raise InputError("The model als diverged. Give it a higher `regularisation`.")


@dataclass(frozen=True, eq=False)
class _AlsFit(FactorFit):
    model: Als

    def fold_in(self, removed: Ratings) -> Fit:
        """Solve each removed user's least-squares problem, with the item factors fixed."""
        found, q = padded(np.zeros_like(self.user_factors)), padded(self.item_factors)
        self.model.solve(self.model.confidences(removed.liked()), found, q, FOLD_IN_STEPS)
        p = np.where(removed.user_count[:, None] > 0, found, self.user_factors)
        return replace(self, user_factors=p)


@lean_kernel
def _solve(
    positives: Rows, x: Singles, y: Singles, gram: Singles, steps: int, work: Singles
) -> None:
    """A row with no positive gets zeros. O(steps x (positives + rows x factors) x factors)."""
    for row in range(len(x)):
        is_empty = positives.start[row] == positives.start[row + 1]
        for f in range(x.shape[1]):
            x[row, f] = work[DIRECTION, f] = 0 if is_empty else x[row, f]
        if is_empty:
            continue
        _product(positives, row, y, gram, np.float32(1), work)
        for f in range(x.shape[1]):
            work[RESIDUAL, f] = work[DIRECTION, f] = -work[0, f]
        error = _dot(work, RESIDUAL, work, RESIDUAL)
        for _ in range(steps):
            if error < CONVERGED:
                break
            _product(positives, row, y, gram, np.float32(0), work)
            length = error / _dot(work, DIRECTION, work, 0)
            _add(x, row, work, DIRECTION, length)
            _add(work, RESIDUAL, work, 0, -length)
            before, error = error, _dot(work, RESIDUAL, work, RESIDUAL)
            kept = error / before
            for f in range(x.shape[1]):
                work[DIRECTION, f] = work[RESIDUAL, f] + kept * work[DIRECTION, f]


@inline_kernel
def _product(
    positives: Rows, row: int, y: Singles, gram: Singles, of_b: np.float32, work: Singles
) -> None:
    """Put A direction - `of_b` b in the first row of `work`."""
    for part in range(SUMS):
        for f in range(len(gram)):
            work[part, f] = 0
    for f in range(len(gram)):
        _add(work, f % SUMS, gram, f, work[DIRECTION, f])
    last = np.uint64(len(positives.column) - 1)
    for entry in range(np.uint64(positives.start[row]), np.uint64(positives.start[row + 1])):
        ahead = positives.column[min(entry + np.uint64(LOOK_AHEAD), last)]
        prefetch(y, ahead * y.shape[1], len(VECTORS) // 2)
        other, c = positives.column[entry], np.float32(positives.value[entry])
        weight = (c - np.float32(1)) * _dot(work, DIRECTION, y, other) - of_b * c
        _add(work, (np.int64(entry) - positives.start[row]) % SUMS, y, other, weight)
    for part in range(1, SUMS):
        _add(work, 0, work, part, np.float32(1))


@inline_kernel
def _dot(p: Singles, u: int, q: Singles, i: int) -> np.float32:
    parts, total = p.shape[1] // PART, np.float32(0)
    for part in range(parts):
        total += dot(VECTORS, p.ctypes.data, u * parts + part, q.ctypes.data, i * parts + part)
    return total


@inline_kernel
def _add(p: Singles, u: int, q: Singles, i: int, weight: np.float32) -> None:
    parts = p.shape[1] // PART
    for part in range(parts):
        add(VECTORS, p.ctypes.data, u * parts + part, q.ctypes.data, i * parts + part, weight)
