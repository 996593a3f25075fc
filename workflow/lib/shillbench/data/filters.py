"""Filter a dataset: to the graph's items, to a sample of items, or to its k-core."""

from dataclasses import replace

import numpy as np

from shillbench.core.arrays import Flags
from shillbench.core.errors import InputError
from shillbench.core.randomness import key, mix
from shillbench.data.ratings import Ratings
from shillbench.data.settings import Filters


def apply_filters(
    ratings: Ratings, filters: Filters, described: Flags | None, seed: int
) -> tuple[Flags, dict[str, int]]:
    """Mark the ratings that pass, and count those that each active filter dropped."""
    keep, dropped = np.ones(len(ratings), np.bool_), {}

    def apply(name: str, passed: Flags) -> None:
        dropped[name] = int((keep & ~passed).sum())
        keep[~passed] = False
        if not keep.any():
            raise InputError(f"The filter {name} leaves none of the dataset's ratings. Loosen it.")

    if filters.described_only:
        if described is None:
            raise InputError("The filter described_only needs a graph, and the dataset has none.")
        apply("described_only", described[ratings.item])
    if filters.item_sample < 1:
        left = np.unique(ratings.item[keep])
        drawn = left[np.argsort(mix(ratings.item_keys[left], key(seed, "item sample")))]
        apply("item_sample", np.isin(ratings.item, drawn[: round(filters.item_sample * len(left))]))
    least = {name: getattr(filters, name) for name in ("min_user_ratings", "min_item_ratings")}
    if used := [name for name, count in least.items() if count > 1]:
        apply(" and ".join(used), _k_core(ratings, keep, *least.values()))
    return keep, dropped


def _k_core(ratings: Ratings, keep: Flags, per_user: int, per_item: int) -> Flags:
    """The largest subset of `keep` in which every user and item has that many ratings."""
    entries = np.flatnonzero(keep)
    while True:
        user, item = ratings.user[entries], ratings.item[entries]
        enough = (np.bincount(user) >= per_user)[user] & (np.bincount(item) >= per_item)[item]
        if enough.all():
            return np.bincount(entries, minlength=len(keep)) > 0
        entries = entries[enough]


def without_unrated(ratings: Ratings) -> Ratings:
    """The same ratings, without the users and items that have none."""
    users, items = ratings.user_count > 0, ratings.item_count > 0
    return replace(
        ratings,
        users=ratings.users[users],
        items=ratings.items[items],
        user_keys=ratings.user_keys[users],
        item_keys=ratings.item_keys[items],
        user=(np.cumsum(users, dtype=np.int32) - 1)[ratings.user],
        item=(np.cumsum(items, dtype=np.int32) - 1)[ratings.item],
    )
