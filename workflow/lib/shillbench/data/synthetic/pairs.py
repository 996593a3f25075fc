"""Draw the synthetic user-item pairs, with long-tailed user activity and item popularity."""

from collections.abc import Callable

import numpy as np

from shillbench.core.arrays import Counts, Floats, Index, positions, starts

GENRE_BOOST = 4
"""How much likelier a user is to rate a film of their favourite genre than another."""


def draw_pairs(
    favourite: Index,
    genre: Index,
    count: int,
    top_user: float,
    top_item: float,
    rng: np.random.Generator,
) -> tuple[Index, Index]:
    """Exactly `count` distinct pairs, in which every user and every item occurs.

    The most active user rates the share `top_user` of the items, and the share `top_item` of the
    users rate the most popular item, as nearly as the sizes allow. Cost is linear in `count`.
    """
    users, items = len(favourite), len(genre)
    lengths = _profile_lengths(rng.normal(size=users), count, top_user * items, items)
    popularity = _popularity(rng.normal(size=items), lengths, top_item)
    user, start = np.repeat(positions(users), lengths), starts(lengths)
    item = np.full(count, -1, np.int32)
    item[rng.choice(count, items, replace=False)] = positions(items)
    for liked in np.unique(favourite):
        boost = np.where(genre == liked, GENRE_BOOST, 1.0)
        # The most popular item gets the mean boost, so that its share stays at `top_item`.
        boost[popularity.argmax()] = np.average(boost, weights=popularity)
        weight = popularity * boost
        cumulative = np.cumsum(weight)
        for member in np.flatnonzero(favourite == liked).tolist():
            _fill(item[start[member] : start[member + 1]], weight, cumulative, rng)
    return user, item


def _profile_lengths(draws: Floats, count: int, longest: float, items: int) -> Counts:
    """Log-normal lengths above a floor, which sum to `count`."""
    floor = max(1, count // len(draws) // 5)

    def extra(spread: float) -> Floats:
        weight: Floats = np.exp(spread * draws)
        return weight * float((count - floor * len(draws)) / weight.sum())

    spread = _solve(lambda spread: floor + extra(spread).max(), longest)
    lengths = floor + np.diff(np.rint(np.cumsum(extra(spread))).astype(np.int64), prepend=0)
    return np.minimum(lengths, items)


def _popularity(draws: Floats, lengths: Counts, top_share: float) -> Floats:
    """Log-normal weights under which that share of the users is expected to rate the top item."""
    draw_counts = np.geomspace(0.1, 1000 * len(draws), 64)

    def weights(spread: float) -> Floats:
        weight: Floats = np.exp(spread * draws)
        return weight / float(weight.sum())

    def share(spread: float) -> float:
        # After t draws with replacement, an item of weight w has come with chance 1 - exp(-t w).
        weight = weights(spread)
        distinct = [-np.expm1(-t * weight).sum() for t in draw_counts]
        return float(-np.expm1(-np.interp(lengths, distinct, draw_counts) * weight.max()).mean())

    return weights(_solve(share, top_share))


def _solve(increasing: Callable[[float], float], goal: float) -> float:
    """The largest spread at which an increasing function is at most `goal`, by bisection."""
    low, high = 0.0, 4.0
    for _ in range(20):
        middle = (low + high) / 2
        low, high = (middle, high) if increasing(middle) <= goal else (low, middle)
    return low


def _fill(profile: Index, weight: Floats, cumulative: Floats, rng: np.random.Generator) -> None:
    """Fill a profile's slots that hold -1, by weighted draws without replacement."""
    draws = cumulative.searchsorted(rng.random(2 * len(profile) + 8) * cumulative[-1])
    chosen = list(dict.fromkeys([*profile[profile >= 0].tolist(), *draws.tolist()]))
    if len(chosen) < len(profile):
        # More draws would mostly repeat, so rank all items by exponential keys instead.
        arrival = rng.exponential(size=len(weight)) / weight
        arrival[chosen] = -1
        chosen = np.argpartition(arrival, len(profile) - 1).tolist()
    profile[:] = sorted(chosen[: len(profile)])
