"""Rings of accounts that look alike, of which hardly anyone else does."""

import numpy as np

from shillbench.core.arrays import Counts, Flags, Floats, Index, Rows, starts
from shillbench.data.ratings import Ratings
from shillbench.defences.guard import clusters
from shillbench.defences.guard.clusters import Clusters, Crowd
from shillbench.defences.guard.rings import FAINT, SMALLEST, Ring, votes
from shillbench.defences.guard.traits import Traits

DOUBT = -3.0
"""A voter joins a ring from these log odds on, since a few fakes left behind still move kNN."""
STRIKING = 3.5
"""The mean likeness, in nats, from which a cluster with a third of an item's votes is suspect."""
MOST = 0.75
"""The share of an item's votes from which a cluster nearly owns the item."""


class Lookalikes:
    """The search among the high votes, or among the low ones."""

    def __init__(self, ratings: Ratings, traits: Traits, high: bool) -> None:
        cast = ratings.where(votes(ratings, high))
        self.traits, self.high, self.voters = traits, high, cast.by_item
        self.crowd = _crowd(traits.scores, cast.user_count * ~traits.short)
        self.suspect: Flags | None = None

    def __call__(self, items: Index, taken: Flags) -> list[Ring]:
        absent = taken | self.traits.short
        voters = _without(self.voters.take(items), absent)
        enough = np.flatnonzero(np.diff(voters.start) >= SMALLEST).astype(np.int32)
        items, voters = items[enough], voters.take(enough)
        shape = len(items), len(self.traits.names)
        found = Clusters(np.empty(shape), np.empty(shape), np.empty(len(items)))
        clusters.fit(self.crowd, voters, found)
        likeness = clusters.likeness(self.crowd, voters, found)
        order = np.lexsort((-likeness, voters.row()))
        ranked = Rows(voters.start, voters.column[order], likeness[order])
        weights = self._weigh(ranked, found, absent)
        return [
            self._ring(weights[row], items[row], Clusters(*(part[[row]] for part in found)), taken)
            for row in np.flatnonzero(weights > FAINT)
        ]

    def _weigh(self, ranked: Rows, found: Clusters, absent: Flags) -> Floats:
        """Rings from one mould that push different items must not vouch for each other.

        So a striking cluster is weighed without the accounts that have one striking cluster of
        their own. The fans of a series, or a cohort, are in many.
        """
        row, size, voters = ranked.row(), found.size, np.diff(ranked.start)
        inside = np.arange(len(row)) - ranked.start[row] < size[row] - 0.5
        striking = np.bincount(row, ranked.value * inside, len(size)) > STRIKING * size
        striking &= size > np.maximum(voters / 3, 2 * SMALLEST)
        if self.suspect is None:  # The first search is the one that covers every item.
            clustered = ranked.column[striking[row] & (ranked.value > 0)]
            self.suspect = np.bincount(clustered, minlength=len(absent)) == 1
        weights = [
            clusters.weigh(self.crowd, ranked, found._replace(size=size * rows), ~left_out)
            for rows, left_out in ((~striking, absent), (striking, absent | self.suspect))
        ]
        return weights[0] + weights[1]

    def _ring(self, weight: float, item: int, cluster: Clusters, taken: Flags) -> Ring:
        voters = _without(self.voters.take(np.array([item], np.int32)), taken)
        short = self.traits.short[voters.column]
        prior = np.log(cluster.size[0] / (np.sum(~short) + 1 - cluster.size[0]))
        widened = cluster._replace(variance=2 * cluster.variance)
        odds = prior + clusters.likeness(self.crowd, voters, widened)
        # Nothing clears an account with no traits where the ring nearly owns the item.
        members = voters.column[np.where(short, prior > np.log(MOST / (1 - MOST)), odds > DOUBT)]
        tightest = (self.traits.names[t] for t in np.argsort(cluster.variance[0])[:3])
        kind = "are alike in {}, {} and {}".format(*tightest)
        return Ring(float(weight), int(item), self.high, members, kind)


def _crowd(traits: Floats, cast: Counts) -> Crowd:
    """Voters at large are one normal distribution, in which each account counts once a vote."""
    weight = cast / max(cast.sum(), 1)
    offset = traits - weight @ traits
    covariance = offset.T @ (offset * weight[:, None]) + 0.02 * np.eye(traits.shape[1])
    distance = np.sum((offset @ np.linalg.inv(covariance)) * offset, axis=1)
    return Crowd(traits, -0.5 * (distance + np.linalg.slogdet(covariance)[1]), weight)


def _without(voters: Rows, absent: Flags) -> Rows:
    keep = ~absent[voters.column]
    return Rows(starts(keep.view(np.int8))[voters.start], voters.column[keep], voters.value[keep])
