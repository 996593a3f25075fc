"""The items that fillers are drawn from (SAShA, section 3.2), and their popularity control."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from shillbench.core.arrays import Floats, Index, Keys, positions
from shillbench.core.randomness import mix
from shillbench.data.ratings import Ratings

Pool = Literal["similar", "dissimilar"]

STRATUM = 20
"""The popularity control shuffles items within strata of this many, sorted by popularity."""
DECIMALS = 12
"""Equal cosines can differ in their last bits."""


def ranked(items: Index, score: ArrayLike, tie_keys: Keys) -> Index:
    """`items` by descending score, then by tie-break key. Both cover the whole catalogue."""
    return items[np.lexsort((tie_keys[items], -np.round(np.asarray(score)[items], DECIMALS)))]


def semantic_pool(pool: Pool, others: Index, relatedness: Floats, tie_keys: Keys) -> Index:
    """Among `others`, the most related quarter of the catalogue, or the rest."""
    order, quarter = ranked(others, relatedness, tie_keys), max(len(relatedness) // 4, 1)
    return order[:quarter] if pool == "similar" else order[quarter:]


def popularity_matched(train: Ratings, others: Index, tie_keys: Keys) -> Index:
    """A permutation that maps each item in `others` to a random one about as popular."""
    by_popularity = ranked(others, train.item_count, mix(tie_keys, 1))
    stratum = positions(len(others)) // STRATUM
    match = positions(len(train.items))
    match[by_popularity] = by_popularity[np.lexsort((mix(tie_keys, 2)[by_popularity], stratum))]
    return match
