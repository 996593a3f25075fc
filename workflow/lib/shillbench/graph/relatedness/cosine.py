"""The cosine of two items' binary feature vectors (Anelli et al. 2020, section 3.1)."""

from typing import TYPE_CHECKING

import numpy as np

from shillbench.core.arrays import Floats
from shillbench.graph.relatedness.base import Measure

if TYPE_CHECKING:
    from shillbench.graph.features import Features


class Cosine(Measure):
    """The cosine of the items' feature vectors, or 0 if either has no feature."""

    needs_edges = False

    def relate(self, features: "Features", target: int) -> Floats:
        (start, column, _), count = features.rows, features.count
        sharing = features.by_feature.take(column[start[target] : start[target + 1]])
        shared = np.bincount(sharing.column, sharing.value, len(count))
        # One division of whole numbers, so that equal cosines are equal floats and really tie.
        squared: Floats = shared**2 / np.maximum(count * count[target], 1)
        return np.sqrt(squared)
