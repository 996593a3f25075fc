"""The kernels of `lookalikes`: fit a cluster to an item's voters, and weigh the evidence for it."""

from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Counts, Flags, Floats, Rows
from shillbench.core.kernels import kernel, vector_kernel
from shillbench.defences.guard.rings import SMALLEST, evidence

STARTS = 16
ROUNDS = 8
TOLL = 1.0
"""What a voter pays to join a cluster, in nats. Mild leanings then attract nobody."""


class Crowd(NamedTuple):
    """All accounts."""

    traits: Floats
    density: Floats
    """The log density of each account's traits among voters at large."""
    weight: Floats
    """Each account's share of all votes."""


class Clusters(NamedTuple):
    """For each of some items, a normal distribution with independent traits."""

    centre: Floats
    variance: Floats
    size: Floats
    """How many of the item's voters it holds: 0 where there is no cluster."""


@vector_kernel
def _scale(variance: Floats) -> float:
    total = 0.0
    for value in variance:
        total += np.log(value)
    return -0.5 * total


@vector_kernel
def _distance(traits: Floats, user: int, centres: Floats, variances: Floats, row: int) -> float:
    total = 0.0
    for t in range(traits.shape[1]):
        total += (traits[user, t] - centres[row, t]) ** 2 / variances[row, t]
    return 0.5 * total


@vector_kernel
def _densest(crowd: Crowd, voters: Rows, row: int) -> int:
    """Of the first few voters, the one with the most unusual voters close by.

    It does not count itself, or one very odd voter would draw the search away from a whole ring.
    """
    first, last, width = voters.start[row], voters.start[row + 1], crowd.traits.shape[1]
    best, most = 0, -1.0
    for seed in voters.column[first : min(first + STARTS, last)]:
        total = 0.0
        for user in voters.column[first:last]:
            distance = 0.0
            for t in range(width):
                distance += (crowd.traits[seed, t] - crowd.traits[user, t]) ** 2
            if user != seed:
                total += max(0.0, 1 - distance / (0.4 * width)) * max(-crowd.density[user], 1.0)
        if total > most:
            best, most = seed, total
    return int(best)


@vector_kernel
def fit(crowd: Crowd, voters: Rows, clusters: Clusters) -> None:
    """Split each row of voters into one cluster and voters at large, by EM. O(votes x traits)."""
    traits, (centre, variance, size) = crowd.traits, clusters
    sums = np.empty((2, traits.shape[1]))
    for row in range(len(size)):
        first, last = voters.start[row], voters.start[row + 1]
        seed, share = _densest(crowd, voters, row), 0.3
        for t in range(traits.shape[1]):
            centre[row, t], variance[row, t] = traits[seed, t], 0.3
        for _ in range(ROUNDS):
            prior = np.log(share / (1 - share)) + _scale(variance[row]) - TOLL
            sums[:], held = 0.0, 0.0
            for user in voters.column[first:last]:
                odds = prior - _distance(traits, user, centre, variance, row) - crowd.density[user]
                if odds > -7:
                    chance = 1 / (1 + np.exp(-odds))
                    held += chance
                    for t in range(traits.shape[1]):
                        sums[0, t] += chance * traits[user, t]
                        sums[1, t] += chance * traits[user, t] ** 2
            if held < SMALLEST / 2:
                held = 0.0
                break
            share = held / (last - first + 1)
            for t in range(traits.shape[1]):
                centre[row, t] = sums[0, t] / held
                # The two constants keep a few voters, or one shared value, from a variance of 0.
                variance[row, t] = (sums[1, t] + 0.5) / held - centre[row, t] ** 2 + 0.01
        size[row] = held


@vector_kernel
def likeness(crowd: Crowd, voters: Rows, clusters: Clusters) -> Floats:
    """For each vote: log of the voter's density in the row's cluster / among voters at large."""
    ratio = np.empty(len(voters.column))
    for row in range(len(clusters.size)):
        scale = _scale(clusters.variance[row])
        for vote in range(voters.start[row], voters.start[row + 1]):
            user = voters.column[vote]
            distance = _distance(crowd.traits, user, clusters.centre, clusters.variance, row)
            ratio[vote] = scale - distance - crowd.density[user]
    return ratio


@kernel
def weigh(crowd: Crowd, ranked: Rows, clusters: Clusters, counted: Flags) -> Floats:
    """The evidence for each row's cluster. `ranked` has its voters by falling likeness.

    The k most alike voters are set against the `counted` accounts that are as alike and did not
    vote, for the best k that holds half the cluster and is not outnumbered. Those accounts weigh
    more where the cluster is a small part of the voters: a cohort that was shown the same popular
    items looks like that.
    """
    best, voted = np.zeros(len(clusters.size)), np.full(len(counted), -1)
    for row in range(len(best)):
        first, voters = ranked.start[row], ranked.start[row + 1] - ranked.start[row]
        size = clusters.size[row]
        reach = min(int(1.2 * size) + 1, voters)
        if reach < SMALLEST:
            continue
        rest = 1.0
        for user in ranked.column[first : first + voters]:
            voted[user] = row
            rest -= crowd.weight[user]
        alike = _alike(crowd, ranked.value[first : first + reach], clusters, row, counted, voted)
        count, weight, own = 0.0, 0.0, 0.0
        for k in range(1, reach + 1):
            count, weight = count + alike[k - 1, 0], weight + alike[k - 1, 1]
            own += crowd.weight[ranked.column[first + k - 1]]
            if count <= k and 2 * k >= size:
                # Half a member's weight stands for the lookalike that chance may have left out.
                share = weight / max(rest, 1e-9) * voters / size + 0.5 * own / k
                best[row] = max(best[row], evidence(k, voters, share))
    return best


@vector_kernel
def _alike(
    crowd: Crowd, cuts: Floats, clusters: Clusters, row: int, counted: Flags, voted: Counts
) -> Floats:
    """The number and the weight of the non-voters who reach each of the falling `cuts` first.

    Counting stops once they outnumber the cluster, so only a rare kind costs a pass over everyone.
    """
    alike, scale, inside = np.zeros((len(cuts), 2)), _scale(clusters.variance[row]), 0
    for user in range(len(counted)):
        distance = _distance(crowd.traits, user, clusters.centre, clusters.variance, row)
        ratio = scale - distance - crowd.density[user]
        if ratio >= cuts[-1] and counted[user] and voted[user] != row:
            low, high = 0, len(cuts) - 1
            while low < high:
                middle = (low + high) // 2
                low, high = (low, middle) if ratio >= cuts[middle] else (middle + 1, high)
            alike[low, 0] += 1
            alike[low, 1] += crowd.weight[user]
            inside += 3 * low < len(cuts)
            if inside > len(cuts):
                alike[0, 0] = np.inf
                break
    return alike
