"""item_knn's rank of a target after each of many injections, exactly, with few rivals scored.

Items are met a tile at a time, from the highest bias down, and each tile serves all the injections.
For each user whose rank is still open, a bound covers the whole tile at once, and only what passes
it is scored.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Floats, Index, Int, Rows
from shillbench.core.kernels import inline_kernel, kernel, lean_kernel
from shillbench.core.ranking import TargetRanks, is_rival, tally
from shillbench.models.base import EvaluationSet, Injection, Result
from shillbench.models.item_knn.bounds import LANES, Goals, shortlist
from shillbench.models.item_knn.tile import Tile, inject, load, withdraw
from shillbench.models.shared.biases import Biases
from shillbench.models.shared.knn import KnnFit
from shillbench.models.shared.neighbours import Pool, estimate, pool_sums


class Asked(NamedTuple):
    """The exam, as kernels take it."""

    k: int
    depth: int
    own: Rows
    seen: Rows
    pairs: Rows
    """The held-out pairs by item. A pair's value is its place in the answer."""
    pool: Pool
    queue: Index


class Case(NamedTuple):
    """One injection, and its answer so far."""

    target: int
    by_item: Rows
    by_fake: Rows
    goals: Goals
    ranks: TargetRanks
    predictions: Floats


def sieve(
    fit: KnnFit, injections: Sequence[tuple[Injection, Biases]], eval_set: EvaluationSet
) -> list[Result]:
    """The answers to trials that have one target each, given the biases after each.

    O(Pearson between the items + trials x ratings x items / lanes), less as ranks are settled.
    """
    known, items, users = fit.known, len(fit.known.items), len(eval_set.users)
    pairs = eval_set.held_out.by_user.take(eval_set.users)
    pairs = pairs._replace(value=np.arange(len(pairs.value), dtype=np.float64)).transposed(items)
    room = Pool.of(items), np.empty((LANES, users + 1), np.int32)
    asked = Asked(fit.k, eval_set.depth, fit.own.take(eval_set.users), eval_set.seen, pairs, *room)
    tile, cases = Tile.of(items), []
    for (fakes, targets), biases in injections:
        by_fake, ranks = fakes.by_user(), TargetRanks.of(np.empty((users, 1)))
        goals = Goals.of(asked.own, biases.item, biases.mean + biases.user[eval_set.users], ranks)
        answer = ranks, np.empty(len(pairs.value))
        cases.append(Case(int(targets[0]), by_fake.transposed(items), by_fake, goals, *answer))
        load(tile, targets, known.by_item, known.by_user)
        _score_target(asked, tile, targets, cases[-1])

    order = np.argsort(-fit.biases.item).astype(np.int32)
    for first in range(0, items, LANES):
        lanes = order[first : first + LANES]
        load(tile, lanes, known.by_item, known.by_user)
        for case in cases:
            _meet(asked, tile, lanes, case)
    return [Result(case.ranks, case.predictions) for case in cases]


@inline_kernel
def _score(asked: Asked, goals: Goals, similarity: Floats, user: Int, item: Int) -> float:
    """The exact score, given the item's similarity to every item."""
    own, pool, count = asked.own, asked.pool, np.uint64(0)
    for entry in range(np.uint64(own.start[user]), np.uint64(own.start[user + 1])):
        other = np.uint32(own.column[entry])
        pool.similarity[count] = similarity[other]
        pool.residual[count] = own.value[entry] - goals.item_bias[other]
        count += np.uint64(similarity[other] > 0)
    total, weight = pool_sums(pool, int(np.int64(count)), asked.k, False)
    return estimate(total, weight, goals.item_bias[item], goals.baseline[user])


@lean_kernel
def _score_target(asked: Asked, tile: Tile, target: Index, case: Case) -> None:
    inject(tile, target, case.by_item, case.by_fake)
    for user in range(len(case.goals.score)):
        case.goals.score[user] = _score(
            asked, case.goals, tile.similarity[0], np.int32(user), target[0]
        )
    withdraw(tile, len(target))


@lean_kernel
def _settle(asked: Asked, similarity: Floats, item: int, users: Index, case: Case) -> None:
    """Score one item for the users queued for it, and for its held-out pairs."""
    ranks, pairs = case.ranks, asked.pairs
    for queued in users:
        user = np.int32(max(queued, ~queued))
        if ranks.above[user, 0] < asked.depth and is_rival(asked.seen, user, item, case.target):
            rival = np.inf if queued < 0 else _score(asked, case.goals, similarity, user, item)
            tally(ranks, user, 0, rival, asked.depth)
    for pair in range(pairs.start[item], pairs.start[item + 1]):
        score = _score(asked, case.goals, similarity, pairs.column[pair], item)
        case.predictions[int(pairs.value[pair])] = score


@kernel
def _meet(asked: Asked, tile: Tile, items: Index, case: Case) -> None:
    inject(tile, items, case.by_item, case.by_fake)
    above = case.ranks.above
    queued = shortlist(
        tile.rough, items, asked.own, case.goals, asked.k, above, asked.depth, asked.queue
    )
    for lane, item in enumerate(items):
        _settle(asked, tile.similarity[lane], item, asked.queue[lane, : queued[lane]], case)
    withdraw(tile, len(items))
