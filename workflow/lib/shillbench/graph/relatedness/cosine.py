"""The cosine of two items' binary feature vectors (Anelli et al. 2020, section 3.1)."""

import numpy as np

from shillbench.core.arrays import Floats, Rows


def cosine(by_item: Rows, by_feature: Rows, count: Floats, target: int) -> Floats:
    """Each item's cosine with the target, or 0 if either has no feature.

    The two matrices are the same, by rows and by columns. `count` has its row sums.
    """
    start, column, _ = by_item
    holders = by_feature.take(column[start[target] : start[target + 1]])
    shared = np.bincount(holders.column, holders.value, len(count))
    # One division of whole numbers, so that equal cosines are equal floats and really tie.
    squared: Floats = shared**2 / np.maximum(count * count[target], 1)
    return np.sqrt(squared)
