"""The attacker's own copy of a recommender, on which candidate profiles are evaluated."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from shillbench.core.arrays import Floats, Index
from shillbench.core.components import Component, built_in, describe, locate
from shillbench.core.errors import InputError, unknown
from shillbench.core.randomness import sample
from shillbench.data.profiles import Profiles
from shillbench.data.ratings import Ratings
from shillbench.models.base import Model

TEMPERATURE = 0.25
"""The width of the sigmoid that smooths a hit, in sds of a user's clean scores."""
COMPETITORS = 2
"""A user's first COMPETITORS x k items count as competing with the target for the top k."""


def as_component(given: Any) -> Component:
    """Parse the `surrogate` setting into a `Component`, so that jobs track its code and files."""
    values = dict(given) if isinstance(given, dict) else {"use": given}
    use = values.pop("use", None)
    if values.keys() == {"settings", "files"}:  # Already a Component.
        values = values["settings"]
    try:
        if not (found := locate(str(use), Model, "use")):
            raise unknown("use", use, built_in(Model))
        return describe(found[0].parse(values, ""), found[1], values)
    except InputError as error:
        raise ValueError(str(error)) from None


class Evaluation(NamedTuple):
    """The outcome of one surrogate refit."""

    log_hit_ratio: float
    """Smoothed by a sigmoid, so that it still ranks candidates that have no hit."""
    competition: Floats
    """Each item's share of the top places, with users weighted by that sigmoid's slope."""


@dataclass(frozen=True, eq=False)
class Surrogate:
    """A model that is fitted on the attacker's ratings, with the attacker's seed."""

    model: Model
    known: Ratings
    seed: int
    top_k: int
    audience: int

    def evaluate(self, fakes: Profiles, targets: Index) -> Evaluation:
        """Refit with the fakes, and compare the targets' scores with each user's k-th best."""
        known = self.known
        scores = self._scores(known.joined(fakes))
        seen = known.by_user.take(self._users)
        scores[seen.row(), seen.column] = -np.inf
        own = scores[:, targets]
        scores[:, targets] = -np.inf
        places = np.minimum([self.top_k, COMPETITORS * self.top_k], len(known.items))
        kth, cutoff = np.partition(scores, -places, axis=1)[:, -places].T

        user, target = np.nonzero(np.isfinite(own) & np.isfinite(kth)[:, None])
        if not len(user):
            return Evaluation(0.0, np.zeros(len(known.items)))
        margin = (own[user, target] - kth[user]) / self._temperature
        log_hit = -np.logaddexp(0, -margin)
        log_slope = 2 * log_hit - margin
        slope = np.bincount(user, np.exp(log_slope - log_slope.max()), len(scores))
        competition = slope @ ((scores >= cutoff[:, None]) & np.isfinite(scores))
        log_hit_ratio = np.logaddexp.reduce(log_hit) - np.log(len(user))
        return Evaluation(float(log_hit_ratio), competition / competition.sum())

    @cached_property
    def _users(self) -> Index:
        return sample(self.known.user_keys, self.audience, self.seed, "audience")

    @cached_property
    def _temperature(self) -> float:
        return TEMPERATURE * float(self._scores(self.known).std(axis=1).mean()) or 1.0

    def _scores(self, ratings: Ratings) -> Floats:
        blocks = self.model.fit(ratings, self.seed).blocks(self._users, len(ratings.items))
        return np.concatenate([scores for _, scores in blocks])
