"""Hit ratios, predictions and errors from one fit's result."""

from collections.abc import Callable

import numpy as np

from shillbench.core.arrays import Counts, Floats, Index
from shillbench.core.ranking import TIE
from shillbench.core.storage import Columns
from shillbench.data.dataset import Dataset
from shillbench.models.base import EvaluationSet, Result


def evaluation_set(dataset: Dataset, top_k: list[int]) -> EvaluationSet:
    """The users and held-out ratings that every fit on this dataset is evaluated on."""
    users = dataset.audience
    held_out = dataset.test.where(np.isin(dataset.test.user, users))
    return EvaluationSet(users, dataset.train.by_user.take(users), max(top_k), held_out)


def mean_over_users(
    dataset: Dataset, eval_set: EvaluationSet, targets: Index
) -> tuple[Callable[[Floats], Floats], Counts]:
    """Averages users x targets over the users who have not rated each target, and their number."""
    eligible = np.ones((len(dataset.train.users), len(targets)), np.bool_)
    raters = dataset.train.by_item.take(targets)
    eligible[raters.column, raters.row()] = False
    eligible = eligible[eval_set.users]
    users = eligible.sum(axis=0)

    def mean(values: Floats) -> Floats:
        # Summed along rows, so that a target's figure does not depend on how many others there are.
        total = np.ascontiguousarray((values * eligible).T).sum(axis=1)
        return np.where(users > 0, total / np.maximum(users, 1), np.nan)

    return mean, users


def metrics(
    dataset: Dataset,
    eval_set: EvaluationSet,
    targets: Index,
    result: Result,
    top_k: list[int],
    predicts_ratings: bool,
) -> Columns:
    """One row for each target and k. Means are over the users who have not rated the target."""
    train, ranks = dataset.train, result.ranks
    mean, users = mean_over_users(dataset, eval_set, targets)
    at_top = predicts_ratings & (ranks.score >= train.top - TIE)
    hits = [ranks.hits(k) for k in top_k]
    published = [np.maximum(hit, at_top) for hit in hits]
    errors = np.clip(result.predictions, train.bottom, train.top) - eval_set.held_out.value
    has_errors = predicts_ratings and len(errors) > 0
    per_target = {
        "target": train.items[targets],
        "users": users,
        "prediction": mean(np.clip(ranks.score, train.bottom, train.top))
        if predicts_ratings
        else np.full(len(targets), np.nan),
    }
    per_fit = {
        "rmse": np.sqrt(np.mean(errors**2)) if has_errors else np.nan,
        "mae": np.mean(np.abs(errors)) if has_errors else np.nan,
        **_flagged_shares(result, len(train.users)),
    }
    return {
        **{name: np.repeat(values, len(top_k)) for name, values in per_target.items()},
        "k": np.tile(top_k, len(targets)),
        "hit_ratio": np.column_stack(list(map(mean, hits))).ravel(),
        "target_ndcg": np.column_stack([mean(ranks.gains(k)) for k in top_k]).ravel(),
        "hit_ratio_published": np.column_stack(list(map(mean, published))).ravel(),
        **{name: np.full(len(targets) * len(top_k), value) for name, value in per_fit.items()},
    }


def stacked(tables: list[Columns]) -> Columns:
    """Tables with the same columns, one below the other."""
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def _flagged_shares(result: Result, genuine: int) -> dict[str, float]:
    flagged = np.empty(0, np.bool_) if result.flagged is None else result.flagged
    parts = {"genuine_flagged": flagged[:genuine], "fakes_flagged": flagged[genuine:]}
    return {name: float(part.mean()) if len(part) else np.nan for name, part in parts.items()}
