"""Filter and split a dataset's ratings, and choose its targets."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from shillbench.core.arrays import Flags, Ids
from shillbench.core.errors import InputError
from shillbench.core.randomness import sample
from shillbench.data import split
from shillbench.data.dataset import Dataset
from shillbench.data.filters import apply_filters, without_unrated
from shillbench.data.ratings import Ratings, nearest_level
from shillbench.data.settings import Filters, SplitBy, Targets
from shillbench.data.targets import choose_targets, popularity_bands

if TYPE_CHECKING:
    from shillbench.data.io.read import Reading


def prepare(
    ratings: Ratings,
    *,
    described: Ids | None = None,
    holdout: float = 0.2,
    split_by: SplitBy = "random",
    held_out: Flags | None = None,
    targets: Targets | None = None,
    sample_users: int | None = None,
    seed: int = 0,
) -> Dataset:
    """Split the ratings and choose the targets.

    `described` are the ids of the items that a graph has facts about. `held_out` marks the
    entries of a test set of your own, which takes the place of `holdout`.
    """
    targets = targets or Targets()
    test = split.held_out(ratings, holdout, seed, split_by) if held_out is None else held_out
    if test.all():
        raise InputError("No rating is left to train on. Check `holdout` and the dataset's `test`.")
    band, train = popularity_bands(ratings), ratings.where(~test).with_typical_weight()
    is_described = _item_mask(ratings, described)
    return Dataset(
        train=train,
        test=replace(ratings.where(test), levels=train.levels),
        targets=choose_targets(ratings.unweighted(), targets, band, is_described, seed),
        band=band,
        audience=sample(ratings.user_keys, sample_users, seed, "audience"),
        together=targets.together,
        seed=seed,
    )


def prepare_reading(
    reading: "Reading", described: Ids | None, settings: Mapping[str, Any]
) -> tuple[Dataset, dict[str, Any]]:
    """Filter what was read and `prepare` it. Also return the counts for account.json."""
    filters, seed = Filters.model_validate(settings["filters"]), settings["seed"]
    if settings["split"] != "random" and reading.counts["time_fault"]:
        raise InputError(f"{reading.counts['time_fault']}, since `split` needs the times.")
    keep, dropped = apply_filters(
        reading.ratings, filters, _item_mask(reading.ratings, described), seed
    )
    ratings = without_unrated(reading.ratings.where(keep))
    dataset = prepare(
        ratings,
        described=described,
        holdout=settings["holdout"],
        split_by=settings["split"],
        held_out=None if reading.held_out is None else reading.held_out[keep],
        targets=Targets.model_validate(settings["targets"]),
        sample_users=settings["sample_users"],
        seed=seed,
    )
    level = nearest_level(ratings.levels, ratings.value)
    return dataset, {
        "synthetic": settings["synthetic"],
        "terms": settings["terms"],
        **reading.counts,
        "rows_filtered": sum(dropped.values()),
        "filtered_by": dropped,
        "users": len(ratings.users),
        "items": len(ratings.items),
        "ratings": len(ratings),
        "train": len(dataset.train),
        "test": len(dataset.test),
        "positives": len(dataset.train.liked()),
        "explicit": ratings.explicit,
        "feedback": ratings.feedback,
        "period": ratings.period,
        "audience": len(dataset.audience),
        "targets": {intent: len(items) for intent, items in dataset.targets.items()},
        "levels": dataset.train.levels.tolist(),
        "level_counts": np.bincount(level, minlength=len(ratings.levels)).tolist(),
    }


def _item_mask(ratings: Ratings, items: Ids | None) -> Flags | None:
    return None if items is None else np.isin(ratings.items, items)
