"""Variable selection by PCA (Mehta & Nejdl 2009), as described by Chung, Hsu & Huang (2013)."""

import numpy as np
from pydantic import Field

from shillbench.core.arrays import Floats
from shillbench.core.randomness import stream
from shillbench.data.ratings import Ratings
from shillbench.defences.base import Detector
from shillbench.defences.shared.scores import NOISE, Deviations, logarithm, robust_z_score
from shillbench.defences.shared.zero_filled import ZeroFilled


class Pca(Detector):
    """Suspects users who take no part in the first principal components of all users."""

    needs_ratings = False

    threshold: Deviations = 3.0
    components: int = Field(3, ge=1, le=100, description="How many principal components to use.")

    def suspicion(self, ratings: Ratings, features: object) -> Floats:
        distance = np.linalg.norm(loadings(ratings, self.components), axis=1)
        return robust_z_score(-logarithm(distance))


def loadings(ratings: Ratings, components: int) -> Floats:
    """The first eigenvectors of the users' correlation matrix, which is never built."""
    from scipy.sparse.linalg import LinearOperator, eigsh  # Planning a sweep does not need it.

    users, items = ratings.shape
    filled = ZeroFilled.of(ratings)
    varied = filled.scatter > NOISE
    weight = np.divide(1, np.sqrt(filled.scatter), out=np.zeros(users), where=varied)
    matrix = filled.ratings.matrix()
    transposed = matrix.T

    def correlated(vector: Floats) -> Floats:
        by_item = transposed @ (weight * vector)
        return np.asarray(weight * (matrix @ (by_item - by_item.sum() / items)))

    count = min(components, int(varied.sum()) - 1)
    if count < 1:
        return np.zeros((users, 1))
    correlation = LinearOperator((users, users), correlated, dtype=np.float64)
    values, vectors = eigsh(correlation, count, tol=1e-10, rng=stream(0, "pca"))
    return np.asarray(vectors[:, values > NOISE], np.float64)
