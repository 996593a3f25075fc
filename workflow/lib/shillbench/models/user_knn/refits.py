"""user_knn after many injections, exactly, for little more than the price of one fit.

Fakes change no similarity between genuine users. So each user's genuine neighbours are found
once, and an injection only adds its fakes to them and moves the biases. Of the target's rivals,
only those are scored that a bound cannot rule out.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Floats, Index, Int, Rows, starts
from shillbench.core.kernels import kernel, lean_kernel
from shillbench.core.ranking import TargetRanks, tally
from shillbench.models.base import EvaluationSet, Injection, Result
from shillbench.models.shared.biases import Biases
from shillbench.models.shared.knn import KnnFit
from shillbench.models.shared.neighbours import (
    estimate,
    pool_sums,
    pour,
)
from shillbench.models.shared.pearson import correlate, workspace
from shillbench.models.user_knn.nearest import Neighbourhood, survey

MARGIN = 1e-6
"""By how much a bound must rule a rival out: far more than rounding error or a tie."""


class StackedFakes(NamedTuple):
    """Several trials. Each array has one row, or one run of rows, per trial."""

    target: Index
    by_fake: Rows
    by_item: Rows
    genuine_bias: Floats
    fake_bias: Floats
    item_baseline: Floats
    most_fall: Floats
    """The most by which any genuine user's bias fell, which raises their residuals."""
    most_rise: Floats


def answer_trials(
    clean: KnnFit, injections: Sequence[tuple[Injection, Biases]], eval_set: EvaluationSet
) -> Iterator[Result]:
    """The answers to trials that have one target each, given the biases after each."""
    held_out, batch = eval_set.held_out.by_user.take(eval_set.users), _stack(clean, injections)
    near = Neighbourhood.of(clean, fakes=batch.fake_bias.shape[1])
    ranks = TargetRanks.of(np.empty((len(eval_set.users), len(injections))))
    predictions = np.empty((len(injections), len(held_out.value)))
    _answer(
        near, batch, eval_set.users, eval_set.seen, held_out, eval_set.depth, ranks, predictions
    )
    for t in range(len(injections)):
        column = ranks.score[:, [t]], ranks.above[:, [t]], ranks.tied[:, [t]]
        yield Result(TargetRanks(*column), predictions[t])


def _stack(clean: KnnFit, injections: Sequence[tuple[Injection, Biases]]) -> StackedFakes:
    users, items = clean.known.shape
    room = max(injection.fakes.count for injection, _ in injections)
    user_bias = np.array([np.pad(b.user, (0, users + room - len(b.user))) for _, b in injections])
    change = user_bias[:, :users] - clean.biases.user
    by_fake = [injection.fakes.by_user(room) for injection, _ in injections]
    return StackedFakes(
        target=np.concatenate([injection.targets for injection, _ in injections]),
        by_fake=_one_after_another(by_fake),
        by_item=_one_after_another([rows.transposed(items) for rows in by_fake]),
        genuine_bias=user_bias[:, :users].copy(),
        fake_bias=user_bias[:, users:].copy(),
        item_baseline=np.array([biases.mean + biases.item for _, biases in injections]),
        most_fall=-change.min(axis=1),
        most_rise=change.max(axis=1),
    )


def _one_after_another(blocks: Sequence[Rows]) -> Rows:
    start, column, value = zip(*blocks, strict=True)
    lengths = np.concatenate(list(map(np.diff, start)))
    return Rows(starts(lengths), np.concatenate(column), np.concatenate(value))


class Fakes(NamedTuple):
    """One of `StackedFakes`, with one user's similarity to each fake (0 unless positive)."""

    by_fake: Rows
    by_item: Rows
    genuine_bias: Floats
    fake_bias: Floats
    item_baseline: Floats
    similarity: Floats


