"""Bayesian probabilistic matrix factorisation (Salakhutdinov & Mnih 2008), by Gibbs sampling.

A standardised rating is normal around p_u . q_i with a given precision. The user vectors are
normal, and so are the item vectors. Each mean and precision matrix has a Normal-Wishart prior:
mean 0, strength 2, as many degrees of freedom as factors, and the identity as its scale.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from pydantic import Field

from shillbench.core.arrays import Floats, Keys, Rows
from shillbench.core.kernels import vector_kernel
from shillbench.core.randomness import key, normal_rows, stream
from shillbench.data.ratings import Ratings
from shillbench.models.base import Fit, Model
from shillbench.models.shared.factors import FactorFit

PRIOR_STRENGTH = 2.0
INITIAL_SD = 0.1


class Prior(NamedTuple):
    """The normal prior of the user vectors, or of the item vectors."""

    mean: Floats
    precision: Floats


class Bpmf(Model):
    """Matrix factorisation averaged over its posterior, with no penalty to choose."""

    folds_in = True

    factors: int = Field(10, ge=1, le=500, description="The length of each latent vector.")
    burn_in: int = Field(20, ge=0, description="Gibbs sweeps that are discarded.")
    samples: int = Field(30, ge=1, le=10_000, description="Gibbs sweeps that are averaged.")
    precision: float = Field(
        2.0, gt=0, le=1e4, description="The variance of all ratings / the variance of their noise."
    )

    def fit(self, ratings: Ratings, seed: int) -> Fit:
        def noise(keys: Keys, *what: str | int) -> Floats:
            return normal_rows(keys, key(seed, "bpmf", *what), self.factors)

        def sweep(rated: Rows, keys: Keys, own: Floats, others: Floats, *what: str | int) -> _Sweep:
            # A row without ratings, such as a removed user, says nothing about the prior.
            prior = draw_prior(own[np.diff(rated.start) > 0], stream(seed, "bpmf", "prior", *what))
            return prior, *posterior(rated, others, prior, self.precision, noise(keys, *what))

        users, items, sd = ratings.user_keys, ratings.item_keys, ratings.sd or 1.0
        standard = replace(ratings, value=(ratings.value - ratings.mean) / sd)
        p, q = INITIAL_SD * noise(users, "users"), INITIAL_SD * noise(items, "items")
        kept = []
        for n in range(self.burn_in + self.samples):
            _, _, q = sweep(standard.by_item, items, q, p, "items", n)
            prior, means, p = sweep(standard.by_user, users, p, q, "users", n)
            if n >= self.burn_in:
                # The users' conditional means have the expectation of their draws, with less noise.
                kept.append((prior, means * (sd / self.samples), q))
        priors, all_means, draws = zip(*kept, strict=True)
        # With the samples' factors concatenated, one dot product averages their predictions.
        factors = np.hstack(all_means, dtype=np.float32), np.hstack(draws, dtype=np.float32)
        biases = np.full(len(p), ratings.mean), np.zeros(len(q))
        return _BpmfFit(biases[0], biases[1], *factors, priors, self.precision, sd)


_Sweep = tuple[Prior, Floats, Floats]


@dataclass(frozen=True, eq=False)
class _BpmfFit(FactorFit):
    priors: tuple[Prior, ...]
    precision: float
    sd: float

    def fold_in(self, removed: Ratings) -> Fit:
        """Each user's conditional mean under every sample of the items, as for any other user."""
        users = np.flatnonzero(removed.user_count).astype(np.int32)
        standard = replace(removed, value=(removed.value - self.user_bias[removed.user]) / self.sd)
        rated, samples = standard.by_user.take(users), len(self.priors)
        no_noise = np.zeros((len(users), len(self.priors[0].mean)))
        all_means = [
            posterior(rated, q.astype(np.float64), prior, self.precision, no_noise)[0]
            for prior, q in zip(self.priors, np.hsplit(self.item_factors, samples), strict=True)
        ]
        p = self.user_factors.copy()
        p[users] = np.hstack(all_means) * (self.sd / samples)
        return replace(self, user_factors=p)


def draw_prior(vectors: Floats, rng: np.random.Generator) -> Prior:
    """A draw from the Normal-Wishart posterior, given the user (or item) vectors."""
    count, factors = vectors.shape
    mean, strength = vectors.sum(axis=0) / max(count, 1), PRIOR_STRENGTH + count
    centred = vectors - mean
    scatter = centred.T @ centred + np.outer(mean, mean) * (PRIOR_STRENGTH * count / strength)
    # Bartlett's decomposition. The normal draws come first, so that fakes do not change them.
    shift, bartlett = rng.normal(size=factors), np.tril(rng.normal(size=(factors, factors)), -1)
    bartlett += np.diag(np.sqrt(rng.chisquare(factors + count - np.arange(factors))))
    root = np.linalg.cholesky(np.linalg.inv(np.eye(factors) + scatter)) @ bartlett
    means = mean * (count / strength) + np.linalg.solve(root.T, shift) / np.sqrt(strength)
    return Prior(means, root @ root.T)


@vector_kernel
def posterior(
    rated: Rows, others: Floats, prior: Prior, precision: float, noise: Floats
) -> tuple[Floats, Floats]:
    """Each row's conditional mean, and the draw that its standard normal `noise` gives.

    Its precision matrix is A = the prior's + precision sum y y' over the vectors y that it rated,
    and its mean solves A x = the prior's precision times its mean + precision sum r y.
    O(ratings x factors^2 + rows x factors^3).
    """
    rows, factors = noise.shape
    means, draw = np.empty(noise.shape), np.empty(noise.shape)
    low, solved = np.empty((factors, factors)), np.empty(factors)
    longest = 0
    for row in range(rows):
        longest = max(longest, rated.start[row + 1] - rated.start[row])
    gathered = np.empty((factors, longest))  # Factor-major, so that sums over ratings vectorise.
    for row in range(rows):
        first, count = np.uint64(rated.start[row]), rated.start[row + 1] - rated.start[row]
        for n in range(count):
            for f in range(factors):
                gathered[f, n] = others[np.uint32(rated.column[first + np.uint64(n)]), f]
        # Row by row: the Cholesky factor A = low low', and `solved` by forward substitution.
        for f in range(factors):
            right = 0.0
            for n in range(count):
                right += gathered[f, n] * rated.value[first + np.uint64(n)]
            right *= precision
            for g in range(factors):
                right += prior.precision[f, g] * prior.mean[g]
            for g in range(f + 1):
                cell = 0.0
                for n in range(count):
                    cell += gathered[f, n] * gathered[g, n]
                cell = precision * cell + prior.precision[f, g]
                for h in range(g):
                    cell -= low[f, h] * low[g, h]
                if g < f:
                    low[f, g] = cell / low[g, g]
                    right -= low[f, g] * solved[g]
                else:
                    low[f, f] = np.sqrt(cell)
            solved[f] = right / low[f, f]
        for f in range(factors - 1, -1, -1):
            mean, drawn = solved[f], solved[f] + noise[row, f]
            for g in range(f + 1, factors):
                mean -= low[g, f] * means[row, g]
                drawn -= low[g, f] * draw[row, g]
            means[row, f], draw[row, f] = mean / low[f, f], drawn / low[f, f]
    return means, draw
