"""One cell's outcome: a model refitted after each injection, set against its clean fit."""

from collections.abc import Sequence

import numpy as np

from shillbench.core.storage import Columns
from shillbench.data.dataset import Dataset, Intent
from shillbench.data.ratings import Profiles
from shillbench.evaluation.metrics import evaluation_set, metrics, stacked
from shillbench.models.base import Injection, Model


def measure_cell(
    dataset: Dataset,
    model: Model,
    intent: Intent,
    fakes: Sequence[Profiles],
    clean: Columns,
    top_k: list[int],
) -> Columns:
    """One row per target and k.

    `fakes` holds the profiles for each of `dataset.target_groups(intent)`, and `clean` is the
    table of `measure_clean`.
    """
    eval_set, train = evaluation_set(dataset, top_k), dataset.train
    injections = [
        Injection(*injection)
        for injection in zip(fakes, dataset.target_groups(intent), strict=True)
    ]
    before = _clean_rows(clean, train.items[dataset.targets[intent]].tolist(), top_k)
    if any(injection.fakes.count for injection in injections):
        answers = model.refit(train, injections, eval_set, dataset.seed)
        after = stacked(
            [
                metrics(dataset, eval_set, injection.targets, answer, top_k, model.predicts_ratings)
                for injection, answer in zip(injections, answers, strict=True)
            ]
        )
    else:
        after = before
    targets = np.repeat(dataset.targets[intent], len(top_k))
    counts = [injection.fakes.count for injection in injections]

    def both(name: str) -> Columns:
        return {f"{name}_before": before[name], name: after[name]}

    return {
        "target": after["target"],
        "k": after["k"],
        "fake_users": np.repeat(counts, len(targets) // len(injections)),
        **both("hit_ratio"),
        "lift": after["hit_ratio"] - before["hit_ratio"],
        **both("hit_ratio_published"),
        "prediction_shift": after["prediction"] - before["prediction"],
        **both("rmse"),
        **both("mae"),
        "ndcg_before": before["ndcg"],
        "recall_before": before["recall"],
        **both("genuine_flagged"),
        "fakes_flagged": after["fakes_flagged"],
        "intent": np.full(len(targets), intent),
        "band": dataset.band[targets],
        "target_ratings": train.item_count[targets],
        "users": after["users"],
    }


def _clean_rows(clean: Columns, targets: list[str], top_k: list[int]) -> Columns:
    keys = zip(*(clean[name].tolist() for name in ("refit", "target", "k")), strict=True)
    row = {key: place for place, key in enumerate(keys)}
    rows = [row[0, target, k] for target in targets for k in top_k]
    return {name: column[rows] for name, column in clean.items()}
