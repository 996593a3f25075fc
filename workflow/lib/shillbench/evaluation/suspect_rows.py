"""The rows of `shillbench scan`: each ring's items and users, with a reason in words."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from shillbench.core.arrays import Index
from shillbench.data.ratings import Ratings
from shillbench.defences.shared.rings import votes
from shillbench.evaluation.suspects import Finding, scan, usable_detectors

MIN_AGREEMENT = 0.8
"""A ring is also listed for another item if this share of it casts most of that item's votes."""
INTENT, HOW = {True: "push", False: "nuke"}, {True: "high", False: "low"}


class Suspect(NamedTuple):
    """A suspicious user, or, where `user` is empty, an item that a ring pushes or nukes."""

    ring: int
    user: str
    item: str
    intent: str
    evidence: float
    reason: str
    detector: str
    first: str
    last: str


def suspects(ratings: Ratings, rings: list[Finding]) -> Iterator[Suspect]:
    """For each ring in turn: its items, then its users."""
    ratings = ratings.unweighted()  # As the detectors saw them.
    voted = {high: ratings.where(votes(ratings, high)) for high in (True, False)}
    for number, finding in enumerate(rings, 1):
        evidence = round(finding.strongest.evidence, 1)
        for user, item, high, reason in _reasons(ratings, finding, voted):
            about = user, str(ratings.items[item]), INTENT[high]
            yield Suspect(number, *about, evidence, reason, finding.detectors, *finding.dates)


def _reasons(
    ratings: Ratings, finding: Finding, voted: dict[bool, Ratings]
) -> Iterator[tuple[str, int, bool, str]]:
    """(user, item, high, reason). A user gets the reason of the strongest part that has them."""
    members = finding.members
    for item, high, own, total in _attacked_items(finding, voted):
        if ratings.explicit:
            reason = f"The ring gave {own:,} of its {total:,} {HOW[high]} ratings."
            yield "", item, high, reason + _mean_change(ratings, item, members)
        else:
            yield "", item, high, f"The ring has {own:,} of its {total:,} users."
    for _, ring in finding.parts:
        vote = f"rate this item {HOW[ring.high]}" if ratings.explicit else "have this item"
        reason = f"One of {len(ring.members):,} accounts that {vote} and {ring.description}."
        is_own = np.isin(members, ring.members)
        for user in ratings.users[members[is_own]].tolist():
            yield user, ring.item, ring.high, reason
        members = members[~is_own]


def _attacked_items(
    finding: Finding, voted: dict[bool, Ratings]
) -> Iterator[tuple[int, bool, int, int]]:
    """(item, high, the ring's votes, all votes) for the items it was found by, then for others."""
    members, first = finding.members, finding.strongest.high
    for high in (first, not first):
        items, counts = np.unique(voted[high].by_user.take(members).column, return_counts=True)
        totals = voted[high].item_count[items]
        own = np.isin(items, [ring.item for _, ring in finding.parts if ring.high == high])
        others = (counts >= MIN_AGREEMENT * len(members)) & (2 * counts > totals) & ~own
        for place in [*np.flatnonzero(own), *np.flatnonzero(others)]:
            yield int(items[place]), high, int(counts[place]), int(totals[place])


def _mean_change(ratings: Ratings, item: int, members: Index) -> str:
    _, raters, values = ratings.by_item.take(np.array([item], np.int32))
    rest = values[~np.isin(raters, members)]
    if not len(rest):
        return " Nobody else has rated it."
    return f" Its mean is {values.mean():.2f} with the ring and {rest.mean():.2f} without."


def ring_counts(ratings: Ratings) -> dict[str, Any]:
    """How many rings, users and items a scan lists at its usual threshold, and what it ran."""
    rings, _ = scan(ratings)
    rows = list(suspects(ratings, rings))
    return {
        "detectors": usable_detectors(ratings),
        "rings": len(rings),
        "users": len({row.user for row in rows} - {""}),
        "items": len({row.item for row in rows}),
    }
