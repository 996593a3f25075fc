"""Rings of users who rate the target and almost nothing else, in data where that is rare.

A vote is a rating in the top third of the scale, or for a nuke the bottom third.
"""

import numpy as np

from shillbench.core.arrays import Flags, Index
from shillbench.data.ratings import Ratings
from shillbench.defences.guard.attributes import MIN_RATINGS
from shillbench.defences.shared.rings import MIN_RING_SIZE, Ring, evidence, votes


class ShortProfiles:
    """A `Search` for items that at least half of all short profiles rate high (or low)."""

    def __init__(self, ratings: Ratings, high: bool) -> None:
        self.high, self.voted = high, ratings.where(votes(ratings, high))
        self.short = ratings.user_count < MIN_RATINGS
        self.voters = self.voted.where(self.short[self.voted.user]).by_item

    def __call__(self, items: Index, assigned: Flags) -> list[Ring]:
        start, user, _ = self.voters
        free, voted = self.short & ~assigned, self.voted.user_count
        users, all_votes, rings = free.sum(), voted[free].sum(), []
        what = "ratings" if self.voted.explicit else "items"
        for item in items[np.diff(start)[items] >= max(MIN_RING_SIZE, users / 2)].tolist():
            members = user[start[item] : start[item + 1]]
            members = members[free[members]]
            share = (all_votes - voted[members].sum() + 0.5) / len(self.voted)
            strength = evidence(len(members), self.voted.item_count[item], share)
            description = f"have fewer than {MIN_RATINGS} {what} each, which few other accounts do"
            rings.append(Ring(strength, item, self.high, members, description))
        return rings
