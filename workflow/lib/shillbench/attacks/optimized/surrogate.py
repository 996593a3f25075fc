"""The attacker's own copy of a recommender, by which it judges candidate profiles."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from shillbench.core.arrays import Floats, Index, positions
from shillbench.core.components import Component, built_in, describe, locate
from shillbench.core.errors import InputError, unknown
from shillbench.core.randomness import key, mix
from shillbench.data.ratings import Profiles, Ratings
from shillbench.models.base import Model

SOFTNESS = 0.25
"""The width of the step from miss to hit, in sds of a user's clean scores."""
RIVALS = 2
"""The rivals in a list of k are the first RIVALS x k items."""


def as_component(given: Any) -> Component:
    """A model as a config names it, in the form whose code and files a job depends on."""
    values = dict(given) if isinstance(given, dict) else {"use": given}
    use = values.pop("use", None)
    if values.keys() == {"settings", "files"}:  # It has been through here already.
        values = values["settings"]
    try:
        if not (found := locate(str(use), Model, "use")):
            raise unknown("use", use, built_in(Model))
        return describe(found[0].parse(values, ""), found[1])
    except InputError as error:
        raise ValueError(str(error)) from None


class Verdict(NamedTuple):
    """What one refit shows."""

    reach: float
    """The log of a smoothed hit ratio, which still tells profiles apart where none has a hit."""
    rivalry: Floats
    """Each item's share of the top places among the users who are nearest to a change."""


@dataclass(frozen=True, eq=False)
class Surrogate:
    """A model that is fitted on the attacker's ratings, with the attacker's seed."""

    model: Model
    known: Ratings
    seed: int
    top_k: int
    audience: int

    def __post_init__(self) -> None:
        if self.model.predicts_ratings and not self.known.explicit:
            raise InputError(
                "The attack's surrogate needs ratings, and the dataset has no rating column. "
                "Set its `surrogate` to a model that works without one, such as als."
            )

    def judge(self, fakes: Profiles, targets: Index) -> Verdict:
        """Refit with the fakes, and see how the targets stand against each user's k-th item."""
        known = self.known
        scores = self._scores(known.joined(fakes))
        seen = known.by_user.take(self._users)
        scores[seen.row(), seen.column] = -np.inf
        own = scores[:, targets]
        scores[:, targets] = -np.inf
        places = np.minimum([self.top_k, RIVALS * self.top_k], len(known.items))
        bar, fringe = np.partition(scores, -places, axis=1)[:, -places].T

        user, target = np.nonzero(np.isfinite(own) & np.isfinite(bar)[:, None])
        if not len(user):
            return Verdict(0.0, np.zeros(len(known.items)))
        lead = (own[user, target] - bar[user]) / self._width
        log_hit = -np.logaddexp(0, -lead)
        log_slope = 2 * log_hit - lead
        slope = np.bincount(user, np.exp(log_slope - log_slope.max()), len(scores))
        rivalry = slope @ ((scores >= fringe[:, None]) & np.isfinite(scores))
        reach = np.logaddexp.reduce(log_hit) - np.log(len(user))
        return Verdict(float(reach), rivalry / rivalry.sum())

    @cached_property
    def _users(self) -> Index:
        tie_keys = mix(self.known.user_keys, key(self.seed, "audience"))
        return np.sort(positions(len(tie_keys))[np.argsort(tie_keys)[: self.audience]])

    @cached_property
    def _width(self) -> float:
        return SOFTNESS * float(self._scores(self.known).std(axis=1).mean()) or 1.0

    def _scores(self, ratings: Ratings) -> Floats:
        blocks = self.model.fit(ratings, self.seed).blocks(self._users, len(ratings.items))
        return np.concatenate([scores for _, scores in blocks])
