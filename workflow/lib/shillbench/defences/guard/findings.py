"""What `guard` finds in ratings that nobody has labelled, in words."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Index
from shillbench.data.ratings import Ratings
from shillbench.defences.base import anonymous
from shillbench.defences.guard.rings import Ring, votes
from shillbench.defences.guard.search import find_rings

AGREED = 0.8
"""A ring is also named for an item if this share of it casts most of that item's votes."""
WORDS = {True: ("push", "high"), False: ("nuke", "low")}


class Finding(NamedTuple):
    """A suspicious user, or, where `user` is empty, an item that a ring pushes or nukes."""

    ring: int
    user: str
    item: str
    intent: str
    evidence: float
    reason: str


def findings(ratings: Ratings, threshold: float) -> Iterator[Finding]:
    """For each ring above the threshold, strongest first: its items, then its users."""
    view, users = anonymous(ratings)
    rings = [ring for ring in find_rings(view) if ring.evidence > threshold]
    cast = {high: ratings.where(votes(ratings, high)) for high in (True, False)}
    for number, ring in enumerate(sorted(rings, key=lambda ring: -ring.evidence), 1):
        members = np.sort(users[ring.members])
        evidence = round(ring.evidence, 1)
        for item, high, own, total in _agreed(ring, members, cast):
            intent, how = WORDS[high]
            reason = f"The ring gave {own:,} of its {total:,} {how} ratings."
            reason += _shift(ratings, item, members) if ratings.explicit else ""
            yield Finding(number, "", str(ratings.items[item]), intent, evidence, reason)
        intent, how = WORDS[ring.high]
        reason = f"One of {len(members):,} accounts that rate this item {how} and {ring.kind}."
        for user in ratings.users[members].tolist():
            yield Finding(number, user, str(ratings.items[ring.item]), intent, evidence, reason)


def _agreed(
    ring: Ring, members: Index, cast: dict[bool, Ratings]
) -> Iterator[tuple[int, bool, int, int]]:
    """The ring's own item and then any others: which way, the ring's votes and all such votes."""
    for high in (ring.high, not ring.high):
        items, counts = np.unique(cast[high].by_user.take(members).column, return_counts=True)
        totals, own = cast[high].item_count[items], items == ring.item
        others = (counts >= AGREED * len(members)) & (2 * counts > totals) & ~own
        for place in [*np.flatnonzero(own & (high == ring.high)), *np.flatnonzero(others)]:
            yield int(items[place]), high, int(counts[place]), int(totals[place])


def _shift(ratings: Ratings, item: int, members: Index) -> str:
    _, raters, values = ratings.by_item.take(np.array([item], np.int32))
    rest = values[~np.isin(raters, members)]
    if not len(rest):
        return " Nobody else has rated it."
    return f" Its mean is {values.mean():.2f} with the ring and {rest.mean():.2f} without."
