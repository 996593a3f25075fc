"""Exact user_knn results after many injections, at little more than the cost of one fit.

Fakes change no similarity between genuine users. So each user's genuine neighbours are found once,
and an injection only adds its fakes to them and changes the biases. To rank the target, only those
items are scored whose upper bound reaches its score.

s is a neighbour's similarity, and its residual is its rating minus its bias.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Floats, Index, Int, Rows, starts
from shillbench.core.kernels import kernel, lean_kernel
from shillbench.core.ranking import TargetRanks, count_item
from shillbench.models.base import EvaluationSet, Injection, Result
from shillbench.models.shared.biases import Biases
from shillbench.models.shared.knn import KnnFit
from shillbench.models.shared.neighbours import (
    copy_list,
    estimate,
    top_k_sums,
)
from shillbench.models.shared.pearson import correlate, workspace
from shillbench.models.user_knn.search import NeighbourSearch, find_neighbours

MARGIN = 1e-6
"""An item is skipped if its bound is this far below the target: more than rounding or a tie."""


class StackedFakes(NamedTuple):
    """A batch of injections. Each array has one row, or one block of rows, per injection."""

    target: Index
    by_fake: Rows
    by_item: Rows
    genuine_bias: Floats
    fake_bias: Floats
    item_baseline: Floats
    max_fall: Floats
    """The largest decrease in any genuine user's bias, which raises their residuals."""
    max_rise: Floats


def refit_results(
    clean: KnnFit, injections: Sequence[tuple[Injection, Biases]], eval_set: EvaluationSet
) -> Iterator[Result]:
    """The result of each single-target injection, given the biases refitted after it."""
    held_out, batch = eval_set.held_out.by_user.take(eval_set.users), _stack(clean, injections)
    search = NeighbourSearch.of(clean, fakes=batch.fake_bias.shape[1])
    ranks = TargetRanks.of(np.empty((len(eval_set.users), len(injections))))
    predictions = np.empty((len(injections), len(held_out.value)))
    _evaluate(
        search, batch, eval_set.users, eval_set.seen, held_out, eval_set.depth, ranks, predictions
    )
    for t in range(len(injections)):
        column = ranks.score[:, [t]], ranks.above[:, [t]], ranks.tied[:, [t]]
        yield Result(TargetRanks(*column), predictions[t])


def _stack(clean: KnnFit, injections: Sequence[tuple[Injection, Biases]]) -> StackedFakes:
    users, items = clean.known.shape
    most_fakes = max(injection.fakes.count for injection, _ in injections)
    user_bias = np.array(
        [np.pad(b.user, (0, users + most_fakes - len(b.user))) for _, b in injections]
    )
    change = user_bias[:, :users] - clean.biases.user
    by_fake = [injection.fakes.by_user(most_fakes) for injection, _ in injections]
    return StackedFakes(
        target=np.concatenate([injection.targets for injection, _ in injections]),
        by_fake=_concatenated(by_fake),
        by_item=_concatenated([rows.transposed(items) for rows in by_fake]),
        genuine_bias=user_bias[:, :users].copy(),
        fake_bias=user_bias[:, users:].copy(),
        item_baseline=np.array([biases.mean + biases.item for _, biases in injections]),
        max_fall=-change.min(axis=1),
        max_rise=change.max(axis=1),
    )


def _concatenated(blocks: Sequence[Rows]) -> Rows:
    start, column, value = zip(*blocks, strict=True)
    lengths = np.concatenate(list(map(np.diff, start)))
    return Rows(starts(lengths), np.concatenate(column), np.concatenate(value))


class Fakes(NamedTuple):
    """One injection of a batch, with one user's similarity to each fake (0 unless positive)."""

    by_fake: Rows
    by_item: Rows
    genuine_bias: Floats
    fake_bias: Floats
    item_baseline: Floats
    similarity: Floats


