"""The rows of `shillbench scan`: each ring's items and users, with a reason in words.

A ring is a group of similar users who vote for one item, that is, rate it high (or low).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Index
from shillbench.data.ratings import Ratings
from shillbench.defences.base import anonymous
from shillbench.defences.guard.rings import Ring, votes
from shillbench.defences.guard.search import find_rings

MIN_AGREEMENT = 0.8
"""A ring is also listed for another item if this share of it casts most of that item's votes."""
WORDS = {True: ("push", "high"), False: ("nuke", "low")}


class Suspect(NamedTuple):
    """A suspicious user, or, where `user` is empty, an item that a ring pushes or nukes."""

    ring: int
    user: str
    item: str
    intent: str
    evidence: float
    reason: str


def suspects(ratings: Ratings, threshold: float) -> Iterator[Suspect]:
    """For each ring above the threshold, strongest first: its items, then its users."""
    view, users = anonymous(ratings)
    rings = [ring for ring in find_rings(view) if ring.evidence > threshold]
    voted = {high: ratings.where(votes(ratings, high)) for high in (True, False)}
    for number, ring in enumerate(sorted(rings, key=lambda ring: -ring.evidence), 1):
        members = np.sort(users[ring.members])
        evidence = round(ring.evidence, 1)
        for item, high, own, total in _attacked_items(ring, members, voted):
            intent, how = WORDS[high]
            reason = f"The ring gave {own:,} of its {total:,} {how} ratings."
            reason += _mean_change(ratings, item, members) if ratings.explicit else ""
            yield Suspect(number, "", str(ratings.items[item]), intent, evidence, reason)
        intent, how = WORDS[ring.high]
        reason = (
            f"One of {len(members):,} accounts that rate this item {how} and {ring.description}."
        )
        for user in ratings.users[members].tolist():
            yield Suspect(number, user, str(ratings.items[ring.item]), intent, evidence, reason)


def _attacked_items(
    ring: Ring, members: Index, voted: dict[bool, Ratings]
) -> Iterator[tuple[int, bool, int, int]]:
    """(item, high, the ring's votes, all votes) for the ring's own item, then for any others."""
    for high in (ring.high, not ring.high):
        items, counts = np.unique(voted[high].by_user.take(members).column, return_counts=True)
        totals, own = voted[high].item_count[items], items == ring.item
        others = (counts >= MIN_AGREEMENT * len(members)) & (2 * counts > totals) & ~own
        for place in [*np.flatnonzero(own & (high == ring.high)), *np.flatnonzero(others)]:
            yield int(items[place]), high, int(counts[place]), int(totals[place])


def _mean_change(ratings: Ratings, item: int, members: Index) -> str:
    _, raters, values = ratings.by_item.take(np.array([item], np.int32))
    rest = values[~np.isin(raters, members)]
    if not len(rest):
        return " Nobody else has rated it."
    return f" Its mean is {values.mean():.2f} with the ring and {rest.mean():.2f} without."
