"""A cap on exposure: an item is in at most `ratio` lists for each of its positives.

A fake account, whatever its profile, raises its target's quota by `ratio`. The target can gain more
places than that, since an attack can also fill the quota that its genuine positives left unused.

`greedy` makes the lists from each user's `shortlists`. `lists` offers that to any recommender.
"""

import numpy as np
from pydantic import Field

from shillbench.core.arrays import Counts
from shillbench.defences.base import ExposureLimit

RATIO = 1.25


class Cap(ExposureLimit):
    """Puts an item in at most `ratio` lists for each of its positives. It bounds any push."""

    ratio: float = Field(
        RATIO, gt=0, le=10**6, description="The top-k lists that each positive adds to a quota."
    )

    def quotas(self, positives: Counts) -> Counts:
        # In floating point, 0.29 x 100 is just below 29.
        return np.floor(self.ratio * positives * (1 + 1e-14)).astype(np.int64)
