"""The derivatives of weighted matrix factorisation's loss, without a users x items array.

The loss is the sum of w (x - p'q)^2 over all pairs, where x = 1 and w = `WEIGHT` on a click, and
x = 0 and w = 1 elsewhere. That is trace(P'P Q'Q), plus a sum over the clicks alone.
"""

import numpy as np
from numpy.typing import NDArray

from shillbench.core.arrays import Flags, Rows, Singles
from shillbench.core.kernels import vector_kernel

WEIGHT = 20
L2 = 1e-5
"""The gradient has this times the factors added, as under Adam's weight decay."""
BLOCK = 256
"""Clicks are visited by blocks of this many items, whose factors then stay in the cache."""

Pairs = NDArray[np.uint32]


class Loss:
    """`factors` has a row for each item, then for each genuine user, then for each fake user."""

    def __init__(self, genuine: Rows, fakes: Flags) -> None:
        self.items, self._fakes = fakes.shape[1], fakes
        self._first_fake = self.items + len(genuine.start) - 1
        fake, filler = np.nonzero(fakes)
        user = np.concatenate([self.items + genuine.row(), self._first_fake + fake])
        item = np.concatenate([genuine.column, filler])
        order = np.argsort(item // BLOCK, kind="stable")
        self._clicks = np.column_stack([user, item])[order].astype(np.uint32)

    def gradient(self, factors: Singles, out: Singles) -> None:
        """Write the gradient to `out`. O((users + items) x factors^2 + clicks x factors)."""
        for own, other in self._sides():
            np.matmul(factors[own], _curvature(factors[other]), out=out[own])
        _add_gradient(self._clicks, factors, out)

    def hessian_product(self, factors: Singles, vector: Singles, out: Singles) -> None:
        """Write to `out` the derivative of sum(vector x gradient) with respect to the factors."""
        for own, other in self._sides():
            cross = factors[other].T @ vector[other]
            np.matmul(vector[own], _curvature(factors[other]), out=out[own])
            out[own] += factors[own] @ (2 * (cross + cross.T))
        _add_hessian_product(self._clicks, factors, vector, out)

    def mixed_product(self, factors: Singles, vector: Singles) -> Singles:
        """The derivative of that sum with respect to the fakes' x, at fixed w: fakes x items."""
        items, fakes = slice(self.items), slice(self._first_fake, None)
        change = vector[fakes] @ factors[items].T + factors[fakes] @ vector[items].T
        change *= np.where(self._fakes, np.float32(-2 * WEIGHT), np.float32(-2))
        return change

    def _sides(self) -> list[tuple[slice, slice]]:
        items, users = slice(self.items), slice(self.items, None)
        return [(items, users), (users, items)]


def _curvature(other: Singles) -> Singles:
    """2 Q'Q + L2 I: each user's Hessian if nobody clicked, and likewise each item's."""
    curvature = 2 * (other.T @ other)
    curvature[np.diag_indices_from(curvature)] += L2
    return curvature


@vector_kernel
def _add_gradient(clicks: Pairs, factors: Singles, out: Singles) -> None:
    """A click adds e q to p's gradient and e p to q's, where e = 2 (w - 1) p'q - 2 w."""
    for click in range(len(clicks)):
        user, item, score = clicks[click, 0], clicks[click, 1], np.float32(0)
        for f in range(factors.shape[1]):
            score += factors[user, f] * factors[item, f]
        error = np.float32(2 * (WEIGHT - 1)) * score - np.float32(2 * WEIGHT)
        for f in range(factors.shape[1]):
            out[user, f] += error * factors[item, f]
        for f in range(factors.shape[1]):
            out[item, f] += error * factors[user, f]


@vector_kernel
def _add_hessian_product(clicks: Pairs, factors: Singles, vector: Singles, out: Singles) -> None:
    """Add the change in what `_add_gradient` adds, as the factors move along `vector`."""
    for click in range(len(clicks)):
        user, item = clicks[click, 0], clicks[click, 1]
        score = change = np.float32(0)
        for f in range(factors.shape[1]):
            score += factors[user, f] * factors[item, f]
            change += vector[user, f] * factors[item, f] + factors[user, f] * vector[item, f]
        error = np.float32(2 * (WEIGHT - 1)) * score - np.float32(2 * WEIGHT)
        change *= np.float32(2 * (WEIGHT - 1))
        for f in range(factors.shape[1]):
            out[user, f] += change * factors[item, f] + error * vector[item, f]
        for f in range(factors.shape[1]):
            out[item, f] += change * factors[user, f] + error * vector[user, f]
