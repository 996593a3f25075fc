"""Sample items that a user has not liked, keyed so that fakes change nobody else's samples."""

import numpy as np

from shillbench.core.arrays import Index, Keys, Rows
from shillbench.core.kernels import kernel

TRIES = 50
"""After so many, a user who likes nearly everything gets a liked item."""


@kernel
def negatives(liked: Rows, draws: Keys, items: int, count: int) -> Index:
    """positives x `count` uniform items, from each positive's hash in `draws`. O(their number)."""
    found = np.empty((len(draws), count), np.int32)
    liked_by = np.full(items, -1, np.int32)
    for user in range(len(liked.start) - 1):
        for entry in range(liked.start[user], liked.start[user + 1]):
            liked_by[liked.column[entry]] = user
        for entry in range(liked.start[user], liked.start[user + 1]):
            state = draws[entry]
            for place in range(count):
                for _ in range(TRIES):
                    # Knuth's 64-bit linear congruential generator, of which the high bits are good.
                    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                    item = ((state >> np.uint64(32)) * np.uint64(items)) >> np.uint64(32)
                    if liked_by[item] != user:
                        break
                found[entry, place] = item
    return found
