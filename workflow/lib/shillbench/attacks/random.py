"""Random attack: fillers rated with no regard to the item.

Anelli et al., "SAShA" (ESWC 2020), section 3.2.
"""

from typing import Literal

from numpy.random import Generator
from pydantic import Field

from shillbench.attacks.filler import FillerAttack
from shillbench.core.arrays import Floats, Index
from shillbench.data.ratings import Ratings


class Random(FillerAttack):
    """Random fillers, rated around the global mean."""

    distribution: Literal["normal", "uniform"] = Field(
        "normal", description="normal has the global mean and sd; uniform is over the levels."
    )

    def rate_fillers(self, fillers: Index, known: Ratings, rng: Generator) -> Floats:
        if self.distribution == "uniform":
            return rng.choice(known.levels, len(fillers))
        return rng.normal(known.mean, known.sd, len(fillers))
