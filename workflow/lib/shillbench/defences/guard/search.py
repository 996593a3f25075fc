"""The searches that `guard` makes, one or more for each type of ring."""

from collections.abc import Iterator

from shillbench.data.ratings import Ratings
from shillbench.defences.guard.attributes import Attributes
from shillbench.defences.guard.copies import copy_searches
from shillbench.defences.guard.lookalikes import Lookalikes
from shillbench.defences.guard.short_profiles import ShortProfiles
from shillbench.defences.shared.rings import Search


def searches(ratings: Ratings) -> Iterator[Search]:
    attributes = Attributes.of(ratings)
    yield from copy_searches(ratings)
    for high in (True, False):
        yield Lookalikes(ratings, attributes, high)
        yield ShortProfiles(ratings, high)
