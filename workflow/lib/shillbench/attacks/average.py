"""Average attack: fillers rated like the crowd rates them.

Anelli et al., "SAShA" (ESWC 2020), section 3.2.
"""

from numpy.random import Generator
from pydantic import Field

from shillbench.attacks.filler import FillerAttack
from shillbench.core.arrays import Floats, Index
from shillbench.data.ratings import Ratings


class Average(FillerAttack):
    """Random fillers, each rated around its own mean."""

    spread: float = Field(1.0, ge=0, description="Times the item's sd; 0 gives the mean itself.")

    def rate_fillers(self, fillers: Index, known: Ratings, rng: Generator) -> Floats:
        return rng.normal(known.item_mean[fillers], self.spread * known.item_sd[fillers])
