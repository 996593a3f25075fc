"""Bounds on item_knn's scores, in float32, for a tile of 64 items at once.

An item's score is its bias + sum s x residual / sum s over the k most similar items that the user
rated, where s is the similarity and a residual is a rating minus its item's bias. It reaches a
threshold only if `excess` = sum s x (residual - level) >= 0, with `level` = threshold - bias.

Each item of the tile has one SIMD lane, and `tile[j, lane]` is its similarity to item j.
"""

from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Floats, Index, Int, Rows, Singles
from shillbench.core.kernels import inline_kernel, kernel
from shillbench.core.ranking import TargetRanks
from shillbench.models.item_knn.tile import LANES, Bytes, Tile
from shillbench.models.shared.knn import MARGIN
from shillbench.models.shared.simd import Vector, as_bytes, as_singles, bits, load, store, where

ROW = (0,) * LANES
"""The `Length` of a row of the tile."""
BYTE = 255
"""The largest number that a byte holds."""
HALVINGS = 5
"""Bisection steps to bracket the k-th largest similarity."""
ROUNDING = 2.0**-22
"""Four times the relative error of one operation in single precision."""


class Thresholds(NamedTuple):
    """The target's score for each user, and the terms that bound other items' scores."""

    score: Floats
    item_bias: Floats
    baseline: Floats
    """The global mean plus each user's bias."""
    ceiling: Floats
    """No item scores more than its bias plus this."""
    magnitude: float
    """An upper bound on any residual, bias or baseline, which scales the rounding error."""

    @classmethod
    def of(
        cls, own: Rows, item_bias: Floats, baseline: Floats, target: TargetRanks
    ) -> "Thresholds":
        """`score` is a view of the target's scores, which may be filled in later."""
        ceiling, residual = _extremes(own, item_bias, baseline)
        magnitude = residual + np.abs(item_bias).max() + np.abs(baseline).max(initial=0)
        return cls(target.score.reshape(-1), item_bias, baseline, ceiling, float(magnitude))


@kernel
def _extremes(own: Rows, item_bias: Floats, baseline: Floats) -> tuple[Floats, float]:
    """The largest of each user's baseline and residuals, and of all |residuals|. O(ratings)."""
    ceiling, largest = np.empty(len(baseline)), 0.0
    for user, highest in enumerate(baseline):
        for entry in range(np.uint64(own.start[user]), np.uint64(own.start[user + 1])):
            residual = own.value[entry] - item_bias[np.uint32(own.column[entry])]
            highest, largest = max(highest, residual), max(largest, abs(residual))
        ceiling[user] = highest
    return ceiling, largest


@inline_kernel
def _excess_of_all(
    tile: Singles, own: Rows, user: Int, bias: Floats, level: Vector
) -> tuple[Vector, Vector]:
    """The excess and the sum of s, where all the user's ratings count. O(those ratings)."""
    total = weight = level * 0
    for entry in range(np.uint64(own.start[user]), np.uint64(own.start[user + 1])):
        item = np.uint32(own.column[entry])
        s = load(ROW, tile, item)
        total += s * (own.value[entry] - bias[item])
        weight += s
    return total - level * weight, weight


@inline_kernel
def _bracket(
    tile: Singles, rated: Index, k: int, coarse: Bytes, zero: Vector
) -> tuple[Vector, Vector]:
    """Bisect for bounds on the k-th largest similarity. O(HALVINGS x the rated items).

    It compares the similarities as bytes, in `coarse`, so that a row takes one instruction.
    """
    for place, item in enumerate(rated):
        store(as_bytes(load(ROW, tile, item) * BYTE), coarse, place)
    low, width = zero, BYTE + 1.0
    for _ in range(HALVINGS):
        width /= 2
        count, middle = zero, as_bytes(low + width)
        for first in range(0, len(rated), BYTE):
            some = as_bytes(zero)
            for place in range(first, min(first + BYTE, len(rated))):
                some += load(ROW, coarse, place) >= middle
            count += as_singles(some)
        low += (count >= k) * width
    return low / BYTE - MARGIN, (low + width) / BYTE + MARGIN


@inline_kernel
def _excess_of_nearest(
    tile: Singles,
    own: Rows,
    user: Int,
    bias: Floats,
    level: Vector,
    bracket: tuple[Vector, Vector],
    pivot: Vector,
    k: int,
    sign: int,
) -> Vector:
    """An upper bound on the excess of the k nearest, or a lower one if `sign` is -1.

    Similarities above the bracket are among the k nearest, and those below it are not. Whichever of
    the rest are, k terms sum to at most k x pivot + sum max(term - pivot, 0), for any pivot, and
    likewise to at least that with min. A typical term makes that tight. O(the user's ratings).
    """
    (low, high), level, pivot = bracket, level * sign, pivot * sign
    bound = pivot * k
    for entry in range(np.uint64(own.start[user]), np.uint64(own.start[user + 1])):
        item = np.uint32(own.column[entry])
        s = load(ROW, tile, item)
        term = s * (sign * (own.value[entry] - bias[item]) - level) - pivot
        bound += max(where(s >= low, term), where(s >= high, term))
    return bound * sign


@inline_kernel
def compare(tile: Tile, own: Rows, user: Int, thresholds: Thresholds, k: int) -> tuple[int, int]:
    """The lanes that certainly exceed a user's threshold, and those that may reach it, as bits.

    O(the user's ratings).
    """
    threshold, count = thresholds.score[user], own.start[user + 1] - own.start[user]
    slack = MARGIN + ROUNDING * (count + 8) * (abs(threshold) + thresholds.magnitude)
    level, bias = (threshold - slack) - load(ROW, tile.bias, 0), thresholds.item_bias
    upper, weight = _excess_of_all(tile.single, own, user, bias, level)
    lower = upper
    if count > k:
        rated = own.column[own.start[user] : own.start[user + 1]]
        bracket = _bracket(tile.single, rated, k, tile.coarse, level * 0)
        pivot = max(bracket[0], 0) * upper / max(weight, MARGIN)
        lower = upper = _excess_of_nearest(
            tile.single, own, user, bias, level, bracket, pivot, k, 1
        )
        if bits(upper):  # Otherwise no item reaches the threshold.
            lower = _excess_of_nearest(tile.single, own, user, bias, level, bracket, pivot, k, -1)
    alone, has_neighbour = thresholds.baseline[user] - level, bits(weight)
    sure = (
        bits(lower - 3 * slack * weight) & has_neighbour | bits(alone - 3 * slack) & ~has_neighbour
    )
    return sure, bits(upper) & has_neighbour | bits(alone) & ~has_neighbour
