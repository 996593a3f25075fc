"""What `guard` looks for: a ring of accounts that are of one kind and agree on one item."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Flags, Index
from shillbench.core.kernels import kernel
from shillbench.data.ratings import Ratings

SMALLEST = 5
"""The fewest accounts that make a ring."""
FAINT = 5.0
"""Clean data is full of rings with less evidence, which are not worth following."""
ALLOWANCE = 10.0
"""Taste may make one kind of account vote for an item this many times as often as the others."""


class Ring(NamedTuple):
    evidence: float
    item: int
    high: bool
    """Whether they rate the item high or low."""
    members: Index
    kind: str
    """What the members have in common, as the end of the sentence "They ..."."""


Search = Callable[[Index, Flags], list[Ring]]
"""The best ring on each of some items, among the accounts that are not marked as taken."""


def votes(ratings: Ratings, high: bool) -> Flags:
    """The entries in the top, or the bottom, third of the scale. With one level, all are high."""
    third = (ratings.top - ratings.bottom) / 3 * (1 + 1e-9)
    if high:
        return ratings.value >= ratings.top - third
    return (ratings.value <= ratings.bottom + third) & (third > 0)


@kernel
def evidence(members: int, voters: int, share: float) -> float:
    """How unlikely it is that `members` of an item's `voters` are of one kind, in nats.

    `share` is that kind's share of the votes that everybody else casts. This is the Poisson log
    likelihood ratio k log(k / e) - k + e, against e = ALLOWANCE x voters x share.
    """
    expected = ALLOWANCE * voters * share
    if members < SMALLEST or members <= expected:
        return 0.0
    return float(members * np.log(members / expected) - members + expected)
