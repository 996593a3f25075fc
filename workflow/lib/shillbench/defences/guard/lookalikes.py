"""Rings of users who form a tight cluster in profile attributes, with few other users in it.

An item's voters are the users who rate it in the top third of the scale, or for a nuke the bottom
third. A voter's log ratio compares their density in the cluster with that among all voters.
"""

import numpy as np

from shillbench.core.arrays import Counts, Flags, Floats, Index, Rows, starts
from shillbench.data.ratings import Ratings
from shillbench.defences.guard import clusters
from shillbench.defences.guard.attributes import Attributes
from shillbench.defences.guard.clusters import Background, Clusters
from shillbench.defences.shared.rings import MIN_EVIDENCE, MIN_RING_SIZE, Ring, votes

MIN_LOG_ODDS = -3.0
"""A voter joins a ring above these log odds. They are low, since a few missed fakes move kNN."""
STRONG_LOG_RATIO = 3.5
"""A cluster is strong if it has a third of an item's votes and this mean log ratio."""
DOMINANT_SHARE = 0.75
"""If a cluster has this share of an item's votes, voters with short profiles join its ring."""


class Lookalikes:
    """A `Search` among the high votes, or among the low ones."""

    def __init__(self, ratings: Ratings, attributes: Attributes, high: bool) -> None:
        voted = ratings.where(votes(ratings, high))
        self.attributes, self.high, self.voters = attributes, high, voted.by_item
        self.background = _background(attributes.scores, voted.user_count * ~attributes.short)
        self.suspect: Flags | None = None

    def __call__(self, items: Index, assigned: Flags) -> list[Ring]:
        absent = assigned | self.attributes.short
        voters = _without(self.voters.take(items), absent)
        enough = np.flatnonzero(np.diff(voters.start) >= MIN_RING_SIZE).astype(np.int32)
        items, voters = items[enough], voters.take(enough)
        shape = len(items), len(self.attributes.names)
        found = Clusters(np.empty(shape), np.empty(shape), np.empty(len(items)))
        clusters.fit(self.background, voters, found)
        log_ratios = clusters.log_ratios(self.background, voters, found)
        order = np.lexsort((-log_ratios, voters.row()))
        ranked = Rows(voters.start, voters.column[order], log_ratios[order])
        strengths = self._evidence(ranked, found, absent)
        return [
            self._ring(
                strengths[row], items[row], Clusters(*(part[[row]] for part in found)), assigned
            )
            for row in np.flatnonzero(strengths > MIN_EVIDENCE)
        ]

    def _evidence(self, ranked: Rows, found: Clusters, absent: Flags) -> Floats:
        """Each cluster's evidence. For a strong one, exclude suspected users from the background.

        Otherwise rings from one generator that attack different items would make each other look
        common. A user is suspected who is in exactly one strong cluster: the fans of a series, or a
        cohort, are in many.
        """
        row, size, voters = ranked.row(), found.size, np.diff(ranked.start)
        inside = np.arange(len(row)) - ranked.start[row] < size[row] - 0.5
        strong = np.bincount(row, ranked.value * inside, len(size)) > STRONG_LOG_RATIO * size
        strong &= size > np.maximum(voters / 3, 2 * MIN_RING_SIZE)
        if self.suspect is None:  # The first search is the one that covers every item.
            clustered = ranked.column[strong[row] & (ranked.value > 0)]
            self.suspect = np.bincount(clustered, minlength=len(absent)) == 1
        strengths = [
            clusters.cluster_evidence(
                self.background, ranked, found._replace(size=size * rows), ~left_out
            )
            for rows, left_out in ((~strong, absent), (strong, absent | self.suspect))
        ]
        return strengths[0] + strengths[1]

    def _ring(self, evidence: float, item: int, cluster: Clusters, assigned: Flags) -> Ring:
        voters = _without(self.voters.take(np.array([item], np.int32)), assigned)
        short = self.attributes.short[voters.column]
        prior = np.log(cluster.size[0] / (np.sum(~short) + 1 - cluster.size[0]))
        widened = cluster._replace(variance=2 * cluster.variance)
        odds = prior + clusters.log_ratios(self.background, voters, widened)
        # Short profiles have no attributes, so the cluster's share alone decides for them.
        dominant = prior > np.log(DOMINANT_SHARE / (1 - DOMINANT_SHARE))
        members = voters.column[np.where(short, dominant, odds > MIN_LOG_ODDS)]
        tightest = (self.attributes.names[t] for t in np.argsort(cluster.variance[0])[:3])
        description = "are alike in {}, {} and {}".format(*tightest)
        return Ring(float(evidence), int(item), self.high, members, description)


def _background(attributes: Floats, voted: Counts) -> Background:
    """One Gaussian over all users, each weighted by their number of votes."""
    weight = voted / max(voted.sum(), 1)
    offset = attributes - weight @ attributes
    covariance = offset.T @ (offset * weight[:, None]) + 0.02 * np.eye(attributes.shape[1])
    distance = np.sum((offset @ np.linalg.inv(covariance)) * offset, axis=1)
    return Background(attributes, -0.5 * (distance + np.linalg.slogdet(covariance)[1]), weight)


def _without(voters: Rows, absent: Flags) -> Rows:
    keep = ~absent[voters.column]
    return Rows(starts(keep.view(np.int8))[voters.start], voters.column[keep], voters.value[keep])
