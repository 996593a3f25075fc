"""Ratings in memory, and the fake profiles that can be appended to them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from shillbench.core.arrays import Counts, Flags, Floats, Ids, Index, Keys, Rows, positions, starts
from shillbench.core.randomness import id_keys, key, mix

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


@dataclass(frozen=True, eq=False)
class Profiles:
    """The ratings of `count` fake users, numbered from 0, sorted by user and then by item."""

    count: int
    user: Index
    item: Index
    value: Floats

    @classmethod
    def of(cls, count: int, user: ArrayLike, item: ArrayLike, value: ArrayLike) -> Self:
        """Profiles from entries in any order."""
        user, item = np.asarray(user, np.int32), np.asarray(item, np.int32)
        order = _by_user_and_item(user, item)
        return cls(count, user[order], item[order], np.asarray(value, np.float64)[order])

    def by_user(self, rows: int = 0) -> Rows:
        """One row for each fake user, then empty ones up to a total of `rows`."""
        lengths = np.bincount(self.user, minlength=max(rows, self.count))
        return Rows(starts(lengths), self.item, self.value)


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
    """The ratings that can be given, ascending. The first and last are the ends of the scale."""
    explicit: bool = True
    """False for implicit feedback, which has no ratings. Every value is then 1."""

    @classmethod
    def from_ids(
        cls,
        user: ArrayLike,
        item: ArrayLike,
        value: ArrayLike,
        levels: ArrayLike | None = None,
        explicit: bool = True,
    ) -> Self:
        """Ratings from three columns in any row order, with each pair at most once."""
        users, user = np.unique(np.asarray(user, np.str_), return_inverse=True)
        items, item = np.unique(np.asarray(item, np.str_), return_inverse=True)
        return cls.from_positions(users, items, user, item, value, levels, explicit)

    @classmethod
    def from_positions(
        cls,
        users: Ids,
        items: Ids,
        user: ArrayLike,
        item: ArrayLike,
        value: ArrayLike,
        levels: ArrayLike | None = None,
        explicit: bool = True,
    ) -> Self:
        """Like `from_ids`, where the columns hold positions in the sorted `users` and `items`."""
        entries = Profiles.of(len(users), user, item, value)
        scale = np.unique(entries.value if levels is None else np.asarray(levels, np.float64))
        keys = id_keys(users.tolist()), id_keys(items.tolist())
        return cls(users, items, *keys, entries.user, entries.item, entries.value, scale, explicit)

    def arrays(self) -> dict[str, Any]:
        """The fields by name, for `numpy.savez`."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        """The inverse of `arrays`."""
        values = {field.name: arrays[field.name] for field in fields(cls)}
        values["explicit"] = bool(values["explicit"])
        return cls(**values)

    def __len__(self) -> int:
        return len(self.value)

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

    def where(self, keep: Flags) -> Self:
        """Only the marked entries. Users, items and levels stay."""
        return replace(self, user=self.user[keep], item=self.item[keep], value=self.value[keep])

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
        """These ratings followed by the fake users'. Genuine users keep their positions."""
        ids, keys = _numbered(self._fake_prefix, fakes.count)
        return replace(
            self,
            users=np.concatenate([self.users, ids]),
            user_keys=np.concatenate([self.user_keys, keys]),
            user=np.concatenate([self.user, fakes.user + len(self.users)]),
            item=np.concatenate([self.item, fakes.item]),
            value=np.concatenate([self.value, fakes.value]),
        )


def nearest_level(levels: Floats, values: Floats) -> Counts:
    """The position of each value's nearest level. Of two equally near, the lower."""
    return np.searchsorted((levels[1:] + levels[:-1]) / 2, values)


@lru_cache(maxsize=1)
def _numbered(prefix: str, count: int) -> tuple[Ids, Keys]:
    ids = [f"{prefix}{number}" for number in range(count)]
    return np.array(ids, np.str_), id_keys(ids)


def _by_user_and_item(user: Index, item: Index) -> Counts:
    return np.argsort(user.astype(np.int64) << 32 | item, kind="stable")
