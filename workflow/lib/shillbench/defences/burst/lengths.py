"""The accounts in groups by their number of votes.

A short profile holds most items less often than a long one, but not those of an onboarding list.
So the difference is measured for each item.
"""

from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Counts, Rows, starts
from shillbench.core.kernels import kernel

GROUPS = 4
"""Quartiles. Each has enough accounts to compare with, even in a small file."""
PRIOR_VOTES = 5
"""Each group gets this many more votes at the overall share, so that a few votes say little."""


class Lengths(NamedTuple):
    """The votes that each account cast within one span of its arrival."""

    cast: Counts
    """Their running total over the accounts."""
    group: Counts
    accounts: Counts
    """The `tally` of all accounts."""

    @classmethod
    def of(cls, voters: Rows, accounts: int) -> "Lengths":
        length = np.bincount(voters.column, minlength=accounts)
        group = np.searchsorted(np.quantile(length, np.arange(1, GROUPS) / GROUPS), length)
        return cls(starts(length), group, tally(group))


@kernel
def tally(group: Counts) -> Counts:
    """Row i has each group's count among the first i. O(accounts)."""
    counts = np.zeros((len(group) + 1, GROUPS), np.int64)
    for row in range(len(group)):
        for column in range(GROUPS):
            counts[row + 1, column] = counts[row, column] + (group[row] == column)
    return counts


@kernel
def readiness(
    accounts: Counts, first: int, end: int, voters: Counts, vote: int, stop: int
) -> float:
    """How readily accounts as long as a window's voters vote for the item, against all. O(1).

    The arguments are the tallies of all accounts and of the item's voters, each with the window's
    part. Shares are taken outside the window. The geometric mean over the voters is what enters
    their log likelihood. At most 1.
    """
    others = len(voters) - 1 - (stop - vote)
    if not others:
        return 1.0
    share, total = others / (len(accounts) - 1 - (end - first)), 0.0
    for group in range(GROUPS):
        inside = voters[stop, group] - voters[vote, group]
        peers = accounts[-1, group] - accounts[end, group] + accounts[first, group]
        outside = voters[-1, group] - inside
        total += inside * np.log((outside + PRIOR_VOTES) / (peers * share + PRIOR_VOTES))
    return float(min(np.exp(total / (stop - vote)), 1.0))
