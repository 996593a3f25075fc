"""Semantic coherence: how similar a profile's items are in the knowledge graph.

SAShA (Anelli et al., ESWC 2020) ends by calling for such a defence.
"""

from typing import TYPE_CHECKING

import numpy as np

from shillbench.core.arrays import Floats
from shillbench.core.errors import InputError
from shillbench.data.ratings import Ratings
from shillbench.defences.base import Detector
from shillbench.defences.shared.scores import Deviations, logarithm, robust_z_score

if TYPE_CHECKING:
    from shillbench.graph.features import Features

BLOCK_USERS = 1024
"""How many users' feature sums are held at once."""


class Semantic(Detector):
    """Suspects users whose items are far more alike in the graph than most users', or far less."""

    needs_graph = True
    needs_ratings = False

    threshold: Deviations = 3.0

    def suspicion(self, ratings: Ratings, features: "Features | None") -> Floats:
        if features is None:
            raise InputError("The semantic detector needs the items' features from a graph.")
        values, scores = coherence(ratings, features), np.zeros(len(ratings.users))
        if (known := ~np.isnan(values)).any():
            scores[known] = np.abs(robust_z_score(logarithm(values[known])))
        return scores


def coherence(ratings: Ratings, features: "Features") -> Floats:
    """The mean cosine over the pairs of a user's items that have features. NaN with no such pair.

    For n unit vectors that is (|their sum|^2 - n) / (n (n - 1)), so no pair is ever formed.
    """
    from scipy.sparse import csr_matrix  # Planning a sweep does not need it.

    start, column, weight = features.rows
    unit = np.sqrt(weight / features.count[features.rows.row()])
    vectors = csr_matrix((unit, column, start), shape=(len(ratings.items), features.width))
    described = ratings.where(features.covered[ratings.item])
    profiles, count = described.matrix(), described.user_count
    profiles.data[:] = 1
    squared = np.zeros(len(count))
    for first in range(0, len(count), BLOCK_USERS):
        sums = profiles[first : first + BLOCK_USERS] @ vectors
        sums.data **= 2
        squared[first : first + BLOCK_USERS] = sums @ np.ones(features.width)
    pairs = np.where(count > 1, count * (count - 1), np.nan)
    return np.maximum(squared - count, 0) / pairs
