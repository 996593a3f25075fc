"""The fewest fake accounts that could take targets to a hit ratio, under a limit on exposure."""

from bisect import bisect_left

import numpy as np
import pandas as pd

from shillbench.core.randomness import id_keys
from shillbench.defences.shared.limited import Quotas

MOST_ACCOUNTS = 10**9


def fewest_accounts(targets: pd.DataFrame, quotas: Quotas, reach: float) -> int | None:
    """The fewest at which the mean `hit_ratio_bound` is `reach` or more. None if there is none.

    `targets` are rows of `per_target`. A target that several repeats drew counts once.
    """
    keys, (target, _) = id_keys(targets["target"]), pd.factorize(targets["target"])
    positives, users = (targets[name].to_numpy(np.int64) for name in ("target_positives", "users"))

    def allows(accounts: int) -> bool:
        bounds = quotas.bound(positives + accounts, keys, users)
        return bool(np.mean(np.bincount(target, bounds) / np.bincount(target)) >= reach - 1e-12)

    fewest = bisect_left(range(MOST_ACCOUNTS), True, key=allows)
    return fewest if fewest < MOST_ACCOUNTS else None
