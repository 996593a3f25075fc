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
    """Each user's mean of `values`, which has one value per rating."""
    return np.add.reduceat(values, ratings.by_user.start[:-1]) / ratings.user_count


def robust_z_score(values: Floats) -> Floats:
    """(value - median) / a robust estimate of the standard deviation.

    The estimate is the median absolute deviation, or the mean one where most values are equal, each
    scaled to be consistent for a normal distribution.
    """
    offset = values - np.median(values)
    for scale in (1.4826 * np.median(np.abs(offset)), 1.2533 * np.mean(np.abs(offset))):
        if scale > NOISE:
            return offset / float(scale)
    return np.zeros(len(values))


def logarithm(values: Floats) -> Floats:
    """log(value + a hundredth of the mean), which is finite at 0."""
    return np.log(values + float(values.mean()) / 100 + NOISE)
