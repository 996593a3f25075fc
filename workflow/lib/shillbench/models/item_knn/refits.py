"""Exact item_knn results after many injections, scoring few items.

Items are scanned by descending bias, in tiles of 64 whose similarities all injections share. For
each user with fewer than `depth` items above the target, `shortlist` bounds the whole tile's scores
at once, and only the items whose bound reaches the target's score are scored exactly.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Floats, Index, Int, Rows
from shillbench.core.kernels import inline_kernel, kernel, lean_kernel
from shillbench.core.ranking import TargetRanks, competes, count_item
from shillbench.models.base import EvaluationSet, Injection, Result
from shillbench.models.item_knn.bounds import LANES, Thresholds, shortlist
from shillbench.models.item_knn.tile import Tile, add_fakes, load, restore
from shillbench.models.shared.biases import Biases
from shillbench.models.shared.knn import KnnFit
from shillbench.models.shared.neighbours import Candidates, estimate, top_k_sums


class Query(NamedTuple):
    """The `EvaluationSet` as kernels take it, with their buffers."""

    k: int
    depth: int
    own: Rows
    seen: Rows
    pairs: Rows
    """The held-out pairs by item. A pair's value is its position in the predictions."""
    candidates: Candidates
    queue: Index


class Refit(NamedTuple):
    """One injection, and its result so far."""

    target: int
    by_item: Rows
    by_fake: Rows
    thresholds: Thresholds
    ranks: TargetRanks
    predictions: Floats


def refit_results(
    fit: KnnFit, injections: Sequence[tuple[Injection, Biases]], eval_set: EvaluationSet
) -> list[Result]:
    """The result of each single-target injection, given the biases refitted after it.

    O(Pearson between all items + injections x ratings x items / lanes), less with early stopping.
    """
    known, items, users = fit.known, len(fit.known.items), len(eval_set.users)
    pairs = eval_set.held_out.by_user.take(eval_set.users)
    pairs = pairs._replace(value=np.arange(len(pairs.value), dtype=np.float64)).transposed(items)
    buffers = Candidates.of(items), np.empty((LANES, users + 1), np.int32)
    query = Query(
        fit.k, eval_set.depth, fit.own.take(eval_set.users), eval_set.seen, pairs, *buffers
    )
    tile, refits = Tile.of(items), []
    for (fakes, targets), biases in injections:
        by_fake, ranks = fakes.by_user(), TargetRanks.of(np.empty((users, 1)))
        thresholds = Thresholds.of(
            query.own, biases.item, biases.mean + biases.user[eval_set.users], ranks
        )
        outputs = ranks, np.empty(len(pairs.value))
        refits.append(
            Refit(int(targets[0]), by_fake.transposed(items), by_fake, thresholds, *outputs)
        )
        load(tile, targets, known.by_item, known.by_user)
        _score_target(query, tile, targets, refits[-1])

    order = np.argsort(-fit.biases.item).astype(np.int32)
    for first in range(0, items, LANES):
        lanes = order[first : first + LANES]
        load(tile, lanes, known.by_item, known.by_user)
        for refit in refits:
            _count_tile(query, tile, lanes, refit)
    return [Result(refit.ranks, refit.predictions) for refit in refits]


@inline_kernel
def _score(query: Query, thresholds: Thresholds, similarity: Floats, user: Int, item: Int) -> float:
    """bias + sum s x residual / sum s, over the k most similar items that the user rated.

    `similarity` has the item's s to every item. O(the user's ratings).
    """
    own, candidates, count = query.own, query.candidates, np.uint64(0)
    for entry in range(np.uint64(own.start[user]), np.uint64(own.start[user + 1])):
        other = np.uint32(own.column[entry])
        candidates.similarity[count] = similarity[other]
        candidates.residual[count] = own.value[entry] - thresholds.item_bias[other]
        count += np.uint64(similarity[other] > 0)
    total, weight = top_k_sums(candidates, int(np.int64(count)), query.k, 0.0)
    return estimate(total, weight, thresholds.item_bias[item], thresholds.baseline[user])


@lean_kernel
def _score_target(query: Query, tile: Tile, target: Index, refit: Refit) -> None:
    """Score the target, the tile's only item, for every user. O(the users' ratings)."""
    add_fakes(tile, target, refit.by_item, refit.by_fake)
    for user in range(len(refit.thresholds.score)):
        refit.thresholds.score[user] = _score(
            query, refit.thresholds, tile.similarity[0], np.int32(user), target[0]
        )
    restore(tile, len(target))


@lean_kernel
def _count_queued(query: Query, similarity: Floats, item: int, users: Index, refit: Refit) -> None:
    """Count one item in its queued users' ranks, and predict its held-out pairs.

    O(the ratings of those users).
    """
    ranks, pairs = refit.ranks, query.pairs
    for queued in users:
        user = np.int32(max(queued, ~queued))
        if ranks.above[user, 0] < query.depth and competes(query.seen, user, item, refit.target):
            score = (
                np.inf if queued < 0 else _score(query, refit.thresholds, similarity, user, item)
            )
            count_item(ranks, user, 0, score, query.depth)
    for pair in range(pairs.start[item], pairs.start[item + 1]):
        score = _score(query, refit.thresholds, similarity, pairs.column[pair], item)
        refit.predictions[int(pairs.value[pair])] = score


@kernel
def _count_tile(query: Query, tile: Tile, items: Index, refit: Refit) -> None:
    """Add a tile's items to one injection's ranks and predictions. O(ratings x lanes)."""
    add_fakes(tile, items, refit.by_item, refit.by_fake)
    above = refit.ranks.above
    queued = shortlist(
        tile.single, items, query.own, refit.thresholds, query.k, above, query.depth, query.queue
    )
    for lane, item in enumerate(items):
        _count_queued(query, tile.similarity[lane], item, query.queue[lane, : queued[lane]], refit)
    restore(tile, len(items))
