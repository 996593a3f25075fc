"""A fit of `item_cosine`, which ranks a target without adding up all of a user's scores."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Floats, Index, Int, Rows
from shillbench.core.kernels import inline_kernel, kernel, lean_kernel
from shillbench.core.ranking import TIE, TargetRanks
from shillbench.data.ratings import Ratings
from shillbench.models.base import EvaluationSet, Fit, Result

FIRST_NEIGHBOURS = 32
"""In a cell an item's nearest neighbours come first, and so many often settle a rank."""


class Pairs(NamedTuple):
    """An `EvaluationSet` laid out for the kernels, with its users numbered from 0."""

    liked: Rows
    likers: Rows
    seen: Rows
    held_out: Rows
    depth: int

    @classmethod
    def of(cls, liked: Rows, eval_set: EvaluationSet) -> "Pairs":
        own, held_out = liked.take(eval_set.users), eval_set.held_out
        likers, pairs = own.transposed(len(held_out.items)), held_out.by_user.take(eval_set.users)
        return cls(own, likers, eval_set.seen, pairs, eval_set.depth)


@dataclass(frozen=True, eq=False)
class ItemCosineFit(Fit):
    """Each item that a user likes adds its similarity to the score of each of its neighbours."""

    liked: Rows
    neighbours: Rows

    def scores(self, users: Index) -> Floats:
        return _scores(self.liked.take(users), self.neighbours)

    def answer(self, eval_set: EvaluationSet, targets: Index) -> Result:
        return self.result(Pairs.of(self.liked, eval_set), targets)

    def result(self, pairs: Pairs, targets: Index) -> Result:
        """The `answer` for an evaluation set that is already laid out."""
        ranks = TargetRanks.of(np.zeros((len(pairs.liked.start) - 1, len(targets))))
        predictions = np.zeros(len(pairs.held_out.column))
        items = len(self.neighbours.start) - 1
        _score_pairs(pairs, self.neighbours, targets, np.zeros(items), ranks.score, predictions)
        _rank(pairs, self.neighbours, np.zeros(items), np.empty(items + 1, np.int32), ranks)
        return Result(ranks, predictions)

    def fold_in(self, removed: Ratings) -> Fit:
        """The same similarities, summed over the removed users' positives."""
        return replace(self, liked=self.liked.merged(removed.liked().by_user))


@kernel
def _scores(liked: Rows, neighbours: Rows) -> Floats:
    """users x items. O(positives x k)."""
    scores = np.zeros((len(liked.start) - 1, len(neighbours.start) - 1))
    for user, own in enumerate(scores):
        for item in liked.column[liked.start[user] : liked.start[user + 1]]:
            for entry in _entries(neighbours, item):
                own[np.uint32(neighbours.column[entry])] += neighbours.value[entry]
    return scores


@lean_kernel
def _score_pairs(
    pairs: Pairs, neighbours: Rows, targets: Index, row: Floats, scores: Floats, predictions: Floats
) -> None:
    """Score the targets and the held-out pairs, with each item's similarities spread in `row`.

    O(items x k + the sum over users of positives x (targets + held-out pairs)).
    """
    likers, held_out = pairs.likers, pairs.held_out
    for item in range(len(row)):
        for entry in _entries(neighbours, item):
            row[np.uint32(neighbours.column[entry])] = neighbours.value[entry]
        for user in likers.column[likers.start[item] : likers.start[item + 1]]:
            for place, target in enumerate(targets):
                scores[user, place] += row[target]
            for entry in _entries(held_out, user):
                predictions[entry] += row[np.uint32(held_out.column[entry])]
        for entry in _entries(neighbours, item):
            row[np.uint32(neighbours.column[entry])] = 0


@lean_kernel
def _rank(
    pairs: Pairs, neighbours: Rows, total: Floats, touched: Index, ranks: TargetRanks
) -> None:
    """Count the items above each target, and those tied. O(positives x k x targets) at worst."""
    for user in range(len(ranks.score)):
        seen = pairs.seen.column[pairs.seen.start[user] : pairs.seen.start[user + 1]]
        for item in seen:
            total[item] = -np.inf
        for place, score in enumerate(ranks.score[user]):
            for most in (FIRST_NEIGHBOURS, len(total)):
                above, size = _add_up(pairs, neighbours, user, score, most, total, touched)
                # Unrated items that nothing was added to score 0.
                tied = len(total) - len(seen) - size if score <= TIE else 0
                for item in touched[:size]:
                    tied += abs(total[item] - score) <= TIE
                    total[item] = 0
                if above == pairs.depth:
                    break
            ranks.above[user, place] = above
            ranks.tied[user, place] = max(tied, 1) if above < pairs.depth else 1
        for item in seen:
            total[item] = 0


@inline_kernel
def _add_up(
    pairs: Pairs,
    neighbours: Rows,
    user: int,
    score: float,
    most: int,
    total: Floats,
    touched: Index,
) -> tuple[int, int]:
    """Add up a user's scores until `depth` exceed `score`, which is final as no term is negative.

    It takes the first `most` neighbours of each item.
    Returns how many exceed it, and how many items are listed in `touched`.
    """
    above, size, liked = 0, 0, pairs.liked
    for item in liked.column[liked.start[user] : liked.start[user + 1]]:
        first, end = neighbours.start[item], neighbours.start[item + 1]
        for entry in range(np.uint64(first), np.uint64(min(end, first + most))):
            other = np.uint32(neighbours.column[entry])
            before = total[other]
            after = before + neighbours.value[entry]
            total[other] = after
            touched[np.uint64(size)] = other
            size += before == 0
            above += (before - score <= TIE) & (after - score > TIE)
            if above == pairs.depth:
                return above, size
    return above, size


@inline_kernel
def _entries(rows: Rows, row: Int) -> range:
    return range(np.uint64(rows.start[row]), np.uint64(rows.start[row + 1]))
