"""Rank the targets after an update of EASE, without scoring every item for every user.

A user's best items in the clean fit are scored again, and so are the items that the update changes
most. All other items stay below a bound. A user gets all scores only if the target is below that
bound too, and fewer than `depth` items are known to beat it. So the result is exact.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Flags, Floats, Index, Rows, positions, stacked
from shillbench.core.kernels import kernel, lean_kernel, vector_kernel
from shillbench.core.ranking import TIE, TargetRanks, competes, count_item, rank_targets
from shillbench.models.base import BLOCK_SCORES, EvaluationSet, Result
from shillbench.models.ease.fit import EaseFit
from shillbench.models.shared.ceilings import norms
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
    changed: Index
    """The items with the longest vectors."""
    weights: Floats
    """Their columns of B."""
    other_scale: float
    other_length: float
    """The largest scale and the longest vector of all other items."""

    @classmethod
    def of(cls, clean: EaseFit, fit: EaseFit) -> "Change":
        scale, vector = clean.diagonal / fit.diagonal, fit.update / fit.diagonal[:, None]
        lengths = norms(vector)
        changed, others = np.split(np.argsort(-lengths).astype(np.int32), [CHANGED])
        largest = scale[others].max(initial=1), lengths[others].max(initial=0)
        return cls(scale, vector, changed, fit.weights(changed), *largest)


class Block(NamedTuple):
    """Consecutive users. X U, where U is the update, is too large to hold for all of them."""

    rows: Index
    sums: Floats
    """Their rows of X U."""


def kept_items(users: int, items: int, depth: int) -> int:
    """How many of each user's best items `CleanScores` holds."""
    kept = min(depth + SPARE, items - 1)
    return kept if kept * users <= MAX_KEPT else 0


class CleanScores:
    """The clean fit's scores of each user's best unrated items, and of the held-out pairs."""

    def __init__(self, fit: EaseFit, eval_set: EvaluationSet) -> None:
        self.fit, self.eval_set = fit, eval_set
        users, items = eval_set.users, len(fit.inverse)
        self.liked = fit.liked.take(users)
        kept = kept_items(len(users), items, eval_set.depth)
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
        change = Change.of(self.fit, fit)
        ranks = TargetRanks.of(summed(self.liked, fit.weights(targets)))
        ranks.above[:] = depth
        predictions, unsettled = np.empty(len(self.held_out.value)), []
        for block in self._blocks(fit):
            _update(self.held_out, change, block, predictions)
            highest = ranks.score[block.rows].max(axis=1)
            rest = block.rows[~_beaten(self.best, change, block, highest, depth)]
            is_settled = _rank(self._leading(change, block, rest), rest, targets, depth, ranks)
            unsettled.append(rest[~is_settled])
        rest = np.concatenate(unsettled)
        for rows, scores in fit.blocks(users[rest], len(fit.inverse)):
            own = rest[rows]
            _, ranks.above[own], ranks.tied[own] = rank_targets(
                scores, seen.take(own), targets, depth
            )
        return Result(ranks, predictions, fit=fit, leading=partial(self._all_leading, fit, change))

    def _blocks(self, fit: EaseFit) -> Iterator[Block]:
        users, step = len(self.eval_set.users), BLOCK_SCORES // (fit.update.shape[1] + CHANGED)
        for rows in np.split(positions(users), range(step, users, step)):
            yield Block(rows, summed(self.liked.take(rows), fit.update))

    def _all_leading(self, fit: EaseFit, change: Change) -> Rows:
        return stacked([self._leading(change, block, block.rows) for block in self._blocks(fit)])

    def _leading(self, change: Change, block: Block, rows: Index) -> Rows:
        """The unrated items of those users that are above the bound, which is Cauchy-Schwarz's."""
        # No scale is below 1, since added users can only lower the diagonal of P.
        clean = self.best.score[rows, -1]
        bound = np.maximum(clean, clean * change.other_scale)
        bound += norms(block.sums[rows - block.rows[0]]) * change.other_length + 4 * TIE
        scores = summed(self.liked.take(rows), change.weights)
        return _above(self.best, change, block, self.eval_set.seen, rows, bound, scores)


@vector_kernel
def _score(change: Change, block: Block, user: int, item: int, clean: float) -> float:
    """O(added users)."""
    total, line = 0.0, np.uint64(user - block.rows[0])
    for added in range(change.vector.shape[1]):
        total += block.sums[line, added] * change.vector[item, added]
    return float(total + clean * change.scale[item])


@lean_kernel
def _update(pairs: Rows, change: Change, block: Block, scores: Floats) -> None:
    """The new scores of unrated pairs, whose values are the clean ones. O(pairs x added users)."""
    for user in block.rows:
        for entry in range(pairs.start[user], pairs.start[user + 1]):
            scores[entry] = _score(change, block, user, pairs.column[entry], pairs.value[entry])


@kernel
def _beaten(best: Best, change: Change, block: Block, score: Floats, depth: int) -> Flags:
    """For each user, whether `depth` of the clean best beat `score`. O(kept x added users) each."""
    beaten = np.zeros(len(score), np.bool_)
    for line, user in enumerate(block.rows):
        above = 0
        for place, item in enumerate(best.item[user]):
            above += _score(change, block, user, item, best.score[user, place]) - score[line] > TIE
            beaten[line] = above == depth
            if beaten[line] or place >= 2 * depth:
                break
    return beaten


@kernel
def _above(
    best: Best, change: Change, block: Block, seen: Rows, rows: Index, bound: Floats, scores: Floats
) -> Rows:
    """The unrated items above each bound, among the clean best and the changed, of given `scores`.

    O(kept x added users) a user.
    """
    room, size = len(rows) * (best.item.shape[1] + len(change.changed)), 0
    start, column, value = (
        np.zeros(len(rows) + 1, np.int64),
        np.empty(room, np.int32),
        np.empty(room),
    )
    is_changed = np.zeros(len(change.scale), np.bool_)
    is_changed[change.changed] = True
    for line, user in enumerate(rows):
        for place, item in enumerate(change.changed):
            if scores[line, place] > bound[line] and competes(seen, user, item, -1):
                column[size], value[size] = item, scores[line, place]
                size += 1
        for place, item in enumerate(best.item[user]):
            column[size] = item
            value[size] = _score(change, block, user, item, best.score[user, place])
            size += (value[size] > bound[line]) & ~is_changed[item]
        start[line + 1] = size
    return Rows(start, column[:size].copy(), value[:size].copy())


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
