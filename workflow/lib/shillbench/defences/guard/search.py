"""Find all rings of suspected users, strongest first. Each user is assigned to at most one."""

import heapq
from collections.abc import Iterator
from itertools import count

import numpy as np

from shillbench.core.arrays import Index, positions
from shillbench.data.ratings import Ratings
from shillbench.defences.guard.attributes import Attributes
from shillbench.defences.guard.copies import copy_searches
from shillbench.defences.guard.lookalikes import Lookalikes
from shillbench.defences.guard.rings import MIN_EVIDENCE, Ring, Search
from shillbench.defences.guard.short_profiles import ShortProfiles


def find_rings(ratings: Ratings) -> Iterator[Ring]:
    """Greedy selection: before a ring is accepted, it is re-evaluated without assigned users.

    So the genuine fans of the popular items that a bandwagon attack rates are not suspected.
    """
    attributes, assigned = Attributes.of(ratings), np.zeros(len(ratings.users), np.bool_)
    pending: list[tuple[float, int, int, Search, Ring]] = []
    sequence, accepted = count(), 0

    def enqueue(search: Search, items: Index) -> None:
        for ring in search(items, assigned):
            if ring.evidence > MIN_EVIDENCE and len(ring.members):
                heapq.heappush(pending, (-ring.evidence, next(sequence), accepted, search, ring))

    everything = positions(len(ratings.items))
    for copies in copy_searches(ratings):
        enqueue(copies, everything)
    for high in (True, False):
        enqueue(Lookalikes(ratings, attributes, high), everything)
        enqueue(ShortProfiles(ratings, high), everything)
    while pending:
        *_, evaluated_at, search, ring = heapq.heappop(pending)
        if evaluated_at == accepted:
            assigned[ring.members] = True
            accepted += 1
            yield ring
        enqueue(search, everything[[ring.item]])
