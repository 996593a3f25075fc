"""The figures of a model whose lists are made under a limit on exposure.

Only the measured genuine users get lists. A target has no rank outside them, and the published hit
ratio counts scores, which the limit does not change, so both are left empty.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from shillbench.core.arrays import Counts, Flags, Floats, Index, Rows
from shillbench.core.ranking import cumulative_discounts
from shillbench.core.storage import Columns
from shillbench.data.dataset import Dataset
from shillbench.data.ratings import Ratings
from shillbench.defences.cap.greedy import allocate
from shillbench.defences.shared.limited import Limited, Quotas
from shillbench.evaluation.lists import Tally, list_figures
from shillbench.evaluation.metrics import evaluation_set, mean_over_users, metrics
from shillbench.models.base import EvaluationSet, Fit, Injection, Result

_OF_LISTS = ["hit_ratio", "hit_ratio_published", "target_rank", "target_ndcg", "ndcg", "coverage"]


def hit_ratio_bound(
    dataset: Dataset, model: Limited, targets: Index, fakes: Counts, eligible: Counts
) -> Floats:
    """The most that so many fakes can reach with any profiles. Each adds one positive at most."""
    positives = dataset.train.liked().item_count[targets] + fakes
    return _quotas(dataset, model).bound(positives, dataset.train.item_keys[targets], eligible)


def clean_under_limit(
    dataset: Dataset,
    model: Limited,
    fit: Fit,
    targets: Index,
    top_k: list[int],
    groups: Mapping[str, Flags],
) -> Columns:
    """One row for each target and k, for a fit on the clean ratings."""
    eval_set = evaluation_set(dataset, top_k)
    result = fit.answer(eval_set, targets)
    quotas = _item_quotas(dataset, model, dataset.train, result)
    table = _of_scores(dataset, model, eval_set, targets, result, top_k)
    lists = _lists(dataset, fit, eval_set, quotas, top_k)
    figures = list_figures(_tally(lists, eval_set), eval_set, top_k, luck=True, groups=groups)
    table |= {name: np.tile(values, len(targets)) for name, values in figures.items()}
    return table | _of_targets(dataset, eval_set, targets, lists)


def attacked_under_limit(
    dataset: Dataset, model: Limited, injections: list[Injection], top_k: list[int], judged: int
) -> Iterator[Columns]:
    """The figures after each injection. The first `judged` have the nDCG and coverage too.

    A target that is in enough lists with no limit uses up its quota, since the limit only takes
    rivals away from it. No list need then be made. `target_ndcg` is given only if all are judged:
    a mean over the targets whose lists happened to be made would be that of the weaker attacks.
    """
    train, eval_set = dataset.train, evaluation_set(dataset, top_k)
    results = model.inner.refit(train, injections, eval_set, dataset.seed)
    for number, ((fakes, targets), result) in enumerate(zip(injections, results, strict=True)):
        ratings = train.joined(fakes)
        quotas = _item_quotas(dataset, model, ratings, result)
        table = _of_scores(dataset, model, eval_set, targets, result, top_k)
        mean, users = mean_over_users(dataset, eval_set, targets)
        bound = np.where(users > 0, quotas[targets] / np.maximum(users, 1), np.nan)
        certain = mean((result.ranks.above + result.ranks.tied <= min(top_k)).astype(np.float64))
        if number >= judged and not (certain < bound).any():
            yield table | {"hit_ratio": np.repeat(bound, len(top_k))}
            continue
        fit = model.inner.fit(ratings, dataset.seed) if result.fit is None else result.fit
        leading = result.leading() if result.leading else None
        lists = _lists(dataset, fit, eval_set, quotas, top_k, leading)
        found = _of_targets(dataset, eval_set, targets, lists)
        if number < judged:
            figures = list_figures(_tally(lists, eval_set), eval_set, top_k)
            table |= {name: np.tile(figures[name], len(targets)) for name in ("ndcg", "coverage")}
        yield table | (found if judged >= len(injections) else {"hit_ratio": found["hit_ratio"]})


def _quotas(dataset: Dataset, model: Limited) -> Quotas:
    return Quotas(model.limit, len(dataset.audience), len(dataset.train.users))


def _item_quotas(dataset: Dataset, model: Limited, ratings: Ratings, result: Result) -> Counts:
    """The positives of the users whom a detector removed buy nothing."""
    counted = ratings.is_liked(ratings.value)
    if result.flagged is not None:
        counted = counted & ~result.flagged[ratings.user]
    positives = np.bincount(ratings.item[counted], minlength=len(ratings.items))
    return _quotas(dataset, model).of(positives, ratings.item_keys)


def _of_scores(
    dataset: Dataset,
    model: Limited,
    eval_set: EvaluationSet,
    targets: Index,
    result: Result,
    top_k: list[int],
) -> Columns:
    """The figures that the limit leaves as they are. The others are empty."""
    table = metrics(dataset, eval_set, targets, result, top_k, model.predicts_ratings)
    return table | {name: np.full(len(table["k"]), np.nan) for name in _OF_LISTS}


def _lists(
    dataset: Dataset,
    fit: Fit,
    eval_set: EvaluationSet,
    quotas: Counts,
    top_k: list[int],
    leading: Rows | None = None,
) -> list[Index]:
    def blocks(rows: Index) -> Iterator[tuple[Index, Floats]]:
        return fit.blocks(eval_set.users[rows], len(quotas))

    keys = dataset.train.user_keys[eval_set.users], dataset.train.item_keys
    return list(allocate(blocks, *keys, eval_set.seen, quotas, top_k, leading))


def _of_targets(
    dataset: Dataset, eval_set: EvaluationSet, targets: Index, lists: list[Index]
) -> Columns:
    mean, _ = mean_over_users(dataset, eval_set, targets)
    # The entry after the last item is for the -1 of an empty place.
    column = np.full(len(dataset.train.items) + 1, -1)
    column[targets] = np.arange(len(targets))
    hits, gains = [], []
    for own in lists:
        user, place = np.nonzero(column[own] >= 0)
        gain = np.zeros((len(own), len(targets)))
        gain[user, column[own[user, place]]] = np.diff(cumulative_discounts(own.shape[1]))[place]
        hits.append(mean((gain > 0).astype(np.float64)))
        gains.append(mean(gain))
    return {"hit_ratio": np.ravel(hits, "F"), "target_ndcg": np.ravel(gains, "F")}


def _tally(lists: list[Index], eval_set: EvaluationSet) -> Tally:
    liked, items = eval_set.held_out.liked(), len(eval_set.held_out.items)
    wanted = liked.user.astype(np.int64) * items + liked.item
    gain, hits, listed = [], [], []
    for own in lists:
        is_liked = np.isin(eval_set.users[:, None].astype(np.int64) * items + own, wanted)
        is_liked &= own >= 0
        gain.append((is_liked * np.diff(cumulative_discounts(own.shape[1]))).sum(axis=1))
        hits.append(is_liked.sum(axis=1))
        listed.append(np.bincount(own[own >= 0], minlength=items))
    counts = np.array(listed, np.float64)
    return Tally(np.column_stack(gain), np.column_stack(hits), counts, 1.0 * (counts == 0))
