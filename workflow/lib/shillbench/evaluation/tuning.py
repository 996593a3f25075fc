"""Pick a model's settings by cross-validation on the clean training ratings."""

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
from shillbench.models.base import Model

FOLDS = 3
LIST_LENGTH = 10
"""The k of nDCG. It is fixed, so that the lengths that a sweep reports change no model."""


def tune(dataset: Dataset, model: Component, grid: dict[str, list[Any]]) -> dict[str, Any]:
    """The `chosen` settings and each candidate's mean score. The earlier of two equals wins."""
    candidates = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    models = [build(model, Model, candidate) for candidate in candidates]
    by_error = models[0].predicts_ratings
    folds = [fold for fold in _folds(dataset) if _can_judge(fold, by_error)]
    if not folds:
        raise InputError(
            f"There are too few training ratings to pick {', '.join(grid)} by cross-validation. "
            "Give a value in the model's settings."
        )
    scores = np.mean([[_score(fold, each) for each in models] for fold in folds], axis=0)
    return {
        "chosen": candidates[int(scores.argmin() if by_error else scores.argmax())],
        "metric": "rmse" if by_error else f"ndcg@{LIST_LENGTH}",
        "folds": len(folds),
        "candidates": [
            {"settings": candidate, "score": score}
            for candidate, score in zip(candidates, scores.tolist(), strict=True)
        ],
    }


def _folds(dataset: Dataset) -> list[Dataset]:
    """Splits of the training ratings. They keep nothing of the holdout or of the targets."""
    train, any_item = dataset.train, positions(1)
    fold = train.pair_keys(dataset.seed, "folds") % FOLDS
    blind = replace(dataset, targets=dict.fromkeys(dataset.targets, any_item))
    return [
        replace(blind, train=train.where(fold != n), test=train.where(fold == n))
        for n in range(FOLDS)
    ]


def _can_judge(fold: Dataset, by_error: bool) -> bool:
    held_out = evaluation_set(fold, [LIST_LENGTH]).held_out
    return len(held_out if by_error else held_out.liked()) > 0


def _score(fold: Dataset, model: Model) -> float:
    top_k, targets = [LIST_LENGTH], fold.targets["push"]
    fit, eval_set = model.fit(fold.train, fold.seed), evaluation_set(fold, top_k)
    if not model.predicts_ratings:
        return float(judge_lists(fit, eval_set, targets, top_k)[1]["ndcg"][0])
    # The error needs no whole lists, so a model's faster route can serve.
    result = fit.answer(eval_set, targets)
    return float(metrics(fold, eval_set, targets, result, top_k, True)["rmse"][0])
