"""The nDCG that lists reach by luck.

Lists that share their items rise and fall together, so the error over users does not show this. One
random order for everyone may well start with a popular item.
"""

import numpy as np

from shillbench.core.arrays import Floats
from shillbench.core.randomness import stream

DRAWS = 1000
LEVEL = 0.99


def lucky_ndcg(listed: Floats, liked: Floats, discounts: Floats, mean: float) -> float:
    """What lists like these stay below 99% of the time, if their items are exchanged at random.

    `listed` counts the lists that hold each item, and `liked` is its weight in the nDCG of those
    who liked it. `discounts` are a list's, and `mean` is the nDCG of random lists.
    """
    if not listed.any():
        return mean
    shares, rng = listed[listed > 0] / listed.sum(), stream(0, "chance")
    drawn = [shares @ liked[rng.integers(len(liked), size=len(shares))] for _ in range(DRAWS)]
    # `listed` ignores ranks. Their unequal discounts widen the spread by at most this factor.
    widening = np.sqrt(np.mean(discounts**2)) / np.mean(discounts)
    return float(mean * (1 + widening * (np.quantile(drawn, LEVEL) / liked.mean() - 1)))
