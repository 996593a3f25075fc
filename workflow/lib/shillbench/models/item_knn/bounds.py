"""Upper bounds on item_knn's scores for a tile of items at once, in single precision.

An item reaches a goal only if its `excess`, the sum of s x (residual - level) over the user's k
nearest items, is not negative. `level` is the goal less the item's bias. Every loop over the lanes
fills the processor's vectors.
"""

from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Counts, Floats, Index, Rows, Singles
from shillbench.core.kernels import inline_kernel, kernel
from shillbench.core.ranking import TargetRanks

LANES = 64
"""The items in a tile."""
HALVINGS = 3
"""Steps of the search for a bracket around the k-th similarity."""
ROUNDING = 2.0**-22
"""Four times the relative error of one operation in single precision."""
MARGIN = 1e-6
"""More than a tie, and more than single precision moves a similarity."""
ZERO, ONE = np.float32(0), np.float32(1)


class Goals(NamedTuple):
    """The score that items must reach for each user, and what their scores are made of."""

    score: Floats
    item_bias: Floats
    baseline: Floats
    """The global mean plus each user's bias."""
    ceiling: Floats
    """No item scores more than its bias plus this."""
    reach: float
    """No residual, bias or baseline is larger than this."""

    @classmethod
    def of(cls, own: Rows, item_bias: Floats, baseline: Floats, target: TargetRanks) -> "Goals":
        """The goals are a view of the target's scores, which may be filled in later."""
        residual, ceiling = own.value - item_bias[own.column], baseline.copy()
        np.maximum.at(ceiling, own.row(), residual)
        reach = sum(np.abs(part).max(initial=0) for part in (residual, item_bias, baseline))
        return cls(target.score.reshape(-1), item_bias, baseline, ceiling, float(reach))


@inline_kernel
def _sum_all(
    tile: Singles, items: Index, residual: Singles, level: Singles, excess: Singles, weight: Singles
) -> None:
    """The excess itself, where every positive neighbour counts."""
    for place, item in enumerate(items):
        j, x = np.uint32(item), residual[place]
        for lane in range(LANES):
            excess[lane] += tile[j, lane] * x
            weight[lane] += tile[j, lane]
    for lane in range(LANES):
        excess[lane] -= level[lane] * weight[lane]


@inline_kernel
def _count(tile: Singles, items: Index, least: Singles, count: Singles) -> None:
    """How many similarities reach `least`. Four items at a time spare most writes to the counts."""
    for lane in range(LANES):
        count[lane] = ZERO
    for place in range(0, len(items) - 3, 4):
        a, b = tile[items[place]], tile[items[place + 1]]
        c, d = tile[items[place + 2]], tile[items[place + 3]]
        for lane in range(LANES):
            bar = least[lane]
            pair = (ONE if a[lane] >= bar else ZERO) + (ONE if b[lane] >= bar else ZERO)
            count[lane] += (
                pair + (ONE if c[lane] >= bar else ZERO) + (ONE if d[lane] >= bar else ZERO)
            )
    for item in items[len(items) - len(items) % 4 :]:
        for lane in range(LANES):
            count[lane] += ONE if tile[np.uint32(item), lane] >= least[lane] else ZERO


@inline_kernel
def _bracket(tile: Singles, items: Index, k: int, low: Singles, count: Singles) -> float:
    """Find `low` with the k-th similarity between it and `low` + the width, which is returned."""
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
    price: Singles,
) -> None:
    """A bound on the excess where only k neighbours count.

    Those above the bracket are in, and those below it out. Whichever of the rest get in, k terms
    sum to no more than k x price + the sum of max(term - price, 0), for any price. A typical term
    is a good price.
    """
    width, mean = np.float32(_bracket(tile, items, k, low, price)), ZERO
    for place in range(len(items)):
        mean += residual[place]
    mean /= np.float32(len(items))
    for lane in range(LANES):
        price[lane] = max(low[lane], ZERO) * min(mean - level[lane], ZERO)
        excess[lane] = np.float32(k) * price[lane]
    for place, item in enumerate(items):
        j, x = np.uint32(item), residual[place]
        for lane in range(LANES):
            s = tile[j, lane]
            term = s * (x - level[lane]) - price[lane]
            is_sure = s >= low[lane] + width
            excess[lane] += term if is_sure | ((s >= low[lane]) & (term > ZERO)) else ZERO
            weight[lane] += s


@kernel
def shortlist(
    tile: Singles,
    items: Index,
    own: Rows,
    goals: Goals,
    k: int,
    above: Index,
    depth: int,
    queue: Index,
) -> Counts:
    """Queue each user for the lanes whose score may reach their goal; return the queues' lengths.

    `tile` holds the similarities of `items`. Users who have `depth` items above are passed over.
    A user whose goal is beaten beyond doubt is queued as ~user.
    """
    queued, residuals = np.zeros(LANES, np.int64), np.empty(len(tile), np.float32)
    bias, level = np.zeros(LANES, np.float32), np.empty(LANES, np.float32)
    excess, weight = np.empty(LANES, np.float32), np.empty(LANES, np.float32)
    low, price = np.empty(LANES, np.float32), np.empty(LANES, np.float32)
    highest = -np.inf
    for lane, item in enumerate(items):
        bias[lane], highest = goals.item_bias[item], max(highest, goals.item_bias[item])
    for user, goal in enumerate(goals.score):
        if above[user, 0] == depth or highest + goals.ceiling[user] < goal - MARGIN:
            continue
        first, last = own.start[user], own.start[user + 1]
        rated = own.column[first:last]
        for place, item in enumerate(rated):
            residuals[place] = (
                own.value[np.uint64(first + place)] - goals.item_bias[np.uint32(item)]
            )
        eased = np.float32(goal - MARGIN - ROUNDING * (len(rated) + 8) * (abs(goal) + goals.reach))
        for lane in range(LANES):
            level[lane], excess[lane], weight[lane] = eased - bias[lane], ZERO, ZERO
        if len(rated) <= k:
            _sum_all(tile, rated, residuals, level, excess, weight)
        else:
            _sum_nearest(tile, rated, residuals, level, excess, weight, k, low, price)
        alone, passing = np.float32(goals.baseline[user]), 0
        for lane in range(LANES):
            is_alone = ONE if weight[lane] == ZERO else ZERO
            total = is_alone * (alone - level[lane]) + (ONE - is_alone) * excess[lane]
            excess[lane] = total / (weight[lane] + is_alone)
            passing += total >= ZERO
        if passing:
            # Where every neighbour counts, the bound is the score itself, but for rounding.
            clear = np.float32(3 * (goal - eased)) if len(rated) <= k else np.float32(np.inf)
            for lane in range(len(items)):
                queue[lane, queued[lane]] = ~user if excess[lane] > clear else user
                queued[lane] += excess[lane] >= ZERO
    return queued
