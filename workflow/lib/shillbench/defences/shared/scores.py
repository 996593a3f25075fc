"""Arithmetic that several detectors share."""

from typing import Annotated

import numpy as np
from pydantic import Field

from shillbench.core.arrays import Floats
from shillbench.data.ratings import Ratings

Deviations = Annotated[
    float, Field(description="Flag users this many robust standard deviations from the median.")
]

NOISE = 1e-9
"""A spread below this is rounding error."""


def user_mean(ratings: Ratings, values: Floats) -> Floats:
    """The mean over each user's entries of one value for each entry."""
    return np.add.reduceat(values, ratings.by_user.start[:-1]) / ratings.user_count


def robust_z_score(values: Floats) -> Floats:
    """Each value's distance above the median, in standard deviations that outliers cannot widen.

    The scale is the median absolute deviation, or the mean one where most values are equal, each
    multiplied so that it estimates the sd of a normal distribution.
    """
    offset = values - np.median(values)
    for scale in (1.4826 * np.median(np.abs(offset)), 1.2533 * np.mean(np.abs(offset))):
        if scale > NOISE:
            return offset / float(scale)
    return np.zeros(len(values))


def logarithm(values: Floats) -> Floats:
    """The log of values that may be 0, kept finite by a hundredth of their mean."""
    return np.log(values + float(values.mean()) / 100 + NOISE)
