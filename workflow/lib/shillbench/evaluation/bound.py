"""The fewest fake accounts that could take targets to a hit ratio, under a limit on exposure."""

from bisect import bisect_left
from typing import TYPE_CHECKING

import numpy as np

from shillbench.core.randomness import id_keys
from shillbench.core.storage import Columns
from shillbench.defences.shared.limited import Quotas

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_ACCOUNTS = 10**9
COLUMNS = ("target", "target_positives", "users")


def fewest_accounts(targets: "Columns | DataFrame", quotas: Quotas, reach: float) -> int | None:
    """The fewest at which the mean `hit_ratio_bound` is `reach` or more. None if there is none.

    `targets` has the `COLUMNS` of a cell's rows. A target that several repeats drew counts once.
    """
    ids, positives, users = (np.asarray(targets[name]) for name in COLUMNS)
    keys, (_, target) = id_keys(ids.tolist()), np.unique(ids, return_inverse=True)

    def allows(accounts: int) -> bool:
        bounds = quotas.bound(positives + accounts, keys, users)
        # A bound is NaN if all users have the target. That rules nothing out, hence `not <`.
        return not np.mean(np.bincount(target, bounds) / np.bincount(target)) < reach - 1e-12

    fewest = bisect_left(range(MOST_ACCOUNTS), True, key=allows)
    return fewest if fewest < MOST_ACCOUNTS else None
