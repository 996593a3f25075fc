"""A model's figures with no attack."""

import numpy as np

from shillbench.core.randomness import key
from shillbench.core.storage import Columns
from shillbench.data.dataset import Dataset
from shillbench.defences.shared.limited import Limited
from shillbench.evaluation.limited import clean_under_limit
from shillbench.evaluation.lists import judge_lists
from shillbench.evaluation.metrics import evaluation_set, metrics, stacked
from shillbench.evaluation.stopwatch import timed
from shillbench.evaluation.target_rank import is_small, mean_rank, ranked_users
from shillbench.models.base import Fit, Model, result_of
from shillbench.models.shared.popularity import by_popularity
from shillbench.models.shared.positives import require_positives

EXPOSURES = ["tail_exposure", "new_exposure", "filled"]
"""The shares of the lists' places that hold a tail item, an item with no positive, and any item."""


def measure_clean(
    dataset: Dataset, model: Model, top_k: list[int], noise_refits: int = 0, all_lists: bool = False
) -> tuple[Columns, dict[str, float]]:
    """One row per refit, target (push or nuke) and k, and the processor seconds that a fit took.

    Refit 0 has the dataset's seed, as every attacked fit has. The others make the noise floor.
    """
    if not model.predicts_ratings:
        require_positives(dataset.train)
    eval_set = evaluation_set(dataset, top_k)
    ranked = ranked_users(dataset, everyone=all_lists or is_small(dataset))
    targets = np.union1d(*dataset.targets.values())
    _, popular = judge_lists(by_popularity(dataset.train.liked()), eval_set, targets[:1], top_k)
    is_new = dataset.train.liked().item_count == 0
    groups = dict(
        zip(EXPOSURES, (dataset.band == "tail", is_new, np.ones_like(is_new)), strict=True)
    )

    def judged(fit: Fit) -> Columns:
        if isinstance(model, Limited):
            return clean_under_limit(dataset, model, fit, targets, top_k, groups)
        result, quality = judge_lists(fit, eval_set, targets, top_k, luck=True, groups=groups)
        table = metrics(dataset, eval_set, targets, result, top_k, model.predicts_ratings)
        table |= {name: np.tile(values, len(targets)) for name, values in quality.items()}
        ranks = result_of(fit.blocks(ranked.users, ranked.depth), ranked, targets).ranks
        rank = mean_rank(dataset, ranked, targets, ranks)
        return table | {"target_rank": np.repeat(rank, len(top_k))}

    tables: list[Columns] = []
    seconds = []
    for refit in range(1 + noise_refits):
        if refit == 0 or model.seeded:
            with timed() as watch:
                fit = model.fit(dataset.train, refit_seed(dataset.seed, refit))
            seconds.append(watch.seconds)
            table = judged(fit) | {"ndcg_popular": np.tile(popular["ndcg"], len(targets))}
        tables.append({"refit": np.full(len(table["k"]), refit), **table})
    return stacked(tables), {"fit_seconds": seconds[0] if model.reuses_work else min(seconds)}


def refit_seed(seed: int, refit: int) -> int:
    """The training seed of a refit. Refit 0 has the dataset's."""
    return key(seed, "noise", refit) >> 1 if refit else seed
