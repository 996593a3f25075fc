"""Rings of accounts that rate next to nothing else, in data where that is rare."""

import numpy as np

from shillbench.core.arrays import Flags, Index
from shillbench.data.ratings import Ratings
from shillbench.defences.guard.rings import SMALLEST, Ring, evidence, votes
from shillbench.defences.guard.traits import SHORTEST


class Bare:
    """The search among the high votes, or among the low ones."""

    def __init__(self, ratings: Ratings, high: bool) -> None:
        self.high, self.cast = high, ratings.where(votes(ratings, high))
        self.short = ratings.user_count < SHORTEST
        self.voters = self.cast.where(self.short[self.cast.user]).by_item

    def __call__(self, items: Index, taken: Flags) -> list[Ring]:
        start, user, _ = self.voters
        free, cast = self.short & ~taken, self.cast.user_count
        accounts, all_votes, rings = free.sum(), cast[free].sum(), []
        for item in items[np.diff(start)[items] >= max(SMALLEST, accounts / 2)].tolist():
            members = user[start[item] : start[item + 1]]
            members = members[free[members]]
            share = (all_votes - cast[members].sum() + 0.5) / len(self.cast)
            weight = evidence(len(members), self.cast.item_count[item], share)
            kind = f"have fewer than {SHORTEST} ratings each, which few other accounts do"
            rings.append(Ring(weight, item, self.high, members, kind))
        return rings
