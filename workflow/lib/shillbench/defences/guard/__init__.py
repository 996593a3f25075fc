"""The recommended defence. Whatever else an attack hides, many accounts must agree on one item."""

import numpy as np
from pydantic import Field

from shillbench.core.arrays import Floats
from shillbench.data.ratings import Ratings
from shillbench.defences.base import Detector


class Guard(Detector):
    """Suspects rings: accounts of one rare kind that nearly all rate one item high, or low."""

    needs_ratings = False

    threshold: float = Field(25.0, ge=0, description="Flag rings with more evidence, in nats.")

    def suspicion(self, ratings: Ratings, features: object) -> Floats:
        from shillbench.defences.guard.search import find_rings  # The planner has no use for numba.

        scores = np.zeros(len(ratings.users))
        for ring in find_rings(ratings):
            scores[ring.members] = ring.evidence
        return scores
