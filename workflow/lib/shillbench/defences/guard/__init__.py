"""A detector of rings: groups of users with similar profiles who attack the same item.

However an attack is disguised, many users must rate its target alike. `shared.rings` defines the
test statistic. `lookalikes` (with `attributes` and `clusters`), `copies` and `short_profiles` each
propose one type of ring, and `search` lists them.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from shillbench.data.ratings import Ratings
from shillbench.defences.shared.ring_detector import RingDetector

if TYPE_CHECKING:
    from shillbench.defences.shared.rings import Search


class Guard(RingDetector):
    """Suspects rings: groups of unusually similar users who all rate one item high, or low."""

    def searches(self, ratings: Ratings) -> "Iterable[Search]":
        from shillbench.defences.guard.search import searches  # Planning does not need numba.

        return searches(ratings)
