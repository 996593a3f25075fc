"""A ring, its test statistic, and the choice among rings that overlap.

A vote is a rating in the top third of the scale, or for a nuke the bottom third. A ring is a group
of users of one rare type, such as copies of other profiles, who vote for the same item.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Flags, Floats, Index, positions
from shillbench.core.kernels import kernel
from shillbench.data.ratings import Ratings

MIN_RING_SIZE = 5
"""The fewest users that make a ring."""
MIN_EVIDENCE = 5.0
"""Candidates with less evidence are dropped: clean data has many."""
TASTE_FACTOR = 10.0
"""Genuine users of one type may vote for an item this many times as often as other users."""


class Ring(NamedTuple):
    """A group of users who are suspected of attacking one item."""

    evidence: float
    item: int
    high: bool
    """Whether they rate the item high or low."""
    members: Index
    description: str
    """What the members have in common, as the end of the sentence "They ..."."""


Search = Callable[[Index, Flags], list[Ring]]
"""(items, assigned) -> the best ring on each item, among users not yet assigned to a ring."""


def votes(ratings: Ratings, high: bool, values: Floats | None = None) -> Flags:
    """The entries, or these values, in the top or the bottom third of the scale.

    With one level, all are high.
    """
    values = ratings.value if values is None else values
    third = (ratings.top - ratings.bottom) / 3 * (1 + 1e-9)
    if high:
        return values >= ratings.top - third
    return (values <= ratings.bottom + third) & (third > 0)


@kernel
def evidence(members: int, voters: int, share: float) -> float:
    """How unlikely it is that `members` of an item's `voters` are of one type, in nats. O(1).

    `share` is that type's share of the votes that all other users cast. This is the Poisson log
    likelihood ratio k log(k / e) - k + e, for k members and e = TASTE_FACTOR x voters x share.
    """
    expected = TASTE_FACTOR * voters * share
    if members < MIN_RING_SIZE or members <= expected:
        return 0.0
    return float(members * np.log(members / expected) - members + expected)


def strongest_first(ratings: Ratings, searches: Iterable[Search]) -> Iterator[Ring]:
    """Greedy selection: before a ring is accepted, it is re-evaluated without assigned users.

    So the genuine fans of the popular items that a bandwagon attack rates are not suspected.
    """
    assigned, everything = np.zeros(len(ratings.users), np.bool_), positions(len(ratings.items))
    pending: list[tuple[float, int, int, Search, Ring]] = []
    sequence, accepted = count(), 0

    def enqueue(search: Search, items: Index) -> None:
        for ring in search(items, assigned):
            if ring.evidence > MIN_EVIDENCE and len(ring.members):
                heapq.heappush(pending, (-ring.evidence, next(sequence), accepted, search, ring))

    for search in searches:
        enqueue(search, everything)
    while pending:
        *_, evaluated_at, search, ring = heapq.heappop(pending)
        if evaluated_at == accepted:
            assigned[ring.members] = True
            accepted += 1
            yield ring
        enqueue(search, everything[[ring.item]])