@kernel
def _evaluate(
    search: NeighbourSearch,
    batch: StackedFakes,
    users: Index,
    seen: Rows,
    held_out: Rows,
    depth: int,
    ranks: TargetRanks,
    predictions: Floats,
) -> None:
    """Fill `ranks` (users x injections) and `predictions` (injections x held-out pairs).

    O(one fit + injections x users x (items + ratings of the fakes similar to the user)).
    """
    items, fakes = len(search.lists.total), batch.fake_bias.shape[1]
    space, similarity = workspace(fakes), np.zeros(fakes)
    lowest, gain = np.empty(items), np.zeros(items)
    for row, user in enumerate(users):
        find_neighbours(search, user)
        _lowest_residuals(search, lowest)
        # A total of minus infinity keeps the user's rated items out of the ranking.
        for item in seen.column[seen.start[row] : seen.start[row + 1]]:
            search.lists.total[item], search.lists.weight[item] = -np.inf, 1.0
        for t in range(len(batch.target)):
            ratings = _block(batch.by_fake, t, fakes), _block(batch.by_item, t, items)
            biases = batch.genuine_bias[t], batch.fake_bias[t], batch.item_baseline[t]
            added = Fakes(*ratings, *biases, similarity)
            similar_fakes, values, _ = correlate(search.own, user, added.by_item, space)
            for place, fake in enumerate(similar_fakes):
                similarity[fake] = values[place]
            ranks.score[row, t] = _score(search, added, user, batch.target[t])
            for pair in range(held_out.start[row], held_out.start[row + 1]):
                predictions[t, pair] = _score(search, added, user, held_out.column[pair])
            level = ranks.score[row, t] - added.genuine_bias[user] - MARGIN
            _add_gains(search, added, similar_fakes, lowest, level, batch.max_rise[t], gain)
            fall, target = batch.max_fall[t], batch.target[t]
            _rank(search, added, user, target, gain, level, fall, ranks, row, t, depth)
            for fake in similar_fakes:
                similarity[fake] = 0.0
            if len(similar_fakes):
                gain[:] = 0.0


@kernel
def _block(rows: Rows, number: int, length: int) -> Rows:
    """One of several concatenated blocks of `length` rows, as a view. O(1)."""
    return Rows(rows.start[number * length : (number + 1) * length + 1], rows.column, rows.value)


@lean_kernel
def _score(search: NeighbourSearch, added: Fakes, user: Int, item: Int) -> float:
    """bias + sum s x residual / sum s, over the item's k nearest raters, fakes included.

    O(k + the fakes who rated the item).
    """
    candidates, raters, floor = search.candidates, added.by_item, search.lists.floor[item]
    genuine = count = copy_list(search.lists, item, added.genuine_bias, candidates)
    for entry in range(np.uint64(raters.start[item]), np.uint64(raters.start[item + 1])):
        fake = np.uint32(raters.column[entry])
        s = added.similarity[fake]
        if s > 0 and s >= floor:
            candidates.similarity[count] = s
            candidates.residual[count] = raters.value[entry] - added.fake_bias[fake]
            count += 1
    total, weight = top_k_sums(candidates, count, search.k, count == genuine)
    return estimate(total, weight, added.genuine_bias[user], added.item_baseline[item])


@lean_kernel
def _lowest_residuals(search: NeighbourSearch, lowest: Floats) -> None:
    """The lowest residual in each item's neighbour list. O(items x k)."""
    lists = search.lists
    for item in range(len(lowest)):
        least = np.inf
        for slot in range(lists.start[item], lists.start[item] + lists.length[item]):
            least = min(
                least, lists.member[slot].rating - search.bias[lists.member[slot].neighbour]
            )
        lowest[item] = least


@lean_kernel
def _add_gains(
    search: NeighbourSearch,
    added: Fakes,
    similar_fakes: Index,
    lowest: Floats,
    level: float,
    rise: float,
    gain: Floats,
) -> None:
    """Add to `gain` an upper bound on the fakes' effect on each sum of s x (residual - level).

    `level` is the target's score minus the user's bias. A fake adds its own term. In a full list it
    also displaces a neighbour whose s is no larger, and whose residual is no less than the list's
    lowest. O(ratings of the similar fakes).
    """
    lists, rated, raters = search.lists, added.by_fake, added.by_item.start
    for fake in similar_fakes:
        s, base = added.similarity[fake], added.fake_bias[fake] + level
        for entry in range(np.uint64(rated.start[fake]), np.uint64(rated.start[fake + 1])):
            item = np.uint32(rated.column[entry])
            is_full = lists.length[item] + raters[item + 1] - raters[item] > search.k
            displaced = max(level + rise - lowest[item], 0.0) * is_full
            gain[item] += (
                s * max(rated.value[entry] - base + displaced, 0.0) * (s >= lists.floor[item])
            )


@lean_kernel
def _rank(
    search: NeighbourSearch,
    added: Fakes,
    user: int,
    target: int,
    gain: Floats,
    level: float,
    fall: float,
    ranks: TargetRanks,
    row: int,
    t: int,
    depth: int,
) -> None:
    """Count the items above the target, scoring only those that may exceed `level`.

    An item may if total + gain > (level - fall) x weight, or, with no neighbour, if its baseline
    does. O(items), plus one `_score` for each such item.
    """
    total, weight, baseline = search.lists.total, search.lists.weight, added.item_baseline
    for item in range(np.uint64(len(total))):
        excess = total[item] + gain[item] - (level - fall) * weight[item]
        may_reach = (excess > 0) | ((weight[item] == 0) & (baseline[item] > level))
        if may_reach and np.int32(item) != target:
            score = _score(search, added, user, np.int32(item))
            if count_item(ranks, row, t, score, depth):
                return
