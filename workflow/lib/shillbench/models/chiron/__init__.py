"""Chiron (Shokat Fadaee, Ghaemi, Sundaram & Azari Soufiani 2016, arXiv 1604.03757).

The equations are reconstructed from the paper's prose. Item i has a distribution p_i over the K
rating levels, and user j one q_j. Then

    Pr(r_ij = k) = p_ik q_jk / (p_i . q_j),

and the prediction is its mean. The fit maximises

    sum log Pr(observed ratings) + (1/K) (sum log p + sum log q)
    - smoothing [lambda sum w ||q_j - q_j'||^2 + (1 - lambda) sum w ||p_i - p_i'||^2],

where the last two sums take each edge of the users' and of the items' graph once.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from shillbench.core.arrays import Floats, Index, Keys, Rows, starts
from shillbench.core.kernels import kernel
from shillbench.core.randomness import key, uniform_rows
from shillbench.core.ranking import TargetRanks, count_item
from shillbench.data.ratings import Ratings, nearest_level
from shillbench.models.base import EvaluationSet, Fit, Injection, Model, Result, evaluated
from shillbench.models.chiron.graphs import Neighbours, agreement_graph
from shillbench.models.chiron.nearest import Nearest
from shillbench.models.chiron.newton import Side, newton_step
from shillbench.models.chiron.solver import State, normalised, rounds

FOLD_IN_STEPS = 30


class Chiron(Model):
    """Rating distributions of users and items, smoothed over two nearest-neighbour graphs."""

    folds_in = True
    reuses_work = True
    tuned: ClassVar[dict[str, list[Any]]] = {"lambda": [0.1, 0.3, 0.5, 0.7, 0.9]}

    lambda_: float = Field(
        0.5,
        alias="lambda",
        ge=0,
        le=1,
        description="The user graph's share of the penalty. Cross-validated unless it is given.",
    )
    smoothing: float = Field(1.0, ge=0, le=1e4, description="The weight of both graph penalties.")
    neighbours: int = Field(10, ge=1, le=1000, description="Nearest neighbours in each graph.")
    starts: int = Field(3, ge=1, le=100, description="Random starts; the best objective wins.")
    tolerance: float = Field(
        1e-3, gt=0, lt=1, description="Stop when a round changes no probability by this much."
    )
    bins: int = Field(
        11, ge=2, le=30, description="A scale with more levels is rounded to this many, evenly."
    )

    def fit(self, ratings: Ratings, seed: int) -> "ChironFit":
        return self._fit(ratings, Neighbours.of(ratings, self.neighbours, seed), seed)

    def refit(
        self, clean: Ratings, injections: Iterable[Injection], eval_set: EvaluationSet, seed: int
    ) -> Iterator[Result]:
        """Refit from scratch, recomputing only the neighbour lists that fakes can change."""
        before = Neighbours.of(clean, self.neighbours, seed)
        for fakes, targets in injections:
            joined = clean.joined(fakes)
            yield evaluated(
                self._fit(joined, before.extended(joined, seed), seed), eval_set, targets
            )

    def levels(self, ratings: Ratings) -> Floats:
        """The K ratings that the distributions are over."""
        if len(ratings.levels) <= self.bins:
            return ratings.levels
        return np.linspace(ratings.bottom, ratings.top, self.bins)

    def sides(self, ratings: Ratings, neighbours: Neighbours) -> tuple[Side, Side]:
        """The users' and the items' part of the objective."""
        levels = self.levels(ratings)

        def side(rated: Rows, nearest: Nearest, width: int, share: float) -> Side:
            rated = _level_indices(rated, levels)
            graph = agreement_graph(nearest, rated, width)
            weights = graph.value * (self.smoothing * share)
            return Side.of(rated, len(levels), graph._replace(value=weights))

        return (
            side(ratings.by_user, neighbours.users, len(ratings.items), self.lambda_),
            side(ratings.by_item, neighbours.items, len(ratings.users), 1 - self.lambda_),
        )

    def _fit(self, ratings: Ratings, neighbours: Neighbours, seed: int) -> "ChironFit":
        sides, levels = self.sides(ratings, neighbours), self.levels(ratings)

        def draw(keys: Keys, *what: str | int) -> Floats:
            return normalised(0.5 + uniform_rows(keys, key(seed, "chiron", *what), len(levels)))

        def optimise(start: int) -> State:
            q, p = draw(ratings.user_keys, "q", start), draw(ratings.item_keys, "p", start)
            return deque(rounds(*sides, q, p, self.tolerance), maxlen=1)[0]

        best = max(map(optimise, range(self.starts)), key=lambda state: state.objective)
        return ChironFit(best.q, best.p, levels)


@dataclass(frozen=True, eq=False)
class ChironFit(Fit):
    """`q` is users x levels and `p` items x levels."""

    q: Floats
    p: Floats
    levels: Floats

    def probabilities(self, users: Index, items: Index) -> Floats:
        """Pr(rating = each level) for each pair of a user and an item."""
        return normalised(self.q[users] * self.p[items])

    def scores(self, users: Index) -> Floats:
        q = self.q[users]
        scores = (q * self.levels) @ self.p.T
        scores /= q @ self.p.T
        return scores

    def answer(self, eval_set: EvaluationSet, targets: Index) -> Result:
        """Scan items by descending typical rating, and stop once `depth` are above the target."""
        ranks = TargetRanks.of(replace(self, p=self.p[targets]).scores(eval_set.users))
        typical = normalised(self.p * self.q.mean(axis=0)) @ self.levels
        order = np.argsort(-typical).astype(np.int32)
        q = self.q[eval_set.users]
        _count(q, self.p, self.levels, order, eval_set.seen, targets, eval_set.depth, ranks)
        predictions = (
            self.probabilities(eval_set.held_out.user, eval_set.held_out.item) @ self.levels
        )
        return Result(ranks, predictions)

    def fold_in(self, removed: Ratings) -> "ChironFit":
        """Fit each removed user's q to their own ratings, with P fixed and no graph edges."""
        users = np.flatnonzero(removed.user_count).astype(np.int32)
        no_edges = Rows(starts(np.zeros(len(users), np.int64)), users[:0], np.empty(0))
        side = Side.of(
            _level_indices(removed.by_user.take(users), self.levels), len(self.levels), no_edges
        )
        q = self.q.copy()
        for _ in range(FOLD_IN_STEPS):
            q[users] = newton_step(side, q[users], self.p)
        return replace(self, q=q)


def _level_indices(rated: Rows, levels: Floats) -> Rows:
    """Replace each rating by the index of its nearest level."""
    return rated._replace(value=nearest_level(levels, rated.value).astype(np.float64))


@kernel
def _count(
    q: Floats,
    p: Floats,
    levels: Floats,
    order: Index,
    seen: Rows,
    targets: Index,
    depth: int,
    ranks: TargetRanks,
) -> None:
    """Fill `ranks`, computing score = sum_k level_k q_k p_k / (q . p) lazily in `order`.

    At most O(users x items x (levels + targets)).
    """
    rated_by, scores = np.full(len(p), -1), np.empty(len(p))
    for user in range(len(q)):
        for entry in range(seen.start[user], seen.start[user + 1]):
            rated_by[seen.column[entry]] = user
        scored = 0
        for t in range(len(targets)):
            for place, item in enumerate(order):
                if place == scored:
                    total = mass = 0.0
                    for k in range(len(levels)):
                        total += q[user, k] * levels[k] * p[item, k]
                        mass += q[user, k] * p[item, k]
                    scores[place], scored = total / mass, scored + 1
                competes = item != targets[t] and rated_by[item] != user
                if competes and count_item(ranks, user, t, scores[place], depth):
                    break
