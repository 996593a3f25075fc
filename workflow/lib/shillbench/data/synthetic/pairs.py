"""Who rates what in the synthetic dataset: long tails of a given height on both sides."""

from collections.abc import Callable

import numpy as np

from shillbench.core.arrays import Counts, Floats, Index, positions, starts

PULL = 4
"""How much more a user is drawn to a film of their favourite genre than to another."""


def draw_pairs(
    favourite: Index,
    genre: Index,
    count: int,
    top_user: float,
    top_item: float,
    rng: np.random.Generator,
) -> tuple[Index, Index]:
    """Exactly `count` distinct pairs, in which every user and every item occurs.

    The two shares are met as nearly as the sizes allow. Time and memory follow `count`.
    """
    users, items = len(favourite), len(genre)
    lengths = _profile_lengths(rng.normal(size=users), count, top_user * items, items)
    appeal = _appeal(rng.normal(size=items), lengths, top_item)
    user, start = np.repeat(positions(users), lengths), starts(lengths)
    item = np.full(count, -1, np.int32)
    item[rng.choice(count, items, replace=False)] = positions(items)
    for liked in np.unique(favourite):
        pull = np.where(genre == liked, PULL, 1.0)
        # The top item appeals to all alike, which keeps its share at the one that was solved for.
        pull[appeal.argmax()] = np.average(pull, weights=appeal)
        weight = appeal * pull
        ladder = np.cumsum(weight)
        for fan in np.flatnonzero(favourite == liked).tolist():
            _fill(item[start[fan] : start[fan + 1]], weight, ladder, rng)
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


def _appeal(draws: Floats, lengths: Counts, top_share: float) -> Floats:
    """Log-normal weights under which that share of the users is expected to rate the top item."""
    tries = np.geomspace(0.1, 1000 * len(draws), 64)

    def weights(spread: float) -> Floats:
        weight: Floats = np.exp(spread * draws)
        return weight / float(weight.sum())

    def share(spread: float) -> float:
        # After t draws with replacement, an item of weight w has come with chance 1 - exp(-t w).
        weight = weights(spread)
        distinct = [-np.expm1(-t * weight).sum() for t in tries]
        return float(-np.expm1(-np.interp(lengths, distinct, tries) * weight.max()).mean())

    return weights(_solve(share, top_share))


def _solve(rising: Callable[[float], float], goal: float) -> float:
    """The largest spread at which a rising function does not pass the goal, by bisection."""
    low, high = 0.0, 4.0
    for _ in range(20):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) <= goal else (low, middle)
    return low


def _fill(profile: Index, weight: Floats, ladder: Floats, rng: np.random.Generator) -> None:
    """Fill a profile's places that hold -1, by weighted draws without replacement."""
    draws = ladder.searchsorted(rng.random(2 * len(profile) + 8) * ladder[-1])
    chosen = list(dict.fromkeys([*profile[profile >= 0].tolist(), *draws.tolist()]))
    if len(chosen) < len(profile):
        # Few items are left to a long profile, so a race among them all is quicker than more draws.
        arrival = rng.exponential(size=len(weight)) / weight
        arrival[chosen] = -1
        chosen = np.argpartition(arrival, len(profile) - 1).tolist()
    profile[:] = sorted(chosen[: len(profile)])
