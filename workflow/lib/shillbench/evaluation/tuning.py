"""Pick a model's settings by cross-validation or early stopping on the clean training ratings."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from shillbench.core.arrays import positions
from shillbench.core.components import Component, build
from shillbench.core.errors import InputError
from shillbench.data.dataset import Dataset
from shillbench.evaluation.lists import judge_lists
from shillbench.evaluation.metrics import evaluation_set, metrics
from shillbench.models.base import Fit, Iterative, Model

FOLDS = 3
VALIDATION_PARTS = 6
"""Early stopping validates on one of so many parts of the training ratings."""
PATIENCE = 3
"""It stops after so many numbers of epochs in a row that bring no gain."""
LIST_LENGTH = 10
"""The k of nDCG. It is fixed, so that the lengths that a sweep reports change no model."""

Candidate = dict[str, Any]


def tune(dataset: Dataset, model: Component, grid: dict[str, list[Any]]) -> dict[str, Any]:
    """The `chosen` settings and each candidate's mean score. The earlier of two equals wins."""
    first = build(model, Model, _candidates(grid)[0])
    if first.needs_times:
        dataset.train.times_for(type(first).__name__)
    by_error = first.predicts_ratings
    stops_early = isinstance(first, Iterative) and "epochs" in grid
    folds = _folds(dataset, VALIDATION_PARTS if stops_early else FOLDS)
    folds = [fold for fold in folds if _can_judge(fold, by_error)][: 1 if stops_early else None]
    if not folds:
        raise InputError(
            f"There are too few training ratings to pick {', '.join(grid)} by cross-validation. "
            "Give a value in the model's settings."
        )
    tried = list(
        _stopped_early(folds[0], model, grid) if stops_early else _validated(folds, model, grid)
    )
    return {
        "chosen": (min if by_error else max)(tried, key=lambda pair: pair[1])[0],
        "metric": "rmse" if by_error else f"ndcg@{LIST_LENGTH}",
        "folds": len(folds),
        "candidates": [{"settings": candidate, "score": score} for candidate, score in tried],
    }


def _candidates(grid: dict[str, list[Any]]) -> list[Candidate]:
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def _validated(
    folds: list[Dataset], model: Component, grid: dict[str, list[Any]]
) -> Iterator[tuple[Candidate, float]]:
    for candidate in _candidates(grid):
        own = build(model, Model, candidate)
        scores = [_score(fold, own, own.fit(fold.train, fold.seed)) for fold in folds]
        yield candidate, float(np.mean(scores))


def _stopped_early(
    fold: Dataset, model: Component, grid: dict[str, list[Any]]
) -> Iterator[tuple[Candidate, float]]:
    """Train each combination of the other settings once, and score it on the way.

    It trains for at least the first listed epochs, since a network can start on a plateau.
    """
    listed = [build(model, Iterative, {"epochs": each}).epochs for each in grid["epochs"]]
    counts = sorted(set(listed))
    for candidate in _candidates(grid | {"epochs": counts[-1:]}):
        own, losses = build(model, Iterative, candidate), []
        for epochs, fit in zip(counts, own.checkpoints(fold.train, fold.seed, counts), strict=True):
            score = _score(fold, own, fit)
            yield candidate | {"epochs": epochs}, score
            losses.append(score if own.predicts_ratings else -score)
            if len(losses) - np.argmin(losses) > PATIENCE and epochs >= listed[0]:
                break


def _folds(dataset: Dataset, count: int) -> list[Dataset]:
    """Splits of the training ratings. They keep nothing of the holdout or of the targets."""
    train, any_item = dataset.train, positions(1)
    fold = train.pair_keys(dataset.seed, "folds") % count
    blind = replace(dataset, targets=dict.fromkeys(dataset.targets, any_item))
    return [
        replace(blind, train=train.where(fold != n), test=train.where(fold == n))
        for n in range(count)
    ]


def _can_judge(fold: Dataset, by_error: bool) -> bool:
    held_out = evaluation_set(fold, [LIST_LENGTH]).held_out
    return len(held_out if by_error else held_out.liked()) > 0


def _score(fold: Dataset, model: Model, fit: Fit) -> float:
    top_k, targets = [LIST_LENGTH], fold.targets["push"]
    eval_set = evaluation_set(fold, top_k)
    if not model.predicts_ratings:
        return float(judge_lists(fit, eval_set, targets, top_k)[1]["ndcg"][0])
    # The error needs no whole lists, so a model's faster route can serve.
    result = fit.answer(eval_set, targets)
    return float(metrics(fold, eval_set, targets, result, top_k, True)["rmse"][0])