@kernel
def _answer(
    near: Neighbourhood,
    batch: StackedFakes,
    users: Index,
    seen: Rows,
    held_out: Rows,
    depth: int,
    ranks: TargetRanks,
    predictions: Floats,
) -> None:
    """O(one fit + trials x users x (items + the ratings of the fakes who resemble the user))."""
    items, fakes = len(near.lists.total), batch.fake_bias.shape[1]
    space, similarity = workspace(fakes), np.zeros(fakes)
    lowest, gain = np.empty(items), np.zeros(items)
    for row, user in enumerate(users):
        survey(near, user)
        _lowest_residuals(near, lowest)
        for item in seen.column[seen.start[row] : seen.start[row + 1]]:
            near.lists.total[item], near.lists.weight[item] = -np.inf, 1.0
        for t in range(len(batch.target)):
            ratings = _run(batch.by_fake, t, fakes), _run(batch.by_item, t, items)
            biases = batch.genuine_bias[t], batch.fake_bias[t], batch.item_baseline[t]
            added = Fakes(*ratings, *biases, similarity)
            friends, values, _ = correlate(near.own, user, added.by_item, space)
            for place, fake in enumerate(friends):
                similarity[fake] = values[place]
            ranks.score[row, t] = _score(near, added, user, batch.target[t])
            for pair in range(held_out.start[row], held_out.start[row + 1]):
                predictions[t, pair] = _score(near, added, user, held_out.column[pair])
            level = ranks.score[row, t] - added.genuine_bias[user] - MARGIN
            _add_gains(near, added, friends, lowest, level, batch.most_rise[t], gain)
            fall, target = batch.most_fall[t], batch.target[t]
            _rank(near, added, user, target, gain, level, fall, ranks, row, t, depth)
            for fake in friends:
                similarity[fake] = 0.0
            if len(friends):
                gain[:] = 0.0


@kernel
def _run(rows: Rows, run: int, length: int) -> Rows:
    return Rows(rows.start[run * length : (run + 1) * length + 1], rows.column, rows.value)


@lean_kernel
def _score(near: Neighbourhood, added: Fakes, user: Int, item: Int) -> float:
    """The exact score, from the item's genuine list and the fakes who rated it."""
    pool, raters, floor = near.pool, added.by_item, near.lists.floor[item]
    genuine = count = pour(near.lists, item, added.genuine_bias, pool)
    for entry in range(np.uint64(raters.start[item]), np.uint64(raters.start[item + 1])):
        fake = np.uint32(raters.column[entry])
        s = added.similarity[fake]
        if s > 0 and s >= floor:
            pool.similarity[count] = s
            pool.residual[count] = raters.value[entry] - added.fake_bias[fake]
            count += 1
    total, weight = pool_sums(pool, count, near.k, count == genuine)
    return estimate(total, weight, added.genuine_bias[user], added.item_baseline[item])


@lean_kernel
def _lowest_residuals(near: Neighbourhood, lowest: Floats) -> None:
    lists = near.lists
    for item in range(len(lowest)):
        least = np.inf
        for slot in range(lists.start[item], lists.start[item] + lists.length[item]):
            least = min(least, lists.member[slot].rating - near.bias[lists.member[slot].neighbour])
        lowest[item] = least


@lean_kernel
def _add_gains(
    near: Neighbourhood,
    added: Fakes,
    friends: Index,
    lowest: Floats,
    level: float,
    rise: float,
    gain: Floats,
) -> None:
    """Bound what the fakes add to each item's sum of s x (residual - level).

    A fake adds its own term. In a full list it also pushes out a neighbour who weighs no more than
    it does, and whose residual is no less than the list's lowest.
    """
    lists, rated, raters = near.lists, added.by_fake, added.by_item.start
    for fake in friends:
        s, centre = added.similarity[fake], added.fake_bias[fake] + level
        for entry in range(np.uint64(rated.start[fake]), np.uint64(rated.start[fake + 1])):
            item = np.uint32(rated.column[entry])
            is_full = lists.length[item] + raters[item + 1] - raters[item] > near.k
            relief = max(level + rise - lowest[item], 0.0) * is_full
            gain[item] += (
                s * max(rated.value[entry] - centre + relief, 0.0) * (s >= lists.floor[item])
            )


@lean_kernel
def _rank(
    near: Neighbourhood,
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
    """Score and count each item whose mean residual, or else its baseline, may exceed `level`."""
    total, weight, baseline = near.lists.total, near.lists.weight, added.item_baseline
    for item in range(np.uint64(len(total))):
        excess = total[item] + gain[item] - (level - fall) * weight[item]
        may_reach = (excess > 0) | ((weight[item] == 0) & (baseline[item] > level))
        if may_reach and np.int32(item) != target:
            rival = _score(near, added, user, np.int32(item))
            if tally(ranks, row, t, rival, depth):
                return
