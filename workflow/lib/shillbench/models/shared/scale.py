"""The linear map that brings a wide or offset rating scale to 1-5.

Learning rates and penalties are not scale-free, and their usual defaults were chosen on 1-5.
"""

from dataclasses import replace
from typing import NamedTuple

from shillbench.data.ratings import Ratings

LIMIT = 10.0
"""Published results use scales of up to 0-10 as they are, so those are not rescaled."""


class Rescaling(NamedTuple):
    """rating = origin + unit x rescaled rating"""

    origin: float
    unit: float

    @classmethod
    def to_five_stars(cls, ratings: Ratings) -> "Rescaling":
        """The identity, unless the scale is wider than `LIMIT` or reaches further from 0."""
        width = ratings.top - ratings.bottom
        if max(width, ratings.top, -ratings.bottom) <= LIMIT:
            return cls(0.0, 1.0)
        unit = width / 4 or 1.0
        return cls(ratings.bottom - unit, unit)

    def apply(self, ratings: Ratings) -> Ratings:
        """The ratings and their levels on the new scale."""
        if self == (0, 1):
            return ratings
        value, levels = ((old - self.origin) / self.unit for old in (ratings.value, ratings.levels))
        return replace(ratings, value=value, levels=levels)
