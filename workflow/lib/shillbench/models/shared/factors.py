"""The fit of any model whose score is two biases plus a dot product."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shillbench.core.arrays import Floats, Index, Rows, Singles, positions
from shillbench.core.kernels import kernel, vector_kernel
from shillbench.core.ranking import TIE, TargetRanks, competes, count_item
from shillbench.models.base import EvaluationSet, Fit, Result

BLOCK_USERS = 4096
BLOCK_ITEMS = 256
FIRST_BLOCK_ITEMS = 32


@dataclass(frozen=True, eq=False)
class FactorFit(Fit):
    """score(u, i) = user_bias[u] + item_bias[i] + user_factors[u] . item_factors[i]"""

    user_bias: Floats
    """With the global mean, if the model has one."""
    item_bias: Floats
    user_factors: NDArray[np.floating]
    item_factors: NDArray[np.floating]

    def scores(self, users: Index) -> Floats:
        p, q = self.user_factors[users], self.item_factors
        scores = p.astype(np.float64) @ q.T.astype(np.float64)
        scores += self.item_bias
        scores += self.user_bias[users, None]
        return scores

    def answer(self, eval_set: EvaluationSet, targets: Index) -> Result:
        """Rank a single target in float32, and recompute near-ties in float64."""
        p, q = np.ascontiguousarray(self.user_factors), np.ascontiguousarray(self.item_factors)
        parts = self.user_bias, self.item_bias, p, q
        norms = _norms(p), _norms(q)
        if len(targets) > 1 or not all(np.isfinite(part).all() for part in (*parts[:2], *norms)):
            return super().answer(eval_set, targets)
        ranks = TargetRanks.of(
            _pair_scores(parts, eval_set.users, np.repeat(targets, len(eval_set.users)))[:, None]
        )
        for first in range(0, len(eval_set.users), BLOCK_USERS):
            rows = positions(len(eval_set.users))[first : first + BLOCK_USERS]
            _rank(parts, *norms, eval_set, rows, int(targets[0]), ranks)
        return Result(
            ranks, _pair_scores(parts, eval_set.held_out.user, eval_set.held_out.item), self.flagged
        )


Parts = tuple[Floats, Floats, NDArray[np.floating], NDArray[np.floating]]
"""The fields of a `FactorFit`, as kernels take them."""


def _norms(rows: NDArray[np.floating]) -> Floats:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", rows, rows)), np.float64)


def _rank(
    parts: Parts,
    user_norm: Floats,
    item_norm: Floats,
    eval_set: EvaluationSet,
    rows: Index,
    target: int,
    ranks: TargetRanks,
) -> None:
    """Scan items by descending bias, and stop early for each user whose rank is known.

    That is so once `depth` items score above the target, or no remaining item can reach it.
    """
    user_bias, item_bias, p, q = parts
    order = np.argsort(-item_bias).astype(np.int32)
    bias, max_norm = item_bias[order], np.maximum.accumulate(item_norm[order][::-1])[::-1]
    norm = user_norm[eval_set.users]
    # Twice the worst rounding error of a float32 score.
    error = 2.0**-23 * (p.shape[1] + 4) * (norm * max_norm[0] + np.abs(bias).max()) + 2 * TIE
    threshold = ranks.score[:, 0] - user_bias[eval_set.users] - error
    block = p[eval_set.users[rows]].astype(np.float32, copy=False)
    active = np.ones(len(rows), np.bool_)
    first = 0
    while first < len(order):
        active &= bias[first] + norm[rows] * max_norm[first] >= threshold[rows]  # Cauchy-Schwarz
        if active.mean() < 0.9:
            rows, block, active = rows[active], block[active], active[active]
        if not len(rows):
            return
        items = order[first : first + min(max(first, FIRST_BLOCK_ITEMS), BLOCK_ITEMS)]
        dots = block @ q[items].astype(np.float32, copy=False).T
        _count_block(
            parts,
            dots,
            rows,
            items,
            threshold,
            error,
            eval_set.users,
            eval_set.seen,
            target,
            eval_set.depth,
            ranks,
        )
        active &= ranks.above[rows, 0] < eval_set.depth
        first += len(items)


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
