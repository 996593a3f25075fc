"""The base of the detectors that find rings: groups of users who vote for the same item."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from shillbench.core.arrays import Floats
from shillbench.data.ratings import Ratings
from shillbench.defences.base import Detector

if TYPE_CHECKING:  # Planning does not need numba.
    from shillbench.defences.shared.rings import Ring, Search


class RingDetector(Detector):
    """A member's score is the evidence against its ring, and everyone else's is 0."""

    needs_ratings = False

    threshold: float = Field(25.0, ge=0, description="Flag rings with more evidence, in nats.")

    @abstractmethod
    def searches(self, ratings: Ratings) -> "Iterable[Search]":
        """What proposes the rings."""

    def rings(self, ratings: Ratings) -> "Iterator[Ring]":
        """All rings, those below the threshold too. Each user is in at most one."""
        from shillbench.defences.shared.rings import strongest_first

        return strongest_first(ratings, self.searches(ratings))

    def suspicion(self, ratings: Ratings, features: object) -> Floats:
        scores = np.zeros(len(ratings.users))
        for ring in self.rings(ratings):
            scores[ring.members] = ring.evidence
        return scores
