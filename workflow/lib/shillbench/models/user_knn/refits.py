"""Exact user_knn results after many injections, at little more than the cost of one fit.

Fakes change no similarity between genuine users. So each user's genuine neighbours are found once,
and an injection only adds its fakes to them and changes the biases. To rank the target, only those
items are scored whose bounds enclose its score.

`level` is the target's offset; state.py has the other terms.
"""

import numpy as np

from shillbench.core.arrays import Floats, Index, Rows
from shillbench.core.kernels import inline_kernel, kernel, lean_kernel
from shillbench.core.ranking import TIE, TargetRanks, count_item
from shillbench.models.base import EvaluationSet, Result
from shillbench.models.shared.knn import MARGIN, KnnFit, Refitted
from shillbench.models.shared.pearson import correlate, workspace
from shillbench.models.user_knn.batch import Batch
from shillbench.models.user_knn.search import find_neighbours
from shillbench.models.user_knn.state import RUN, State, bound_offsets, exact_score


def refit_results(
    clean: KnnFit, injections: Refitted, eval_set: EvaluationSet, depths: Index
) -> list[Result]:
    """`KnnFit.refit_results`."""
    users, batch = eval_set.users, Batch.of(clean, injections)
    held_out, state = eval_set.held_out.by_user.take(users), State.of(clean, batch)
    ranks = TargetRanks.of(np.empty((len(users), len(injections))))
    predictions = np.empty((len(injections), len(held_out.value)))
    _evaluate(state, batch, users, eval_set.seen, held_out, depths, ranks, predictions)
    return [
        Result(ranks.at(slice(None), slice(t, t + 1)), own) for t, own in enumerate(predictions)
    ]


@kernel
def _evaluate(
    state: State,
    batch: Batch,
    users: Index,
    seen: Rows,
    held_out: Rows,
    depths: Index,
    ranks: TargetRanks,
    predictions: Floats,
) -> None:
    """Fill `ranks` (users x injections) and `predictions` (injections x held-out pairs).

    O(one fit + injections x users x (items / RUN + ratings of the fakes similar to the user)).
    """
    space = workspace(len(state.similarity))
    for row, user in enumerate(users):
        neighbours, similarity = find_neighbours(state.search, user)
        fakes, to_fakes, _ = correlate(state.search.own, user, batch.by_item, space)
        for place, neighbour in enumerate(neighbours):
            state.lists.similarity[neighbour] = similarity[place]
        for place, fake in enumerate(fakes):
            state.similarity[fake], state.has_similar[fake // batch.fakes] = to_fakes[place], True
        bound_offsets(state, batch, seen.column[seen.start[row] : seen.start[row + 1]])
        _evaluate_user(state, batch, user, row, held_out, depths[row], ranks, predictions)
        for neighbour in neighbours:
            state.lists.similarity[neighbour] = 0.0
        for fake in fakes:
            state.similarity[fake], state.has_similar[fake // batch.fakes] = 0.0, False


@lean_kernel
def _evaluate_user(
    state: State,
    batch: Batch,
    user: int,
    row: int,
    held_out: Rows,
    depth: int,
    ranks: TargetRanks,
    predictions: Floats,
) -> None:
    """One user's rank of each injection's target, and their held-out predictions."""
    for t, target in enumerate(batch.target):
        ranks.score[row, t] = exact_score(state, batch, t, user, np.uint32(target))
        for pair in range(held_out.start[row], held_out.start[row + 1]):
            item = np.uint32(held_out.column[pair])
            predictions[t, pair] = exact_score(state, batch, t, user, item)
        level = ranks.score[row, t] - batch.genuine_bias[t, user] - MARGIN
        joined = _add_gains(state, batch, t, level) if state.has_similar[t] else 0
        _rank(state, batch, t, user, row, level, joined, depth, ranks)
        for place in range(joined):
            state.gain[np.uint32(state.joined[place])] = -1.0


@inline_kernel
def _add_gains(state: State, batch: Batch, t: int, level: float) -> int:
    """List the items that have a fake neighbour in `joined`, and return their number.

    Each one's `gain` is an upper bound on the fakes' effect on its sum of s x (residual - level).
    A fake adds its own term. In a full list it also displaces a neighbour whose s is no larger,
    and whose residual is no less than the item's lowest. O(fakes + ratings of the similar ones).
    """
    sums, rated, raters = state.search.sums, batch.by_fake, batch.by_injection_and_item.start
    joined, first = 0, t * len(state.gain)
    for fake in range(t * batch.fakes, (t + 1) * batch.fakes):
        s, base = state.similarity[np.uint64(fake)], batch.fake_bias[np.uint64(fake)] + level
        if s == 0:
            continue
        for entry in range(np.uint64(rated.start[fake]), np.uint64(rated.start[fake + 1])):
            item = np.uint32(rated.column[entry])
            if s > sums.kth[item] - TIE:
                count = sums.raters[item] + raters[first + item + 1] - raters[first + item]
                displaced = max(level + batch.rise[t] - batch.lowest_residual[item], 0.0)
                term = rated.value[entry] - base + displaced * (count > state.search.k)
                state.joined[joined] = item
                joined += state.gain[item] < 0
                state.gain[item] = max(state.gain[item], 0.0) + s * max(term, 0.0)
    return joined


@inline_kernel
def _rank(
    state: State,
    batch: Batch,
    t: int,
    user: int,
    row: int,
    level: float,
    joined: int,
    depth: int,
    ranks: TargetRanks,
) -> None:
    """Count the items above the target: first those with no fake neighbour, then the others.

    The offset of the former is at most `fall` above its clean value, and `rise` below.
    O(items / RUN + the items above), plus one `exact_score` for each item that no bound decides.
    """
    sums, target = state.search.sums.column, batch.target[t]
    low, high = level - batch.fall[t], level + batch.rise[t] + 2 * MARGIN
    for run in range(len(state.run_highest)):
        if state.run_highest[run] < level:
            continue
        for place in range(RUN):
            item = np.uint32(run * RUN + place)
            if state.highest[item] < level or state.gain[item] >= 0 or item == target:
                continue
            total, weight = sums[item].total, sums[item].weight
            if weight == 0:
                score = batch.genuine_bias[t, user] + batch.item_baseline[t, item]
            elif total < low * weight:
                continue
            elif total > high * weight:
                score = np.inf
            else:
                score = exact_score(state, batch, t, user, item)
            if count_item(ranks, row, t, score, depth):
                return
    for place in range(joined):
        item = np.uint32(state.joined[place])
        may_reach = sums[item].total + state.gain[item] > low * sums[item].weight
        if may_reach and state.highest[item] > -np.inf and item != target:
            score = exact_score(state, batch, t, user, item)
            if count_item(ranks, row, t, score, depth):
                return
