"""The cosine of two items' binary feature vectors (Anelli et al. 2020, section 3.1)."""

import numpy as np

from shillbench.core.arrays import Floats, Rows


def cosine(by_item: Rows, by_feature: Rows, count: Floats, target: int) -> Floats:
    """Each item's cosine with the target, or 0 if either has no feature.

    `by_item` is the item-feature matrix, and `by_feature` its transpose. `count` has its row sums.
    """
    start, column, _ = by_item
    sharing = by_feature.take(column[start[target] : start[target + 1]])
    shared = np.bincount(sharing.column, sharing.value, len(count))
    # One division of whole numbers, so that equal cosines are equal floats and really tie.
    squared: Floats = shared**2 / np.maximum(count * count[target], 1)
    return np.sqrt(squared)
