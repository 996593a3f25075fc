"""The fit of any model whose score is two biases plus a dot product."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shillbench.core.arrays import Floats, Index, Rows, Singles, positions
from shillbench.core.kernels import kernel, vector_kernel
from shillbench.core.ranking import TIE, TargetRanks, is_rival, tally
from shillbench.models.base import EvaluationSet, Fit, Result

USERS_AT_ONCE = 4096
ITEMS_AT_ONCE = 256
FIRST_ITEMS = 32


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
        """Rank one target by a sieve in single precision, and settle close calls in double."""
        p, q = np.ascontiguousarray(self.user_factors), np.ascontiguousarray(self.item_factors)
        parts = self.user_bias, self.item_bias, p, q
        lengths = _lengths(p), _lengths(q)
        if len(targets) > 1 or not all(np.isfinite(part).all() for part in (*parts[:2], *lengths)):
            return super().answer(eval_set, targets)
        ranks = TargetRanks.of(
            _pairs(parts, eval_set.users, np.repeat(targets, len(eval_set.users)))[:, None]
        )
        for first in range(0, len(eval_set.users), USERS_AT_ONCE):
            rows = positions(len(eval_set.users))[first : first + USERS_AT_ONCE]
            _rank(parts, *lengths, eval_set, rows, int(targets[0]), ranks)
        return Result(
            ranks, _pairs(parts, eval_set.held_out.user, eval_set.held_out.item), self.flagged
        )


Parts = tuple[Floats, Floats, NDArray[np.floating], NDArray[np.floating]]


def _lengths(rows: NDArray[np.floating]) -> Floats:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", rows, rows)), np.float64)


def _rank(
    parts: Parts,
    user_length: Floats,
    item_length: Floats,
    eval_set: EvaluationSet,
    rows: Index,
    target: int,
    ranks: TargetRanks,
) -> None:
    """Meet the items from the highest bias down, and drop each user whose rank is settled."""
    user_bias, item_bias, p, q = parts
    order = np.argsort(-item_bias).astype(np.int32)
    bias, longest = item_bias[order], np.maximum.accumulate(item_length[order][::-1])[::-1]
    length = user_length[eval_set.users]
    # Twice the most by which single precision can miss a score.
    slack = 2.0**-23 * (p.shape[1] + 4) * (length * longest[0] + np.abs(bias).max()) + 2 * TIE
    floor = ranks.score[:, 0] - user_bias[eval_set.users] - slack
    block = p[eval_set.users[rows]].astype(np.float32, copy=False)
    is_open = np.ones(len(rows), np.bool_)
    first = 0
    while first < len(order):
        is_open &= bias[first] + length[rows] * longest[first] >= floor[rows]  # Cauchy-Schwarz
        if is_open.mean() < 0.9:
            rows, block, is_open = rows[is_open], block[is_open], is_open[is_open]
        if not len(rows):
            return
        items = order[first : first + min(max(first, FIRST_ITEMS), ITEMS_AT_ONCE)]
        dots = block @ q[items].astype(np.float32, copy=False).T
        _sift(
            parts,
            dots,
            rows,
            items,
            floor,
            slack,
            eval_set.users,
            eval_set.seen,
            target,
            eval_set.depth,
            ranks,
        )
        is_open &= ranks.above[rows, 0] < eval_set.depth
        first += len(items)


@vector_kernel
def _score(parts: Parts, user: int, item: int) -> float:
    user_bias, item_bias, p, q = parts
    dot = 0.0
    for f in range(p.shape[1]):
        dot += np.float64(p[user, f]) * q[item, f]
    return float(dot + item_bias[item] + user_bias[user])


@kernel
def _sift(
    parts: Parts,
    dots: Singles,
    rows: Index,
    items: Index,
    floor: Floats,
    slack: Floats,
    users: Index,
    seen: Rows,
    target: int,
    depth: int,
    ranks: TargetRanks,
) -> None:
    """Count the items of one block that may reach each row's floor."""
    bias = np.empty(len(items), np.float32)
    for place, item in enumerate(items):
        bias[place] = parts[1][item]
    for line, row in enumerate(rows):
        reaching, least = 0, np.float32(floor[row])
        for place in range(len(bias)):
            reaching += dots[line, place] + bias[place] >= least
        if not reaching or ranks.above[row, 0] == depth:
            continue
        for place, item in enumerate(items):
            rough = dots[line, place] + bias[place]
            if rough >= least and is_rival(seen, row, item, target):
                is_clear = rough > floor[row] + 2 * slack[row]
                rival = np.inf if is_clear else _score(parts, users[row], item)
                if tally(ranks, row, 0, rival, depth):
                    break


@kernel
def _pairs(parts: Parts, users: Index, items: Index) -> Floats:
    scores = np.empty(len(users))
    for pair in range(len(users)):
        scores[pair] = _score(parts, users[pair], items[pair])
    return scores
