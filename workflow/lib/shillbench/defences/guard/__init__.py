"""The recommended detector: it finds rings, groups of similar users who attack the same item.

However an attack is disguised, many users must rate its target alike. `rings` defines the test
statistic. `lookalikes` (with `attributes` and `clusters`), `copies` and `short_profiles` each
propose one type of ring, `search` picks among them, and `suspects` describes them for `scan`.
"""

import numpy as np
from pydantic import Field

from shillbench.core.arrays import Floats
from shillbench.data.ratings import Ratings
from shillbench.defences.base import Detector


class Guard(Detector):
    """Suspects rings: groups of unusually similar users who all rate one item high, or low."""

    needs_ratings = False

    threshold: float = Field(25.0, ge=0, description="Flag rings with more evidence, in nats.")

    def suspicion(self, ratings: Ratings, features: object) -> Floats:
        from shillbench.defences.guard.search import find_rings  # Planning does not need numba.

        scores = np.zeros(len(ratings.users))
        for ring in find_rings(ratings):
            scores[ring.members] = ring.evidence
        return scores
