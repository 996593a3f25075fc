"""Exact item_knn results after many injections, scoring few items.

Items are scanned by descending bias, in tiles of 64 whose similarities all injections share. For
each user whose rank is still open, `compare` bounds the whole tile's scores at once, and only the
items whose bounds enclose the target's score are scored exactly.
"""

from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Counts, Floats, Index, Int, Rows
from shillbench.core.kernels import inline_kernel, lean_kernel
from shillbench.core.ranking import TargetRanks, count_above, count_item
from shillbench.models.base import EvaluationSet, Result
from shillbench.models.item_knn.bounds import Thresholds, compare
from shillbench.models.item_knn.tile import LANES, Tile, add_fakes, fill, restore
from shillbench.models.shared.knn import MARGIN, KnnFit, Refitted
from shillbench.models.shared.neighbours import Candidates, estimate, top_k_sums
from shillbench.models.shared.simd import count_bits


class Query(NamedTuple):
    """The `EvaluationSet` as kernels take it, with their buffers."""

    k: int
    depths: Index
    own: Rows
    pairs: Rows
    """The held-out pairs by item. A pair's value is its position in the predictions."""
    seen: Counts
    """For each user, a bit for each item of the current tile that they have rated."""
    open_users: Counts
    """Room for those whose rank the current tile may change."""
    candidates: Candidates


class Refit(NamedTuple):
    """One injection, and its result so far."""

    target: int
    by_item: Rows
    by_fake: Rows
    thresholds: Thresholds
    ranks: TargetRanks
    predictions: Floats


def refit_results(
    fit: KnnFit, injections: Refitted, eval_set: EvaluationSet, depths: Index
) -> list[Result]:
    """`KnnFit.refit_results`.

    O(Pearson between all items + injections x ratings x items / lanes), less with early stopping.
    """
    known, items, users = fit.known, len(fit.known.items), len(eval_set.users)
    pairs = eval_set.held_out.by_user.take(eval_set.users)
    pairs = pairs._replace(value=np.arange(len(pairs.value), dtype=np.float64)).transposed(items)
    buffers = np.empty(users, np.int64), np.empty(users, np.int64), Candidates.of(items)
    query = Query(fit.k, depths, fit.own.take(eval_set.users), pairs, *buffers)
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
        fill(tile, targets, known.by_item, known.by_user)
        _score_target(query, tile, targets, refits[-1])

    order, seen = np.argsort(-fit.biases.item).astype(np.int32), eval_set.seen.transposed(items)
    for lanes in np.split(order, range(LANES, items, LANES)):
        fill(tile, lanes, known.by_item, known.by_user)
        raters = seen.take(lanes)
        query.seen[:] = 0
        np.bitwise_or.at(query.seen, raters.column, np.int64(1) << raters.row())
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
def _count_tile(query: Query, tile: Tile, items: Index, refit: Refit) -> None:
    """Add a tile's items to one injection's ranks and predictions. O(ratings x lanes)."""
    add_fakes(tile, items, refit.by_item, refit.by_fake)
    thresholds, ranks, pairs = refit.thresholds, refit.ranks, query.pairs
    highest, others, count = -np.inf, 0, 0
    for lane, item in enumerate(items):
        tile.bias[lane] = thresholds.item_bias[item]
        highest = max(highest, thresholds.item_bias[item])
        others |= (item != refit.target) << lane
        for pair in range(pairs.start[item], pairs.start[item + 1]):
            score = _score(query, thresholds, tile.similarity[lane], pairs.column[pair], item)
            refit.predictions[int(pairs.value[pair])] = score
    for user, depth in enumerate(query.depths):
        is_beyond = highest + thresholds.ceiling[user] < thresholds.score[user] - MARGIN
        query.open_users[count] = user
        count += (ranks.above[user, 0] < depth) & (not is_beyond)
    for user in query.open_users[:count]:
        depth, competing = query.depths[user], others & ~query.seen[user]
        sure, possible = compare(tile, query.own, user, thresholds, query.k)
        is_done = count_above(ranks, user, 0, count_bits(sure & competing), depth)
        undecided = possible & competing & ~sure
        while undecided and not is_done:
            lane = count_bits(~undecided & (undecided - 1))  # The lowest bit's place.
            score = _score(query, thresholds, tile.similarity[lane], np.int32(user), items[lane])
            is_done, undecided = (
                count_item(ranks, user, 0, score, depth),
                undecided & (undecided - 1),
            )
    restore(tile, len(items))
