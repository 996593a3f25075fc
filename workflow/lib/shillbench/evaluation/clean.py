"""A model's figures with no attack."""

from collections.abc import Iterator

import numpy as np

from shillbench.core.arrays import Floats, Index
from shillbench.core.randomness import key
from shillbench.core.storage import Columns
from shillbench.data.dataset import Dataset
from shillbench.evaluation.metrics import evaluation_set, metrics, stacked
from shillbench.evaluation.relevance import list_quality
from shillbench.evaluation.stopwatch import timed
from shillbench.models.base import EvaluationSet, Fit, Model, Result, result_of


def measure_clean(
    dataset: Dataset, model: Model, top_k: list[int], noise_refits: int = 0
) -> tuple[Columns, dict[str, float]]:
    """One row per refit, target (push or nuke) and k, and the processor seconds that a fit took.

    Refit 0 has the dataset's seed, as every attacked fit has. The others make the noise floor.
    """
    eval_set = evaluation_set(dataset, top_k)
    targets = np.union1d(*dataset.targets.values())
    tables: list[Columns] = []
    seconds = []
    for refit in range(1 + noise_refits):
        if refit == 0 or model.seeded:
            with timed() as watch:
                fit = model.fit(dataset.train, refit_seed(dataset.seed, refit))
            seconds.append(watch.seconds)
            answer, quality = _examine(fit, eval_set, targets, top_k)
            table = metrics(dataset, eval_set, targets, answer, top_k, model.predicts_ratings)
            table |= {name: np.tile(values, len(targets)) for name, values in quality.items()}
        tables.append({"refit": np.full(len(table["k"]), refit), **table})
    return stacked(tables), {"fit_seconds": min(seconds)}


def refit_seed(seed: int, refit: int) -> int:
    """The training seed of a refit. Refit 0 has the dataset's."""
    return key(seed, "noise", refit) >> 1 if refit else seed


def _examine(
    fit: Fit, eval_set: EvaluationSet, targets: Index, top_k: list[int]
) -> tuple[Result, Columns]:
    """The answer and the quality of the lists, from one pass over the scores."""
    liked = eval_set.held_out.liked().by_user
    qualities = []

    def graded() -> Iterator[tuple[Index, Floats]]:
        for rows, scores in fit.blocks(eval_set.users, len(eval_set.held_out.items)):
            seen, wanted = eval_set.seen.take(rows), liked.take(eval_set.users[rows])
            qualities.append(list_quality(scores, seen, wanted, np.array(top_k, np.int32)))
            yield rows, scores

    answer = result_of(graded(), eval_set, targets)._replace(flagged=fit.flagged)
    judged = np.diff(liked.start)[eval_set.users] > 0
    return answer, {
        name: np.concatenate(blocks)[judged].mean(axis=0)
        if judged.any()
        else np.full(len(top_k), np.nan)
        for name, blocks in zip(("ndcg", "recall"), zip(*qualities, strict=True), strict=True)
    }
