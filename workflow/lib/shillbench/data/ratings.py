"""Ratings in memory."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from shillbench.core.arrays import Counts, Flags, Floats, Ids, Index, Keys, Rows, positions, starts
from shillbench.core.errors import InputError
from shillbench.core.randomness import id_keys, key, mix
from shillbench.data.profiles import Profiles, entries

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

Feedback = Literal["ratings", "counts", "clicks"]
"""What a value is: a rating on a scale, the weight of a positive, or the same for all."""
DAY = 86_400


@dataclass(frozen=True, eq=False)
class Ratings:
    """One entry per rated pair, sorted by user and then by item.

    `user` and `item` are positions in `users` and `items`, which may list some without any entry.
    """

    users: Ids
    items: Ids
    user_keys: Keys
    item_keys: Keys
    user: Index
    item: Index
    value: Floats
    levels: Floats
    """The ratings that can be given, ascending. The first and last are the ends of the scale.

    Counts and clicks have one level: the value that a fake user gives.
    """
    feedback: Feedback = "ratings"
    time: Floats | None = None
    """When each entry was made, in Unix seconds, or NaN. None if the data has no times."""

    @classmethod
    def from_positions(
        cls,
        users: Ids,
        items: Ids,
        user: ArrayLike,
        item: ArrayLike,
        value: ArrayLike,
        levels: ArrayLike | None = None,
        feedback: Feedback = "ratings",
        time: ArrayLike | None = None,
    ) -> Self:
        """From distinct pairs in any order, as positions in the sorted `users` and `items`."""
        rows = Profiles.of(len(users), user, item, value, time)
        scale = np.unique(rows.value if levels is None else np.asarray(levels, np.float64))
        keys = id_keys(users.tolist()), id_keys(items.tolist())
        return cls(users, items, *keys, levels=scale, feedback=feedback, **entries(rows))

    def arrays(self) -> dict[str, Any]:
        """The fields by name, for `numpy.savez`."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value is not None}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        """The inverse of `arrays`."""
        values = {field.name: arrays[field.name] for field in fields(cls) if field.name in arrays}
        values["feedback"] = str(values["feedback"])
        return cls(**values)

    def __len__(self) -> int:
        return len(self.value)

    @property
    def explicit(self) -> bool:
        """Whether the values are ratings."""
        return self.feedback == "ratings"

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.users), len(self.items)

    @property
    def bottom(self) -> float:
        return float(self.levels[0])

    @property
    def top(self) -> float:
        return float(self.levels[-1])

    @cached_property
    def by_user(self) -> Rows:
        return Rows(starts(self.user_count), self.item, self.value)

    @cached_property
    def by_item(self) -> Rows:
        return self.by_user.transposed(len(self.items))

    @cached_property
    def user_count(self) -> Counts:
        return np.diff(np.searchsorted(self.user, positions(len(self.users) + 1)))

    @cached_property
    def item_count(self) -> Counts:
        return np.bincount(self.item, minlength=len(self.items))

    @cached_property
    def mean(self) -> float:
        return float(self.value.mean()) if len(self) else (self.bottom + self.top) / 2

    @cached_property
    def sd(self) -> float:
        return float(self.value.std()) if len(self) else 0.0

    @cached_property
    def item_mean(self) -> Floats:
        """An item without ratings takes the global mean."""
        return self._per_item(self.value, self.mean)

    @cached_property
    def item_sd(self) -> Floats:
        """With ddof 0. An item without ratings takes the global sd."""
        return np.sqrt(self._per_item((self.value - self.item_mean[self.item]) ** 2, self.sd**2))

    def _per_item(self, values: Floats, unrated: float) -> Floats:
        total = np.bincount(self.item, values, len(self.items))
        return np.where(self.item_count > 0, total / np.maximum(self.item_count, 1), unrated)

    def matrix(self) -> "csr_matrix[np.float64]":
        """A copy as a users x items scipy matrix, in which a rating of 0 is a stored 0."""
        from scipy.sparse import csr_matrix  # Slow to import, and most jobs do without.

        start, item, value = self.by_user
        return csr_matrix((value, item, start), shape=self.shape, copy=True)

    def item_positions(self, ids: Iterable[str]) -> Index:
        """The position of each item id, or -1 where it is not in the catalogue."""
        return np.fromiter((self._item_position.get(item, -1) for item in ids), np.int32)

    @cached_property
    def _item_position(self) -> dict[str, int]:
        return {item: position for position, item in enumerate(self.items.tolist())}

    def pair_keys(self, seed: int, *what: str | int) -> Keys:
        """A hash of each entry's user and item ids, the seed and what is being drawn."""
        return mix(self.item_keys[self.item], mix(self.user_keys, key(seed, *what))[self.user])

    def where(self, keep: Flags | Counts) -> Self:
        """Only the marked or the listed entries. Users, items and levels stay."""
        return replace(self, **entries(self, keep))

    def as_clicks(self) -> Self:
        """The same entries, each with the value 1."""
        return replace(self, value=np.ones(len(self)), levels=np.ones(1), feedback="clicks")

    def unweighted(self) -> Self:
        """Counts as clicks, and ratings as they are."""
        return self if self.explicit else self.as_clicks()

    def with_typical_weight(self) -> Self:
        """For counts, the same entries with their median as the level."""
        if self.feedback != "counts":
            return self
        return replace(self, levels=np.quantile(self.value, [0.5], method="lower"))

    @cached_property
    def period(self) -> tuple[float, float] | None:
        """The first and the last time, if any entry has one."""
        if self.time is None or np.isnan(self.time).all():
            return None
        return float(np.nanmin(self.time)), float(np.nanmax(self.time))

    def times_for(self, who: str) -> Floats:
        """`time`, for what cannot do without. Planning sees the column, but not what it holds."""
        if self.time is None:
            raise InputError(
                f"{who} needs times, and the dataset has none that can be read. `shillbench check` "
                "says why. Set the dataset's `time_format`, or its `columns: {timestamp: NAME}`."
            )
        return self.time

    def liked(self) -> Self:
        """The entries above the middle of the scale, or all of them where there are no ratings."""
        return self.where(self.is_liked(self.value))

    def is_liked(self, values: Floats) -> Flags:
        """Which of these ratings count as positives."""
        return (values > (self.bottom + self.top) / 2) | (self.bottom == self.top)

    def rounded(self, values: Floats) -> Floats:
        """Each value's nearest level."""
        return self.levels[nearest_level(self.levels, values)]

    def fake_ids(self, count: int) -> Ids:
        """Ids for fake users, which no genuine user has."""
        return _numbered(self._fake_prefix, count)[0]

    @cached_property
    def _fake_prefix(self) -> str:
        prefix = "fake_"
        while np.strings.startswith(self.users, prefix).any():
            prefix += "_"
        return prefix

    def joined(self, fakes: Profiles) -> Self:
        """These ratings followed by the fake users'. Genuine users keep their positions.

        Fakes that have no times act at the time of the last genuine entry.
        """
        ids, keys = _numbered(self._fake_prefix, fakes.count)
        time = None
        if self.time is not None:
            last = np.full(len(fakes.user), self.period[1] if self.period else np.nan)
            time = np.concatenate([self.time, last if fakes.time is None else fakes.time])
        return replace(
            self,
            users=np.concatenate([self.users, ids]),
            user_keys=np.concatenate([self.user_keys, keys]),
            user=np.concatenate([self.user, fakes.user + len(self.users)]),
            item=np.concatenate([self.item, fakes.item]),
            value=np.concatenate([self.value, fakes.value]),
            time=time,
        )


def nearest_level(levels: Floats, values: Floats) -> Counts:
    """The position of each value's nearest level. Of two equally near, the lower."""
    return np.searchsorted((levels[1:] + levels[:-1]) / 2, values)


@lru_cache(maxsize=1)
def _numbered(prefix: str, count: int) -> tuple[Ids, Keys]:
    ids = [f"{prefix}{number}" for number in range(count)]
    return np.array(ids, np.str_), id_keys(ids)
