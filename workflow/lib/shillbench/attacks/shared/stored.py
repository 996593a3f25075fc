"""profiles.parquet: the fake profiles of every injection, with the user's own item ids."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shillbench.core.arrays import Floats, grouping, positions, starts
from shillbench.core.storage import Coded, read_coded, write_parquet
from shillbench.data.dataset import Dataset, Intent
from shillbench.data.profiles import Profiles


def write_profiles(path: Path, dataset: Dataset, intent: Intent, fakes: Sequence[Profiles]) -> None:
    """Write one `Profiles` for each of `dataset.target_groups(intent)`."""
    write_parquet(path, profile_columns(dataset, intent, fakes))


def profile_columns(
    dataset: Dataset, intent: Intent, fakes: Sequence[Profiles]
) -> dict[str, Coded | Floats]:
    """The columns target, user, item and rating, and `timestamp` if the data has times."""
    train, lengths = dataset.train, [len(group.user) for group in fakes]
    user_ids = train.fake_ids(max(group.count for group in fakes))
    times = [group.time for group in fakes if group.time is not None]
    return {
        "target": Coded(
            np.array(_labels(dataset, intent)), np.repeat(positions(len(fakes)), lengths)
        ),
        "user": Coded(user_ids, np.concatenate([group.user for group in fakes])),
        "item": Coded(train.items, np.concatenate([group.item for group in fakes])),
        "rating": np.concatenate([group.value for group in fakes]),
        **({} if train.period is None else {"timestamp": np.concatenate([np.empty(0), *times])}),
    }


def read_profiles(path: Path | str, dataset: Dataset, intent: Intent) -> list[Profiles]:
    """What `write_profiles` was given."""
    columns = read_coded(path)
    target, user, item = columns["target"], columns["user"], columns["item"]
    numbers = np.array([name.rpartition("_")[2] for name in user.values], np.int32)[user.codes]
    items = dataset.train.item_positions(item.values.tolist())[item.codes]
    place = {label: place for place, label in enumerate(_labels(dataset, intent))}
    injection = np.array([place[label] for label in target.values], np.int32)[target.codes]
    start = starts(np.bincount(injection, minlength=len(place)))
    groups = np.split(grouping(injection, len(place)), start[1:-1])
    count = int(numbers.max(initial=-1)) + 1
    every = Profiles(count, numbers, items, columns["rating"], columns.get("timestamp"))
    return [every.where(rows) for rows in groups]


def _labels(dataset: Dataset, intent: Intent) -> list[str]:
    return [""] if dataset.together else dataset.train.items[dataset.targets[intent]].tolist()
