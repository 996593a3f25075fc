"""One cell's outcome: a model refitted after each injection, compared with its clean fit."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import tee
from typing import Literal, cast

import numpy as np

from shillbench.core.storage import Columns
from shillbench.data.dataset import Dataset, Intent
from shillbench.data.profiles import Profiles
from shillbench.defences.shared.limited import Limited
from shillbench.evaluation.clean import EXPOSURES
from shillbench.evaluation.limited import attacked_under_limit, hit_ratio_bound
from shillbench.evaluation.lists import judge_lists
from shillbench.evaluation.metrics import evaluation_set, metrics, stacked
from shillbench.evaluation.target_rank import is_small, mean_rank, ranked_users
from shillbench.models.base import EvaluationSet, Fit, Injection, Model, Result, result_of
from shillbench.models.shared.knn import KnnModel, same_depths

REFERENCES = ["ndcg_chance", "ndcg_chance_high", "ndcg_popular", "ndcg_se"]
"""What the clean nDCG is judged by."""

Lists = Literal["all", "some", "none"]
"""How many whole lists are scored, for the target's rank, nDCG and coverage after an attack.

`some` ranks each target for a sample of users, and judges all lists after the first injection.
On a small dataset it is `all`.
"""
Refits = Callable[[int], Iterator[Columns]]
"""The figures after each injection, from the one at a given position on."""
Resume = Callable[[int, Refits], Iterable[Columns]]
"""Gives the figures of that many injections. It may have the first ones from an earlier run."""


def measure_cell(
    dataset: Dataset,
    model: Model,
    intent: Intent,
    fakes: Sequence[Profiles],
    clean: Columns,
    top_k: list[int],
    lists: Lists = "some",
    resume: Resume | None = None,
) -> Columns:
    """One row per target and k.

    `fakes` holds the profiles for each of `dataset.target_groups(intent)`, and `clean` is the
    table of `measure_clean`.
    """
    train, groups = dataset.train, dataset.target_groups(intent)
    injections = [Injection(*pair) for pair in zip(fakes, groups, strict=True)]
    after = before = _clean_rows(clean, train.items[dataset.targets[intent]].tolist(), top_k)
    if any(injection.fakes.count for injection in injections):
        lists = "all" if lists == "some" and is_small(dataset) else lists
        refits = partial(_refits, dataset, model, injections, top_k, lists)
        after = stacked(list(resume(len(injections), refits) if resume else refits(0)))
    targets = np.repeat(dataset.targets[intent], len(top_k))
    counts = np.repeat([own.count for own in fakes], len(targets) // len(injections))
    bound = np.full(len(targets), np.nan)
    if isinstance(model, Limited):
        bound = hit_ratio_bound(dataset, model, targets, counts, after["users"])
    positives = [
        train.is_liked(own.value).sum() / own.count if own.count else np.nan for own in fakes
    ]

    def both(name: str) -> Columns:
        return {f"{name}_before": before[name], name: after[name]}

    return {
        "target": after["target"],
        "k": after["k"],
        "fake_users": counts,
        **both("hit_ratio"),
        "lift": after["hit_ratio"] - before["hit_ratio"],
        **both("hit_ratio_published"),
        "prediction_shift": after["prediction"] - before["prediction"],
        **both("rmse"),
        **both("mae"),
        **both("ndcg"),
        "recall_before": before["recall"],
        **both("genuine_flagged"),
        "fakes_flagged": after["fakes_flagged"],
        "intent": np.full(len(targets), intent),
        "band": dataset.band[targets],
        "target_ratings": train.item_count[targets],
        "users": after["users"],
        **both("target_rank"),
        **both("target_ndcg"),
        **both("coverage"),
        "fake_positives": np.repeat(positives, len(targets) // len(injections)),
        **{name: before[name] for name in REFERENCES},
        "hit_ratio_bound": bound,
        "target_positives": train.liked().item_count[targets],
        **{f"{name}_before": before[name] for name in EXPOSURES},
    }


def _refits(
    dataset: Dataset,
    model: Model,
    injections: list[Injection],
    top_k: list[int],
    lists: Lists,
    first: int,
) -> Iterator[Columns]:
    judged = max({"all": len(injections), "some": 1, "none": 0}[lists] - first, 0)
    if isinstance(model, Limited):
        return attacked_under_limit(dataset, model, injections[first:], top_k, judged)
    return _attacked(dataset, model, injections[first:], top_k, lists, judged)


def _attacked(
    dataset: Dataset,
    model: Model,
    injections: list[Injection],
    top_k: list[int],
    lists: Lists,
    judged: int,
) -> Iterator[Columns]:
    """The figures after each injection. The first `judged` have the nDCG and coverage too."""
    train, seed, eval_set = dataset.train, dataset.seed, evaluation_set(dataset, top_k)
    ranked = ranked_users(dataset, everyone=lists == "all")
    results, samples = _results(dataset, model, injections, eval_set, ranked, lists)

    def fit_after(fakes: Profiles, result: Result | None) -> Fit:
        fit = result.fit if result else None
        return model.fit(train.joined(fakes), seed) if fit is None else fit

    rows = zip(injections, results, samples, strict=True)
    for number, ((fakes, targets), result, deep) in enumerate(rows):
        figures = dict.fromkeys(["ndcg", "coverage"], np.full(len(top_k), np.nan))
        if lists == "all":
            to_the_end = replace(eval_set, depth=ranked.depth)
            deep, figures = judge_lists(fit_after(fakes, result), to_the_end, targets, top_k)
        elif lists == "some" and (number < judged or deep is None):
            fit = fit_after(fakes, result)
            if number < judged:
                _, figures = judge_lists(fit, eval_set, targets, top_k)
            deep = deep or result_of(fit.blocks(ranked.users, ranked.depth), ranked, targets)
        result = cast(Result, result or deep)
        rank = (
            mean_rank(dataset, ranked, targets, deep.ranks)
            if deep
            else np.full(len(targets), np.nan)
        )
        yield metrics(dataset, eval_set, targets, result, top_k, model.predicts_ratings) | {
            "target_rank": np.repeat(rank, len(top_k)),
            **{name: np.tile(figures[name], len(targets)) for name in ("ndcg", "coverage")},
        }


def _results(
    dataset: Dataset,
    model: Model,
    injections: list[Injection],
    eval_set: EvaluationSet,
    ranked: EvaluationSet,
    lists: Lists,
) -> tuple[Iterable[Result | None], Iterable[Result | None]]:
    """Each injection's result on `eval_set` and on `ranked`, or None to take it from a fit.

    A route that makes no fit is of no use when all lists are scored, and ranks a sample faster.
    """
    train, seed, nothing = dataset.train, dataset.seed, [None] * len(injections)
    if model.refit_makes_fits or dataset.together or lists == "none":
        return model.refit(train, injections, eval_set, seed), nothing
    if lists == "all":
        return nothing, nothing
    if not isinstance(model, KnnModel):
        return (
            model.refit(train, injections, eval_set, seed),
            model.refit(train, injections, ranked, seed),
        )
    rows, depths = np.searchsorted(eval_set.users, ranked.users), same_depths(eval_set)
    depths[rows] = ranked.depth
    results, again = tee(model.refit_to_depths(train, injections, eval_set, depths))
    return results, (own._replace(ranks=own.ranks.at(rows, slice(None))) for own in again)


def _clean_rows(clean: Columns, targets: list[str], top_k: list[int]) -> Columns:
    keys = zip(*(clean[name].tolist() for name in ("refit", "target", "k")), strict=True)
    row = {key: place for place, key in enumerate(keys)}
    rows = [row[0, target, k] for target in targets for k in top_k]
    return {name: column[rows] for name, column in clean.items()}
