"""Keep some of a dataset's items and users."""

from dataclasses import replace

import numpy as np

from shillbench.core.arrays import Flags
from shillbench.core.errors import InputError
from shillbench.core.randomness import key, mix
from shillbench.data.ratings import Ratings
from shillbench.data.settings import Filters


def surviving(
    ratings: Ratings, filters: Filters, described: Flags | None, seed: int
) -> tuple[Flags, dict[str, int]]:
    """Mark the entries that pass, and count those that each filter in use took."""
    keep, taken = np.ones(len(ratings), np.bool_), {}

    def narrow(name: str, passed: Flags) -> None:
        taken[name] = int((keep & ~passed).sum())
        keep[~passed] = False
        if not keep.any():
            raise InputError(f"The filter {name} leaves none of the dataset's ratings. Loosen it.")

    if filters.described_only:
        if described is None:
            raise InputError("The filter described_only needs a graph, and the dataset has none.")
        narrow("described_only", described[ratings.item])
    if filters.item_sample < 1:
        left = np.unique(ratings.item[keep])
        drawn = left[np.argsort(mix(ratings.item_keys[left], key(seed, "item sample")))]
        narrow(
            "item_sample", np.isin(ratings.item, drawn[: round(filters.item_sample * len(left))])
        )
    least = {name: getattr(filters, name) for name in ("min_user_ratings", "min_item_ratings")}
    if used := [name for name, count in least.items() if count > 1]:
        narrow(" and ".join(used), _core(ratings, keep, *least.values()))
    return keep, taken


def _core(ratings: Ratings, keep: Flags, per_user: int, per_item: int) -> Flags:
    """The largest part of the kept entries in which every user and item has enough."""
    entries = np.flatnonzero(keep)
    while True:
        user, item = ratings.user[entries], ratings.item[entries]
        enough = (np.bincount(user) >= per_user)[user] & (np.bincount(item) >= per_item)[item]
        if enough.all():
            return np.bincount(entries, minlength=len(keep)) > 0
        entries = entries[enough]


def without_idle(ratings: Ratings) -> Ratings:
    """The same entries, without the users and items that have none."""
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
