"""A detector of rings in time: new accounts that arrive together and vote for the same item.

`arrivals` orders the accounts by their first entry. `windows` finds the runs of them that vote for
an item far more often than other new accounts do, given the `lengths` of their profiles.
`explanations` allows for the honest causes of that, and `search` makes rings of what is left.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from shillbench.data.ratings import Ratings
from shillbench.defences.shared.ring_detector import RingDetector

if TYPE_CHECKING:
    from shillbench.defences.shared.rings import Search


class Burst(RingDetector):
    """Suspects new accounts that arrive together and all rate one item high, or low."""

    needs_times = True

    def searches(self, ratings: Ratings) -> "Iterable[Search]":
        from shillbench.defences.burst.search import searches  # Planning does not need numba.

        return searches(ratings)
