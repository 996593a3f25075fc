"""Average over popular: the average attack on the items that genuine users mostly rate.

Table 1 of doi:10.1155/2018/8174603, where it is called AoP.
"""

import numpy as np
from pydantic import Field

from shillbench.attacks.average import Average
from shillbench.attacks.base import Brief
from shillbench.attacks.shared.budget import share_of
from shillbench.core.arrays import Index


class AverageOverPopular(Average):
    """Fillers from the most rated items, each rated around its own mean."""

    popular: float = Field(
        0.2, gt=0, le=1, description="The share of the pool, most rated first, to draw from."
    )

    def candidates(self, brief: Brief) -> Index:
        most_rated = brief.best(brief.known.item_count, brief.pool)
        return np.sort(most_rated[: share_of(self.popular, len(most_rated))])
