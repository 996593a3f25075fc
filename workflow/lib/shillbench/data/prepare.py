"""From all of a dataset's ratings to the `Dataset` that every later stage sees."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from shillbench.core.arrays import Flags, Ids, Index, positions
from shillbench.core.errors import InputError
from shillbench.core.randomness import key, mix
from shillbench.data import split
from shillbench.data.dataset import Dataset
from shillbench.data.filters import surviving, without_idle
from shillbench.data.ratings import Ratings
from shillbench.data.settings import Filters, Targets
from shillbench.data.targets import choose_targets, popularity_bands

if TYPE_CHECKING:
    from shillbench.data.io.read import Reading


def prepare(
    ratings: Ratings,
    *,
    described: Ids | None = None,
    holdout: float = 0.2,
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
    test = split.held_out(ratings, holdout, seed) if held_out is None else held_out
    if test.all():
        raise InputError("No rating is left to train on. Check `holdout` and the dataset's `test`.")
    band = popularity_bands(ratings)
    return Dataset(
        train=ratings.where(~test),
        test=ratings.where(test),
        targets=choose_targets(ratings, targets, band, _among(ratings, described), seed),
        band=band,
        audience=_audience(ratings, sample_users, seed),
        together=targets.together,
        seed=seed,
    )


def prepare_reading(
    reading: "Reading", described: Ids | None, settings: Mapping[str, Any]
) -> tuple[Dataset, dict[str, Any]]:
    """Filter what was read and `prepare` it. Also gives the account, as account.json holds it."""
    filters, seed = Filters.model_validate(settings["filters"]), settings["seed"]
    keep, taken = surviving(reading.ratings, filters, _among(reading.ratings, described), seed)
    ratings = without_idle(reading.ratings.where(keep))
    dataset = prepare(
        ratings,
        described=described,
        holdout=settings["holdout"],
        held_out=None if reading.held_out is None else reading.held_out[keep],
        targets=Targets.model_validate(settings["targets"]),
        sample_users=settings["sample_users"],
        seed=seed,
    )
    return dataset, {
        "synthetic": settings["synthetic"],
        "terms": settings["terms"],
        **reading.account,
        "rows_filtered": sum(taken.values()),
        "filtered_by": taken,
        "users": len(ratings.users),
        "items": len(ratings.items),
        "ratings": len(ratings),
        "train": len(dataset.train),
        "test": len(dataset.test),
        "explicit": ratings.explicit,
        "audience": len(dataset.audience),
        "targets": {intent: len(items) for intent, items in dataset.targets.items()},
        "levels": ratings.levels.tolist(),
    }


def _among(ratings: Ratings, items: Ids | None) -> Flags | None:
    return None if items is None else np.isin(ratings.items, items)


def _audience(ratings: Ratings, count: int | None, seed: int) -> Index:
    """The users with the lowest lots, so that a larger sample holds a smaller one."""
    drawn = np.argsort(mix(ratings.user_keys, key(seed, "audience")))[:count]
    return np.sort(positions(len(ratings.users))[drawn])
