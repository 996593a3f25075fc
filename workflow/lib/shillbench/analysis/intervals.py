"""95% intervals for a mean over targets that hold for skewed and all-or-nothing figures.

Gaffke (2005) adds one value at the limit of the figure's range to the sample, and takes a quantile
of the mean under Dirichlet weights. That allows for a kind of target that the sample missed. Here
the added value has less than a full weight, as in a mid-p interval.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from shillbench.analysis.outline import SAME
from shillbench.core.arrays import Flags, Floats

ALPHA = 0.05
WEIGHT = 1 / 2
"""Of the added value, where a target has 1."""
WEIGHT_AGAINST_INTENT = 1 / 4
"""Of the added value for a fall under a push, or a rise under a nuke. Those are rare."""
SHIFT_DISTANCE = 1 / 3
"""How far the added prediction shift lies from the mean, as a share of the rating range."""
RANGES = {"hit_ratio": (0, 1), "hit_ratio_published": (0, 1), "lift": (-1, 1)}


class Sample(NamedTuple):
    """The statistics of many samples, each as an array with an entry for each sample."""

    size: Floats
    mean: Floats
    variance: Floats
    least: Floats
    most: Floats


def target_interval(
    sample: Sample, figure: str, is_push: Flags, rating_range: Floats
) -> tuple[Floats, Floats]:
    """The interval of a hit ratio, the lift or the prediction shift."""
    if figure.startswith("hit_ratio"):
        return dirichlet(sample, RANGES[figure], (WEIGHT, WEIGHT))
    down, up = (np.where(side, WEIGHT, WEIGHT_AGAINST_INTENT) for side in (~is_push, is_push))
    return dirichlet(sample, limits_of(figure, sample.mean, rating_range), (down, up))


def limits_of(
    figure: str, mean: Floats, rating_range: Floats
) -> tuple[Floats | float, Floats | float]:
    """The lower and the upper added value. Shifts come nowhere near filling their range."""
    distance = SHIFT_DISTANCE * rating_range
    return RANGES.get(figure, (mean - distance, mean + distance))


def dirichlet(
    sample: Sample,
    limits: tuple[Floats | float, Floats | float],
    weights: tuple[Floats | float, Floats | float],
) -> tuple[Floats, Floats]:
    """Both ends. With weights of 1, on zeros and ones, they are Clopper and Pearson's."""
    mirrored = sample._replace(mean=-sample.mean, least=-sample.most, most=-sample.least)
    low = -_upper_end(mirrored, -limits[0], weights[0])
    return low + 0.0, _upper_end(sample, limits[1], weights[1])


def _upper_end(sample: Sample, limit: Floats | float, weight: Floats | float) -> Floats:
    """The quantile of the beta distribution that has the weighted mean's range and two moments.

    It is exact where the sample and the limit take two values, and needs no random draws.
    """
    size, top = sample.size, np.maximum(limit, sample.most)
    total = size + weight
    mean = (size * sample.mean + weight * top) / total
    squares = (size - 1) * sample.variance + size * weight / total * (top - sample.mean) ** 2
    below, above = np.maximum(mean - sample.least, SAME), np.maximum(top - mean, SAME)
    # No distribution on this range has a variance above `below * above`.
    variance = np.clip(squares / total, SAME**2, below * above) / (total + 1)
    precision = (below * above / variance - 1) / (below + above)
    quantile = special.betaincinv(below * precision, above * precision, 1 - ALPHA / 2)
    return np.asarray(np.maximum(sample.least + (top - sample.least) * quantile, sample.mean))
