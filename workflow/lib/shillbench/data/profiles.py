"""The fake profiles of one injection."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from shillbench.core.arrays import Counts, Flags, Floats, Index, Rows, starts

ENTRIES = ("user", "item", "value", "time")
"""The fields of `Ratings` and `Profiles` that have an element for each entry."""


@dataclass(frozen=True, eq=False)
class Profiles:
    """The ratings of `count` fake users, numbered from 0, sorted by user and then by item."""

    count: int
    user: Index
    item: Index
    value: Floats
    time: Floats | None = None

    @classmethod
    def of(
        cls,
        count: int,
        user: ArrayLike,
        item: ArrayLike,
        value: ArrayLike,
        time: ArrayLike | None = None,
    ) -> Self:
        """Profiles from entries in any order."""
        user, item = np.asarray(user, np.int32), np.asarray(item, np.int32)
        time = None if time is None else np.asarray(time, np.float64)
        unsorted = cls(count, user, item, np.asarray(value, np.float64), time)
        return unsorted.where(np.argsort(user.astype(np.int64) << 32 | item, kind="stable"))

    def where(self, keep: Flags | Counts) -> Self:
        """Only the marked or the listed entries."""
        return replace(self, **entries(self, keep))

    def by_user(self, rows: int = 0) -> Rows:
        """One row for each fake user, then empty ones up to a total of `rows`."""
        lengths = np.bincount(self.user, minlength=max(rows, self.count))
        return Rows(starts(lengths), self.item, self.value)


def entries(table: object, keep: Flags | Counts | slice = slice(None)) -> dict[str, Any]:
    """The `ENTRIES` that ratings or profiles have, or the marked or listed part of them."""
    columns = {name: getattr(table, name) for name in ENTRIES}
    return {name: column[keep] for name, column in columns.items() if column is not None}
