"""The accounts in order of arrival. An account arrives with its first entry that has a time."""

from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Counts, Flags, Floats, Index, Rows, starts
from shillbench.data.ratings import Ratings


class Arrivals(NamedTuple):
    """An account is a position in these arrays. Users with no time at all are left out."""

    user: Index
    time: Floats
    """Ascending."""
    first_tied: Counts
    """The first account that arrived at the same time. Dates without a time of day tie a lot."""
    end_tied: Counts
    """The first account that arrived later."""

    @classmethod
    def of(cls, ratings: Ratings, time: Floats) -> "Arrivals":
        """`time` has one value for each entry, and each user has an entry."""
        arrival = np.fmin.reduceat(time, ratings.by_user.start[:-1])
        user = np.argsort(arrival, kind="stable")[: np.sum(~np.isnan(arrival))].astype(np.int32)
        arrival = arrival[user]
        ties = np.searchsorted(arrival, arrival), np.searchsorted(arrival, arrival, "right")
        return cls(user, arrival, *ties)

    def by_item(self, ratings: Ratings, time: Floats, keep: Flags) -> Rows:
        """For each item, the accounts of the marked entries, ascending, and the entries' times."""
        start, entries = ratings.by_user.entries(self.user)
        kept = (keep & ~np.isnan(time))[entries]
        start, entries = starts(kept.view(np.int8))[start], entries[kept]
        return Rows(start, ratings.item[entries], time[entries]).transposed(len(ratings.items))

    def delays(self, entries: Rows) -> Floats:
        """How long after its account's arrival each entry was made."""
        return entries.value - self.time[entries.column]
