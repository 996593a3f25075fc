"""Rank the targets after an update of EASE, without scoring every item for every user.

A user's best items in the clean fit are scored again, and so are the items that the update changes
most. All other items stay below a bound. A user gets all scores only if the target is below that
bound too, and fewer than `depth` items are known to beat it. So the result is exact.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Flags, Floats, Index, Rows, positions
from shillbench.core.kernels import kernel, vector_kernel
from shillbench.core.ranking import TIE, TargetRanks, competes, count_item, rank_targets
from shillbench.models.base import EvaluationSet, Result
from shillbench.models.ease.fit import EaseFit
from shillbench.models.shared.liked_rows import summed

SPARE = 54
"""How many of a user's best items are kept beyond `depth`, since an attack lowers some."""
MAX_KEPT = 1 << 26
"""If the best items of all users are more than this, none are kept."""
CHANGED = 32
"""So many items, which the update changes most, are scored for every user and not bounded."""


class Best(NamedTuple):
    """Users x kept: each user's best unrated items in the clean fit, the best first."""

    item: Index
    score: Floats
    """It has one more column, for the best of the other items. Rated items have minus infinity."""


class Change(NamedTuple):
    """An item's new score is its clean score x `scale` + the user's row of X U . its `vector`."""

    scale: Floats
    vector: Floats
    users: Floats
    """X U, where U is the update."""


class CleanScores:
    """The clean fit's scores of each user's best unrated items, and of the held-out pairs."""

    def __init__(self, fit: EaseFit, eval_set: EvaluationSet) -> None:
        self.fit, self.eval_set = fit, eval_set
        users, items = eval_set.users, len(fit.inverse)
        self.liked = fit.liked.take(users)
        kept = min(eval_set.depth + SPARE, items - 1)
        kept *= kept * len(users) <= MAX_KEPT
        held_out = eval_set.held_out.by_user.take(users)
        best, at_best, at_held_out = [], [], []
        for rows, scores in fit.blocks(users, items):
            pairs, seen = held_out.take(rows), eval_set.seen.take(rows)
            at_held_out.append(scores[pairs.row(), pairs.column])
            scores[seen.row(), seen.column] = -np.inf
            top = np.argpartition(scores, -kept - 1)[:, -kept - 1 :]
            top = np.take_along_axis(top, np.argsort(-np.take_along_axis(scores, top, 1)), 1)
            best.append(top[:, :-1].astype(np.int32))
            at_best.append(np.take_along_axis(scores, top, 1))
        self.best = Best(np.concatenate(best), np.concatenate(at_best))
        self.held_out = held_out._replace(value=np.concatenate(at_held_out))

    def result(self, fit: EaseFit, targets: Index) -> Result:
        """What `evaluated` gives for the clean fit with some users added."""
        users, seen, depth = self.eval_set.users, self.eval_set.seen, self.eval_set.depth
        scale, vector = self.fit.diagonal / fit.diagonal, fit.update / fit.diagonal[:, None]
        change = Change(scale, vector, summed(self.liked, fit.update))
        ranks = TargetRanks.of(summed(self.liked, fit.weights(targets)))
        ranks.above[:] = depth
        rest = positions(len(users))[~_beaten(self.best, change, ranks.score.max(axis=1), depth)]
        rest = rest[~_rank(self._leading(fit, change, rest), rest, targets, depth, ranks)]
        for rows, scores in fit.blocks(users[rest], len(fit.inverse)):
            own = rest[rows]
            _, ranks.above[own], ranks.tied[own] = rank_targets(
                scores, seen.take(own), targets, depth
            )
        leading = partial(self._leading, fit, change, positions(len(users)))
        return Result(ranks, _updated(self.held_out, change), fit=fit, leading=leading)

    def _leading(self, fit: EaseFit, change: Change, rows: Index) -> Rows:
        """The unrated items of those users that are above the bound, which is Cauchy-Schwarz's."""
        lengths = np.sqrt(np.einsum("ij,ij->i", change.vector, change.vector))
        order = np.argsort(-lengths).astype(np.int32)
        changed, others = order[:CHANGED], order[CHANGED:]
        # No scale is below 1, since added users can only lower the diagonal of P.
        clean = self.best.score[rows, -1]
        bound = np.maximum(clean, clean * change.scale[others].max(initial=1))
        norms = np.sqrt(np.einsum("ij,ij->i", change.users, change.users))[rows]
        bound += norms * lengths[others].max(initial=0) + 4 * TIE
        scores = summed(self.liked.take(rows), fit.weights(changed))
        return _above(self.best, change, self.eval_set.seen, rows, bound, changed, scores)


@vector_kernel
def _score(change: Change, user: int, item: int, clean: float) -> float:
    """O(added users)."""
    total = 0.0
    for added in range(change.vector.shape[1]):
        total += change.users[user, added] * change.vector[item, added]
    return float(total + clean * change.scale[item])


@kernel
def _updated(pairs: Rows, change: Change) -> Floats:
    """The new scores of unrated pairs, whose values are the clean ones. O(pairs x added users)."""
    scores = np.empty(len(pairs.value))
    for user in range(len(pairs.start) - 1):
        for entry in range(pairs.start[user], pairs.start[user + 1]):
            scores[entry] = _score(change, user, pairs.column[entry], pairs.value[entry])
    return scores


@kernel
def _beaten(best: Best, change: Change, score: Floats, depth: int) -> Flags:
    """For each user, whether `depth` of the clean best beat `score`. O(kept x added users) each."""
    beaten = np.zeros(len(score), np.bool_)
    for user in range(len(score)):
        above = 0
        for place, item in enumerate(best.item[user]):
            above += _score(change, user, item, best.score[user, place]) - score[user] > TIE
            beaten[user] = above == depth
            if beaten[user] or place >= 2 * depth:
                break
    return beaten


@kernel
def _above(
    best: Best,
    change: Change,
    seen: Rows,
    rows: Index,
    bound: Floats,
    changed: Index,
    scores: Floats,
) -> Rows:
    """The unrated items above each bound, among the clean best and those with given `scores`.

    O(kept x added users) a user.
    """
    room, size = len(rows) * (best.item.shape[1] + len(changed)), 0
    start, column, value = (
        np.zeros(len(rows) + 1, np.int64),
        np.empty(room, np.int32),
        np.empty(room),
    )
    is_changed = np.zeros(len(change.scale), np.bool_)
    is_changed[changed] = True
    for line, user in enumerate(rows):
        for place, item in enumerate(changed):
            if scores[line, place] > bound[line] and competes(seen, user, item, -1):
                column[size], value[size] = item, scores[line, place]
                size += 1
        for place, item in enumerate(best.item[user]):
            column[size], value[size] = item, _score(change, user, item, best.score[user, place])
            size += (value[size] > bound[line]) & ~is_changed[item]
        start[line + 1] = size
    return Rows(start, column[:size], value[:size])


@kernel
def _rank(leading: Rows, rows: Index, targets: Index, depth: int, ranks: TargetRanks) -> Flags:
    """Rank the targets among the leading items. True for the users whose ranks that settles.

    O(entries x targets).
    """
    is_settled = np.ones(len(rows), np.bool_)
    for line, user in enumerate(rows):
        for place, target in enumerate(targets):
            ranks.above[user, place], is_known = 0, False
            for entry in range(leading.start[line], leading.start[line + 1]):
                score = leading.value[entry]
                is_known |= ranks.score[user, place] - score > TIE
                if leading.column[entry] != target and count_item(ranks, user, place, score, depth):
                    is_known = True
                    break
            is_settled[line] &= is_known
    return is_settled
