"""Segment attack: associate the target with the items that are most similar to it.

The ratings are those of AUSH/model/attack_model/baseline.py in github.com/XMUDM/ShillingAttack,
and the choice of items is that of table 1 of doi:10.1155/2014/845897.
"""

import numpy as np
from numpy.random import Generator

from shillbench.attacks.base import Brief, dislike
from shillbench.attacks.filler import SelectingAttack
from shillbench.core.arrays import Floats, Index
from shillbench.data.ratings import Ratings


class Segment(SelectingAttack):
    """The target's nearest items at the top of the scale, and random fillers at the bottom."""

    pool = "dissimilar"

    def select(self, brief: Brief) -> tuple[Index, float]:
        classic = brief.relatedness is None
        similarity = co_rating(brief.known, brief.targets) if classic else brief.relatedness
        return brief.best(np.asarray(similarity)), brief.known.top

    def rate_fillers(self, fillers: Index, known: Ratings, rng: Generator) -> Floats:
        return np.full(len(fillers), dislike(known))


def co_rating(known: Ratings, targets: Index) -> Floats:
    """The cosine of each item's raters with a target's, as a mean over the targets."""
    norm = np.sqrt(np.maximum(known.item_count, 1))
    raters = known.by_item.take(targets)
    rated = known.by_user.take(raters.column)
    weight = (1 / norm[targets])[raters.row()][rated.row()]
    return np.bincount(rated.column, weight, len(known.items)) / norm / len(targets)
