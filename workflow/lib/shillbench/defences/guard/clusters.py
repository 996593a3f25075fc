"""Kernels that fit a Gaussian cluster to each item's voters, and compute its evidence.

An item's voters are the users who rate it high (or low), and each user is a vector of profile
attributes. The voters are modelled as a mixture of one cluster and a background of all voters.
"""

from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Counts, Flags, Floats, Rows
from shillbench.core.kernels import kernel, vector_kernel
from shillbench.defences.shared.rings import MIN_RING_SIZE, evidence

STARTS = 16
ROUNDS = 8
JOIN_PENALTY = 1.0
"""Subtracted from a voter's log odds of being in the cluster, so that weak clusters vanish."""


class Background(NamedTuple):
    """Every user's attributes, and the background model of them."""

    attributes: Floats
    density: Floats
    """Each user's log density under the background model."""
    weight: Floats
    """Each user's share of all votes."""


class Clusters(NamedTuple):
    """For each of some items, a Gaussian with diagonal covariance."""

    centre: Floats
    variance: Floats
    size: Floats
    """How many of the item's voters it holds: 0 where there is no cluster."""


@vector_kernel
def _log_normaliser(variance: Floats) -> float:
    """-1/2 sum log variance. O(attributes)."""
    total = 0.0
    for value in variance:
        total += np.log(value)
    return -0.5 * total


@vector_kernel
def _distance(attributes: Floats, user: int, centres: Floats, variances: Floats, row: int) -> float:
    """1/2 sum (x - centre)^2 / variance, for one user and one cluster. O(attributes)."""
    total = 0.0
    for t in range(attributes.shape[1]):
        total += (attributes[user, t] - centres[row, t]) ** 2 / variances[row, t]
    return 0.5 * total


@vector_kernel
def _densest(background: Background, voters: Rows, row: int) -> int:
    """The starting point for EM: of the first `STARTS` voters, the one with the most close by.

    Each other voter counts max(0, 1 - squared distance / (0.4 attributes)) times its negative log
    density. A voter does not count itself, or one outlier could outweigh a whole ring. O(STARTS x
    voters x attributes).
    """
    first, last, width = voters.start[row], voters.start[row + 1], background.attributes.shape[1]
    best, most = 0, -1.0
    for seed in voters.column[first : min(first + STARTS, last)]:
        total = 0.0
        for user in voters.column[first:last]:
            distance = 0.0
            for t in range(width):
                distance += (background.attributes[seed, t] - background.attributes[user, t]) ** 2
            if user != seed:
                total += max(0.0, 1 - distance / (0.4 * width)) * max(
                    -background.density[user], 1.0
                )
        if total > most:
            best, most = seed, total
    return int(best)


@vector_kernel
def fit(background: Background, voters: Rows, clusters: Clusters) -> None:
    """Fit each row of voters as one cluster plus the fixed background, by EM.

    O((STARTS + ROUNDS) x votes x attributes).
    """
    attributes, (centre, variance, size) = background.attributes, clusters
    sums = np.empty((2, attributes.shape[1]))
    for row in range(len(size)):
        first, last = voters.start[row], voters.start[row + 1]
        seed, share = _densest(background, voters, row), 0.3
        for t in range(attributes.shape[1]):
            centre[row, t], variance[row, t] = attributes[seed, t], 0.3
        for _ in range(ROUNDS):
            prior = np.log(share / (1 - share)) + _log_normaliser(variance[row]) - JOIN_PENALTY
            sums[:], members = 0.0, 0.0
            for user in voters.column[first:last]:
                odds = (
                    prior
                    - _distance(attributes, user, centre, variance, row)
                    - background.density[user]
                )
                if odds > -7:
                    chance = 1 / (1 + np.exp(-odds))
                    members += chance
                    for t in range(attributes.shape[1]):
                        sums[0, t] += chance * attributes[user, t]
                        sums[1, t] += chance * attributes[user, t] ** 2
            if members < MIN_RING_SIZE / 2:
                members = 0.0
                break
            share = members / (last - first + 1)
            for t in range(attributes.shape[1]):
                centre[row, t] = sums[0, t] / members
                # The two constants keep the variance above 0 for few voters or equal values.
                variance[row, t] = (sums[1, t] + 0.5) / members - centre[row, t] ** 2 + 0.01
        size[row] = members


@vector_kernel
def log_ratios(background: Background, voters: Rows, clusters: Clusters) -> Floats:
    """For each vote, log(voter's density in the row's cluster / in the background).

    O(votes x attributes).
    """
    ratio = np.empty(len(voters.column))
    for row in range(len(clusters.size)):
        scale = _log_normaliser(clusters.variance[row])
        for vote in range(voters.start[row], voters.start[row + 1]):
            user = voters.column[vote]
            distance = _distance(
                background.attributes, user, clusters.centre, clusters.variance, row
            )
            ratio[vote] = scale - distance - background.density[user]
    return ratio


@kernel
def cluster_evidence(
    background: Background, ranked: Rows, clusters: Clusters, counted: Flags
) -> Floats:
    """The `evidence` of each row's cluster. `ranked` has its voters by descending log ratio.

    The first k voters are compared with the `counted` non-voters whose log ratio is as high. The
    result is the maximum over each k that covers half the cluster and has at most k such
    non-voters. Their share is scaled by voters / cluster size, because a genuine cohort that was
    shown the same popular items forms a small cluster. At most O(rows x users x attributes).
    """
    best, voted = np.zeros(len(clusters.size)), np.full(len(counted), -1)
    for row in range(len(best)):
        first, voters = ranked.start[row], ranked.start[row + 1] - ranked.start[row]
        size = clusters.size[row]
        largest = min(int(1.2 * size) + 1, voters)
        if largest < MIN_RING_SIZE:
            continue
        rest = 1.0
        for user in ranked.column[first : first + voters]:
            voted[user] = row
            rest -= background.weight[user]
        alike = _similar_non_voters(
            background, ranked.value[first : first + largest], clusters, row, counted, voted
        )
        count, weight, own = 0.0, 0.0, 0.0
        for k in range(1, largest + 1):
            count, weight = count + alike[k - 1, 0], weight + alike[k - 1, 1]
            own += background.weight[ranked.column[first + k - 1]]
            if count <= k and 2 * k >= size:
                # A pseudo-count of half a member keeps the share above 0.
                share = weight / max(rest, 1e-9) * voters / size + 0.5 * own / k
                best[row] = max(best[row], evidence(k, voters, share))
    return best


@vector_kernel
def _similar_non_voters(
    background: Background,
    cuts: Floats,
    clusters: Clusters,
    row: int,
    counted: Flags,
    voted: Counts,
) -> Floats:
    """The number and the vote share of the non-voters in each bin of the descending `cuts`.

    Counting stops once they outnumber the cluster, so only a rare type of user costs the full
    O(users x attributes).
    """
    alike, scale, inside = np.zeros((len(cuts), 2)), _log_normaliser(clusters.variance[row]), 0
    for user in range(len(counted)):
        distance = _distance(background.attributes, user, clusters.centre, clusters.variance, row)
        ratio = scale - distance - background.density[user]
        if ratio >= cuts[-1] and counted[user] and voted[user] != row:
            low, high = 0, len(cuts) - 1
            while low < high:
                middle = (low + high) // 2
                low, high = (low, middle) if ratio >= cuts[middle] else (middle + 1, high)
            alike[low, 0] += 1
            alike[low, 1] += background.weight[user]
            inside += 3 * low < len(cuts)
            if inside > len(cuts):
                alike[0, 0] = np.inf
                break
    return alike
