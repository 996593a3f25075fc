"""Love-hate attack: the target at one end of the scale, and the fillers at the other.

Anelli et al., "SAShA" (ESWC 2020), section 3.2.
"""

import numpy as np
from numpy.random import Generator
from pydantic import Field

from shillbench.attacks.base import dislike
from shillbench.attacks.filler import FillerAttack
from shillbench.core.arrays import Floats, Index
from shillbench.data.ratings import Feedback, Ratings


class LoveHate(FillerAttack):
    """Random fillers at the bottom of the scale, or at the top when nuking."""

    pool = "dissimilar"

    rate_target: bool = Field(
        True, description="false leaves the target out, as SAShA's text does."
    )

    def rate_fillers(self, fillers: Index, known: Ratings, rng: Generator) -> Floats:
        return np.full(len(fillers), dislike(known) if self.intent == "push" else known.top)

    def obstacle(self, feedback: Feedback, has_times: bool) -> str | None:
        if feedback != "ratings" and self.intent == "push" and not self.rate_target:
            return "needs ratings, as it gives only dislikes"
        return super().obstacle(feedback, has_times)

    def target_rating(self, known: Ratings) -> float:
        return super().target_rating(known) if self.rate_target else np.nan
