"""Rank the targets after an update of EASE, without scoring every item for every user.

A user's best items in the clean fit mostly stay high. If `depth` of them still beat a target, it is
in no list of that user. Only the other users get all their scores, so the result is exact.
"""

import numpy as np

from shillbench.core.arrays import Floats, Index, Rows, positions, starts
from shillbench.core.kernels import vector_kernel
from shillbench.core.ranking import TIE, TargetRanks, rank_targets
from shillbench.models.base import EvaluationSet, Result
from shillbench.models.ease.fit import EaseFit
from shillbench.models.shared.liked_rows import summed

SPARE = 6
"""How many of a user's best items are kept beyond `depth`, since an attack lowers some."""
MAX_KEPT = 1 << 26
"""If the best items of all users are more than this, none are kept."""


class CleanScores:
    """X P of the clean fit, at each user's best unrated items and at the held-out pairs."""

    def __init__(self, fit: EaseFit, eval_set: EvaluationSet) -> None:
        self.fit, self.eval_set = fit, eval_set
        users, items = eval_set.users, len(fit.inverse)
        self.liked = fit.liked.take(users)
        count = min(eval_set.depth + SPARE, items)
        count *= count * len(users) <= MAX_KEPT
        held_out = eval_set.held_out.by_user.take(users)
        best, at_best, at_held_out = [], [], []
        for rows, scores in fit.blocks(users, items):
            pairs, seen = held_out.take(rows), eval_set.seen.take(rows)
            at_held_out.append(scores[pairs.row(), pairs.column] * -fit.diagonal[pairs.column])
            scores[seen.row(), seen.column] = -np.inf  # Rated items then beat no target.
            top = np.argpartition(scores, -count)[:, items - count :].astype(np.int32)
            best.append(top.ravel())
            at_best.append((np.take_along_axis(scores, top, 1) * -fit.diagonal[top]).ravel())
        start = starts(np.full(len(users), count))
        self.best = Rows(start, np.concatenate(best), np.concatenate(at_best))
        self.held_out = held_out._replace(value=np.concatenate(at_held_out))

    def result(self, fit: EaseFit, targets: Index) -> Result:
        """What `evaluated` gives for the clean fit with some users added."""
        users, seen, depth = self.eval_set.users, self.eval_set.seen, self.eval_set.depth
        best, predictions = _updated(self.liked, self.best, self.held_out, fit.update, fit.diagonal)
        best = best.reshape(len(users), -1)
        ranks = TargetRanks.of(summed(self.liked, fit.weights(targets)))
        ranks.above[:] = depth
        beaten = (best > ranks.score.max(axis=1, keepdims=True) + TIE).sum(axis=1) >= depth
        rest = positions(len(users))[~beaten]
        for rows, scores in fit.blocks(users[rest], len(fit.inverse)):
            own = rest[rows]
            _, ranks.above[own], ranks.tied[own] = rank_targets(
                scores, seen.take(own), targets, depth
            )
        return Result(ranks, predictions, fit=fit)


@vector_kernel
def _updated(
    liked: Rows, best: Rows, held_out: Rows, update: Floats, diagonal: Floats
) -> tuple[Floats, Floats]:
    """The new scores of both sets of pairs: (X U U' - X P) / diagonal, where U is the update.

    O((positives + pairs) x added users).
    """
    scores = np.empty(len(best.value)), np.empty(len(held_out.value))
    own = np.empty(update.shape[1])
    for user in range(len(liked.start) - 1):
        own[:] = 0
        for item in liked.column[liked.start[user] : liked.start[user + 1]]:
            for added in range(len(own)):
                own[added] += update[item, added]
        for which, pairs in enumerate((best, held_out)):
            for entry in range(pairs.start[user], pairs.start[user + 1]):
                item, total = pairs.column[entry], 0.0
                for added in range(len(own)):
                    total += own[added] * update[item, added]
                scores[which][entry] = (total - pairs.value[entry]) / diagonal[item]
    return scores
