"""Upper bounds on a factor model's scores, by which the count of a target's rank stops early.

Items are scanned in blocks, by descending bias. A ceiling is a bound on item_bias[i] + p[u] . q[i]
for one user u, over the items i of one block.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shillbench.core.arrays import Floats, Index, Singles

BLOCK_USERS = 4096
BLOCK_ITEMS = 128
FIRST_BLOCK_ITEMS = 32

Factors = NDArray[np.floating]


def norms(rows: Factors) -> Floats:
    """The length of each row."""
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", rows, rows)), np.float64)


def rounding_error(user_norm: Floats, item_norm: Floats, item_bias: Floats, factors: int) -> Floats:
    """For each user, twice the worst rounding error of a float32 score."""
    error: Floats = user_norm * item_norm.max() + np.abs(item_bias).max()
    return 2.0**-23 * (factors + 4) * error


class Blocks(NamedTuple):
    """The order of the items, and the place in it where each block starts."""

    order: Index
    start: Index

    @classmethod
    def of(cls, item_bias: Floats) -> "Blocks":
        """The first blocks are small, since most counts end there."""
        start = [0]
        while start[-1] < len(item_bias):
            start.append(start[-1] + min(max(start[-1], FIRST_BLOCK_ITEMS), BLOCK_ITEMS))
        return cls(np.argsort(-item_bias).astype(np.int32), np.array(start[:-1], np.int32))

    def items(self) -> list[Index]:
        return np.split(self.order, self.start[1:])

    def highest(self, of_items: Floats) -> Floats:
        """Each block's largest value."""
        return np.maximum.reduceat(of_items[self.order], self.start)


class Reference(NamedTuple):
    """One fit's best score in each block, which bounds that of any fit near it.

    Refits from the same initial factors stay close, so this is far tighter than their norms:
    p . q <= p0 . q0 + |p0| |q - q0| + |p - p0| |q|.
    """

    blocks: Blocks
    item_bias: Floats
    p: Factors
    """The factors of the measured users."""
    q: Factors
    best: Singles
    """Blocks x those users."""

    @classmethod
    def of(cls, item_bias: Floats, p: Factors, q: Factors) -> "Reference":
        """O(users x items x factors)."""
        blocks = Blocks.of(item_bias)
        best = np.empty((len(blocks.start), len(p)), np.float32)
        for block, items in enumerate(blocks.items()):
            for first in range(0, len(p), BLOCK_USERS):
                scores = q[items] @ p[first : first + BLOCK_USERS].T
                scores += item_bias[items, None].astype(np.float32)
                scores.max(axis=0, out=best[block, first : first + BLOCK_USERS])
        best += rounding_error(norms(p), norms(q), item_bias, p.shape[1])
        return cls(blocks, item_bias, p, q, best)

    def ceilings(
        self, rows: slice, p: Factors, q: Factors, item_bias: Floats, target: int
    ) -> Floats:
        """Blocks x some of the users, whose factors are `p`, for another fit without its target."""
        rise, moved = item_bias - self.item_bias, norms(q - self.q)
        rise[target], moved[target] = -np.inf, 0.0
        # A hundredth covers the rounding of the norms.
        highest, length = self.blocks.highest, 1.01 * norms(self.p[rows])
        typical = length.mean()
        ceilings: Floats = self.best[:, rows] + highest(rise + typical * moved)[:, None]
        ceilings += np.outer(highest(moved), np.maximum(length - typical, 0))
        ceilings += np.outer(highest(norms(q)), 1.01 * norms(p - self.p[rows]))
        return ceilings
