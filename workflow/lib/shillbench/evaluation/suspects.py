"""The rings that `guard` and `burst` find in real data.

A ring is a group of users who vote for one item, that is, rate it high (or low).
"""

from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Counts, Index
from shillbench.data.ratings import Ratings
from shillbench.data.summary import EARLIEST_DATE, LATEST_DATE, date_text
from shillbench.defences.base import anonymous
from shillbench.defences.burst import Burst
from shillbench.defences.guard import Guard
from shillbench.defences.shared.rings import Ring

DETECTORS = {"guard": Guard(), "burst": Burst()}
NEAR_MISS = 0.5
"""A ring that falls short of the threshold is a near miss above this share of it."""


class Finding(NamedTuple):
    """One ring, as one detector or both saw it. Users are positions in the scanned ratings."""

    parts: list[tuple[str, Ring]]
    """Each detector's name and its ring, strongest first."""
    members: Index
    """The users of the parts, but for any who are in a stronger finding. Ascending."""
    period: tuple[float, float] | None
    """The first and the last vote of a part's users for its item."""

    @property
    def strongest(self) -> Ring:
        return self.parts[0][1]

    @property
    def detectors(self) -> str:
        return ", ".join(name for name in DETECTORS if name in dict(self.parts))

    @property
    def dates(self) -> list[str]:
        """The period in UTC, as numbers where the times are no dates, or empty without times."""
        return [
            date_text(time) if EARLIEST_DATE <= time < LATEST_DATE else f"{time:.15g}"
            for time in self.period or ()
        ] or ["", ""]


class Scan(NamedTuple):
    """Both lists are strongest first, and each user is in at most one finding of the two."""

    rings: list[Finding]
    near_misses: list[Finding]


def usable_detectors(ratings: Ratings) -> list[str]:
    """The names of those that can find a ring in these ratings."""
    return [name for name, own in DETECTORS.items() if ratings.period or not own.needs_times]


def scan(ratings: Ratings, threshold: float = Guard().threshold) -> Scan:
    """The rings of `guard`, and of `burst` if there are times.

    A ring with more members in a stronger ring than in none is the same ring. It adds its other
    members if it is on the same side of the threshold.
    """
    view, users = anonymous(ratings)
    found = [
        (name, ring._replace(members=np.sort(users[ring.members])))
        for name, detector in DETECTORS.items()
        for ring in detector.rings(view)
        if ring.evidence > NEAR_MISS * threshold
    ]
    groups: list[list[tuple[str, Ring]]] = []
    group_of = np.full(len(ratings.users), -1)
    for name, ring in sorted(found, key=lambda part: -part[1].evidence):
        numbers, counts = np.unique(group_of[ring.members], return_counts=True)
        number = int(numbers[counts.argmax()])
        if number < 0:
            number = len(groups)
            groups.append([])
        elif ring.evidence <= threshold < groups[number][0][1].evidence:
            continue
        groups[number].append((name, ring))
        group_of[ring.members[group_of[ring.members] < 0]] = number
    findings = []
    for number, parts in enumerate(groups):
        members = np.unique(np.concatenate([ring.members for _, ring in parts]))
        voted = ratings.where(np.concatenate([_votes(ratings, ring) for _, ring in parts]))
        findings.append(Finding(parts, members[group_of[members] == number], voted.period))
    above = sum(finding.strongest.evidence > threshold for finding in findings)
    return Scan(findings[:above], findings[above:])


def _votes(ratings: Ratings, ring: Ring) -> Counts:
    """The positions of the members' entries for the ring's item."""
    _, entries = ratings.by_user.entries(ring.members)
    return np.compress(ratings.item[entries] == ring.item, entries)
