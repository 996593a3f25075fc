"""Find all rings, strongest first, so that each account belongs to at most one."""

import heapq
from collections.abc import Iterator
from itertools import count

import numpy as np

from shillbench.core.arrays import Index, positions
from shillbench.data.ratings import Ratings
from shillbench.defences.guard.bare import Bare
from shillbench.defences.guard.copies import Copies
from shillbench.defences.guard.lookalikes import Lookalikes
from shillbench.defences.guard.rings import FAINT, Ring, Search
from shillbench.defences.guard.traits import Traits


def find_rings(ratings: Ratings) -> Iterator[Ring]:
    """A ring is weighed again without those already taken before it is accepted.

    So the popular items that a bandwagon rates bring no suspicion on their genuine fans.
    """
    traits, taken = Traits.of(ratings), np.zeros(len(ratings.users), np.bool_)
    pending: list[tuple[float, int, int, Search, Ring]] = []
    arrivals, accepted = count(), 0

    def look(search: Search, items: Index) -> None:
        for ring in search(items, taken):
            if ring.evidence > FAINT and len(ring.members):
                heapq.heappush(pending, (-ring.evidence, next(arrivals), accepted, search, ring))

    everything = positions(len(ratings.items))
    look(Copies(ratings), everything)
    for high in (True, False):
        look(Lookalikes(ratings, traits, high), everything)
        look(Bare(ratings, high), everything)
    while pending:
        *_, weighed_at, search, ring = heapq.heappop(pending)
        if weighed_at == accepted:
            taken[ring.members] = True
            accepted += 1
            yield ring
        look(search, everything[[ring.item]])
