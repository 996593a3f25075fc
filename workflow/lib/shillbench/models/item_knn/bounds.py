"""Upper bounds on item_knn's scores, in float32, for a tile of 64 items at once.

An item's score is its bias + sum s x residual / sum s over the k most similar items that the user
rated, where s is the similarity and a residual is a rating minus its item's bias. It reaches a
threshold only if `excess` = sum s x (residual - level) >= 0, with `level` = threshold - bias.

Each item of the tile has one SIMD lane, and `tile[j, lane]` is its similarity to item j.
"""

from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Counts, Floats, Index, Rows, Singles
from shillbench.core.kernels import inline_kernel, kernel
from shillbench.core.ranking import TargetRanks

LANES = 64
"""The items in a tile."""
HALVINGS = 3
"""Bisection steps to bracket the k-th largest similarity."""
ROUNDING = 2.0**-22
"""Four times the relative error of one operation in single precision."""
MARGIN = 1e-6
"""Larger than the tolerance for ties, and than the float32 error of a similarity."""
ZERO, ONE = np.float32(0), np.float32(1)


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
        residual, ceiling = own.value - item_bias[own.column], baseline.copy()
        np.maximum.at(ceiling, own.row(), residual)
        magnitude = sum(np.abs(part).max(initial=0) for part in (residual, item_bias, baseline))
        return cls(target.score.reshape(-1), item_bias, baseline, ceiling, float(magnitude))


@inline_kernel
def _sum_all(
    tile: Singles, items: Index, residual: Singles, level: Singles, excess: Singles, weight: Singles
) -> None:
    """excess = sum s x (residual - level) and weight = sum s, over all `items`.

    This is exact for a user with at most k ratings. O(items x lanes).
    """
    for place, item in enumerate(items):
        j, x = np.uint32(item), residual[place]
        for lane in range(LANES):
            excess[lane] += tile[j, lane] * x
            weight[lane] += tile[j, lane]
    for lane in range(LANES):
        excess[lane] -= level[lane] * weight[lane]


@inline_kernel
def _count(tile: Singles, items: Index, least: Singles, count: Singles) -> None:
    """For each lane, how many similarities reach `least`. O(items x lanes), unrolled by four."""
    for lane in range(LANES):
        count[lane] = ZERO
    for place in range(0, len(items) - 3, 4):
        a, b = tile[items[place]], tile[items[place + 1]]
        c, d = tile[items[place + 2]], tile[items[place + 3]]
        for lane in range(LANES):
            cut = least[lane]
            pair = (ONE if a[lane] >= cut else ZERO) + (ONE if b[lane] >= cut else ZERO)
            count[lane] += (
                pair + (ONE if c[lane] >= cut else ZERO) + (ONE if d[lane] >= cut else ZERO)
            )
    for item in items[len(items) - len(items) % 4 :]:
        for lane in range(LANES):
            count[lane] += ONE if tile[np.uint32(item), lane] >= least[lane] else ZERO


@inline_kernel
def _bracket(tile: Singles, items: Index, k: int, low: Singles, count: Singles) -> float:
    """Bisect for `low` <= k-th similarity <= `low` + width, and return the width.

    O(HALVINGS x items x lanes).
    """
    width = ONE
    for lane in range(LANES):
        low[lane] = ZERO
    for _ in range(HALVINGS):
        width *= np.float32(0.5)
        for lane in range(LANES):
            low[lane] += width
        _count(tile, items, low, count)
        for lane in range(LANES):
            low[lane] -= width if count[lane] < np.float32(k) else ZERO
    for lane in range(LANES):
        low[lane] -= np.float32(MARGIN)
    return float(width + 2 * MARGIN)


@inline_kernel
def _sum_nearest(
    tile: Singles,
    items: Index,
    residual: Singles,
    level: Singles,
    excess: Singles,
    weight: Singles,
    k: int,
    low: Singles,
    pivot: Singles,
) -> None:
    """An upper bound on the excess for a user with more than k ratings.

    Similarities above the bracket are among the k nearest, and those below it are not. Whichever of
    the rest are, k terms sum to at most k x pivot + sum max(term - pivot, 0), for any pivot. A
    typical term makes that tight. O(HALVINGS x items x lanes).
    """
    width, mean = np.float32(_bracket(tile, items, k, low, pivot)), ZERO
    for place in range(len(items)):
        mean += residual[place]
    mean /= np.float32(len(items))
    for lane in range(LANES):
        pivot[lane] = max(low[lane], ZERO) * min(mean - level[lane], ZERO)
        excess[lane] = np.float32(k) * pivot[lane]
    for place, item in enumerate(items):
        j, x = np.uint32(item), residual[place]
        for lane in range(LANES):
            s = tile[j, lane]
            term = s * (x - level[lane]) - pivot[lane]
            is_sure = s >= low[lane] + width
            excess[lane] += term if is_sure | ((s >= low[lane]) & (term > ZERO)) else ZERO
            weight[lane] += s


@kernel
def shortlist(
    tile: Singles,
    items: Index,
    own: Rows,
    thresholds: Thresholds,
    k: int,
    above: Index,
    depth: int,
    queue: Index,
) -> Counts:
    """For each lane, queue the users for whom its item may reach the threshold.

    Returns the queues' lengths. `tile` holds the similarities of `items`. Users who already have
    `depth` items above the target are skipped. A user for whom the item certainly exceeds the
    threshold is queued as ~user. O(the users' ratings x lanes).
    """
    queued, residuals = np.zeros(LANES, np.int64), np.empty(len(tile), np.float32)
    bias, level = np.zeros(LANES, np.float32), np.empty(LANES, np.float32)
    excess, weight = np.empty(LANES, np.float32), np.empty(LANES, np.float32)
    low, pivot = np.empty(LANES, np.float32), np.empty(LANES, np.float32)
    highest = -np.inf
    for lane, item in enumerate(items):
        bias[lane], highest = thresholds.item_bias[item], max(highest, thresholds.item_bias[item])
    for user, threshold in enumerate(thresholds.score):
        if above[user, 0] == depth or highest + thresholds.ceiling[user] < threshold - MARGIN:
            continue
        first, last = own.start[user], own.start[user + 1]
        rated = own.column[first:last]
        for place, item in enumerate(rated):
            residuals[place] = (
                own.value[np.uint64(first + place)] - thresholds.item_bias[np.uint32(item)]
            )
        lowered = np.float32(
            threshold
            - MARGIN
            - ROUNDING * (len(rated) + 8) * (abs(threshold) + thresholds.magnitude)
        )
        for lane in range(LANES):
            level[lane], excess[lane], weight[lane] = lowered - bias[lane], ZERO, ZERO
        if len(rated) <= k:
            _sum_all(tile, rated, residuals, level, excess, weight)
        else:
            _sum_nearest(tile, rated, residuals, level, excess, weight, k, low, pivot)
        baseline, passing = np.float32(thresholds.baseline[user]), 0
        for lane in range(LANES):
            no_neighbour = ONE if weight[lane] == ZERO else ZERO
            total = no_neighbour * (baseline - level[lane]) + (ONE - no_neighbour) * excess[lane]
            excess[lane] = total / (weight[lane] + no_neighbour)
            passing += total >= ZERO
        if passing:
            # Where every neighbour counts, the bound is the score itself, but for rounding.
            clear = np.float32(3 * (threshold - lowered)) if len(rated) <= k else np.float32(np.inf)
            for lane in range(len(items)):
                queue[lane, queued[lane]] = ~user if excess[lane] > clear else user
                queued[lane] += excess[lane] >= ZERO
    return queued
