"""The fit of any model whose score is two biases plus a dot product."""

from dataclasses import dataclass

import numpy as np

from shillbench.core.arrays import Floats, Index, Rows, Singles, positions
from shillbench.core.kernels import kernel, vector_kernel
from shillbench.core.ranking import TIE, TargetRanks, competes, count_item
from shillbench.models.base import EvaluationSet, Fit, Result
from shillbench.models.shared.ceilings import (
    BLOCK_USERS,
    Blocks,
    Factors,
    Reference,
    norms,
    rounding_error,
)


@dataclass(frozen=True, eq=False)
class FactorFit(Fit):
    """score(u, i) = user_bias[u] + item_bias[i] + user_factors[u] . item_factors[i]"""

    user_bias: Floats
    """With the global mean, if the model has one."""
    item_bias: Floats
    user_factors: Factors
    item_factors: Factors

    def scores(self, users: Index) -> Floats:
        p, q = self.user_factors[users], self.item_factors
        if not p.shape[1]:
            return self.item_bias + self.user_bias[users, None]
        scores = p.astype(np.float64) @ q.T.astype(np.float64)
        scores += self.item_bias
        scores += self.user_bias[users, None]
        return scores

    def answer(
        self, eval_set: EvaluationSet, targets: Index, reference: Reference | None = None
    ) -> Result:
        """Rank a single target in float32, and recompute near-ties in float64."""
        p, q = np.ascontiguousarray(self.user_factors), np.ascontiguousarray(self.item_factors)
        parts = self.user_bias, self.item_bias, p, q
        lengths = norms(p), norms(q)
        if len(targets) > 1 or not all(np.isfinite(part).all() for part in (*parts[:2], *lengths)):
            return super().answer(eval_set, targets)
        ranks = TargetRanks.of(
            _pair_scores(parts, eval_set.users, np.repeat(targets, len(eval_set.users)))[:, None]
        )
        _rank(parts, *lengths, eval_set, int(targets[0]), ranks, reference)
        return Result(
            ranks, _pair_scores(parts, eval_set.held_out.user, eval_set.held_out.item), self.flagged
        )


Parts = tuple[Floats, Floats, Factors, Factors]
"""The fields of a `FactorFit`, as kernels take them."""


def _rank(
    parts: Parts,
    user_norm: Floats,
    item_norm: Floats,
    eval_set: EvaluationSet,
    target: int,
    ranks: TargetRanks,
    reference: Reference | None,
) -> None:
    """Scan items by descending bias, and skip the blocks that cannot change a user's rank.

    That is so once `depth` items score above the target, or if the block's ceiling is below it.
    """
    (user_bias, item_bias, p, q), users = parts, eval_set.users
    blocks = reference.blocks if reference else Blocks.of(item_bias)
    error = rounding_error(user_norm[users], item_norm, item_bias, p.shape[1]) + 2 * TIE
    threshold = ranks.score[:, 0] - user_bias[users] - error
    scanned = threshold, error, users, eval_set.seen, target, eval_set.depth, ranks
    for first in range(0, len(users), BLOCK_USERS):
        own = slice(first, first + BLOCK_USERS)
        rows, factors = positions(len(users))[own], p[users[own]].astype(np.float32, copy=False)
        ceilings = np.outer(blocks.highest(item_norm), user_norm[users[own]])  # Cauchy-Schwarz
        ceilings += blocks.highest(item_bias)[:, None]
        if reference:
            ceilings = np.minimum(ceilings, reference.ceilings(own, factors, q, item_bias, target))
        for items, may_reach in zip(blocks.items(), ceilings >= threshold[own], strict=True):
            active = np.flatnonzero(may_reach & (ranks.above[own, 0] < eval_set.depth))
            if len(active):
                some = slice(None) if len(active) > 0.9 * len(rows) else active
                dots = factors[some] @ q[items].astype(np.float32, copy=False).T
                _count_block(parts, dots, rows[some], items, *scanned)


@vector_kernel
def _score(parts: Parts, user: int, item: int) -> float:
    """user_bias[u] + item_bias[i] + p[u] . q[i], in float64. O(factors)."""
    user_bias, item_bias, p, q = parts
    dot = 0.0
    for f in range(p.shape[1]):
        dot += np.float64(p[user, f]) * q[item, f]
    return float(dot + item_bias[item] + user_bias[user])


@kernel
def _count_block(
    parts: Parts,
    dots: Singles,
    rows: Index,
    items: Index,
    threshold: Floats,
    error: Floats,
    users: Index,
    seen: Rows,
    target: int,
    depth: int,
    ranks: TargetRanks,
) -> None:
    """Add one block of items to the ranks, from their float32 dot products `dots`.

    An item below the user's `threshold` is skipped, and one within `error` of the target is scored
    exactly. O(rows x items), plus O(factors) for each exact score.
    """
    bias = np.empty(len(items), np.float32)
    for place, item in enumerate(items):
        bias[place] = parts[1][item]
    for line, row in enumerate(rows):
        passing, least = 0, np.float32(threshold[row])
        for place in range(len(bias)):
            passing += dots[line, place] + bias[place] >= least
        if not passing or ranks.above[row, 0] == depth:
            continue
        for place, item in enumerate(items):
            approximate = dots[line, place] + bias[place]
            if approximate >= least and competes(seen, row, item, target):
                is_clear = approximate > threshold[row] + 2 * error[row]
                score = np.inf if is_clear else _score(parts, users[row], item)
                if count_item(ranks, row, 0, score, depth):
                    break


@kernel
def _pair_scores(parts: Parts, users: Index, items: Index) -> Floats:
    """The score of each (user, item) pair. O(pairs x factors)."""
    scores = np.empty(len(users))
    for pair in range(len(users)):
        scores[pair] = _score(parts, users[pair], items[pair])
    return scores
