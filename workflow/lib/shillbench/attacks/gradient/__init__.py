"""Gradient attack: profiles that are optimised against EASE, whose refit has a closed form.

The search is this project's own. It is block coordinate ascent on a smoothed hit ratio: each fake
user in turn is taken out of the surrogate and rebuilt, from the gradient at that point.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from shillbench.attacks.base import Brief
from shillbench.attacks.gradient.search import optimise
from shillbench.attacks.gradient.surrogate import Surrogate, candidate_items, sampled_users
from shillbench.attacks.mimic import Mimic
from shillbench.attacks.shared.learned import LearnedAttack
from shillbench.core.arrays import Counts
from shillbench.core.errors import InputError
from shillbench.data.profiles import Profiles
from shillbench.models.shared.liked_rows import liked_by

MAX_TARGETS = 500
"""In one injection. The cost of each step grows with their number."""


class Gradient(LearnedAttack):
    """The positives that move the targets most in a linear surrogate, under the same budget."""

    top_k: list[Annotated[int, Field(ge=1, le=10**6)]] = Field(
        [10, 50], min_length=1, max_length=10, description="The lengths of list that it aims at."
    )
    disguise: float = Field(
        0.0, ge=0, le=1, description="The share of each profile that is copied from a genuine one."
    )
    regularisation: float = Field(250.0, ge=1, description="The L2 penalty of the surrogate.")
    candidates: int = Field(
        1000, ge=2, le=5000, description="How many items the surrogate has, beside the targets."
    )

    def forge(self, brief: Brief) -> Profiles:
        return next(self.forge_each([brief]))

    def forge_each(self, briefs: Iterable[Brief]) -> Iterator[Profiles]:
        liked = users = None
        for brief in briefs:
            if len(brief.targets) > MAX_TARGETS:
                raise InputError(
                    f"The attack gradient takes at most {MAX_TARGETS} targets together, and was "
                    f"given {len(brief.targets):,}. Lower `targets.count`, or turn off `together`."
                )
            if liked is None or users is None:
                liked = brief.known.liked()
                users = sampled_users(liked, brief.seed)
            items = candidate_items(brief, liked, self.candidates)
            surrogate = Surrogate(liked, users, items, brief.targets, self.regularisation)
            yield self._forge(brief, surrogate)

    def _forge(self, brief: Brief, surrogate: Surrogate) -> Profiles:
        known = brief.known
        copied, free = self._copied(brief)
        start = self.profiles(brief, copied.user, copied.item, copied.value)
        chosen = optimise(
            surrogate,
            liked=surrogate.restricted(liked_by(start, known)),
            rated=surrogate.restricted(start.by_user()),
            pool=np.isin(surrogate.items, brief.pool),
            budgets=free,
            top_k=self.top_k,
            sign=1 if self.intent == "push" else -1,
        )
        return self.profiles(
            brief,
            np.concatenate([copied.user, chosen.row()]),
            np.concatenate([copied.item, surrogate.items[chosen.column]]),
            np.concatenate([copied.value, np.full(len(chosen.column), known.top)]),
        )

    def _copied(self, brief: Brief) -> tuple[Profiles, Counts]:
        """The fillers that come from genuine profiles, and how many more each fake user gets."""
        if not self.disguise:
            return Profiles.of(brief.count, [], [], []), brief.fillers
        most = np.ceil((self.disguise * brief.fillers).round(9)).astype(np.int64)
        copied = Mimic(keep=1).forge(replace(brief, fillers=most))
        copied = copied.where(~np.isin(copied.item, brief.targets))
        lengths = np.bincount(copied.user, minlength=brief.count)
        # A short genuine profile gives a short fake one, so that the share holds.
        whole = np.minimum(np.maximum(np.rint(lengths / self.disguise), 1), brief.fillers)
        return copied, whole.astype(np.int64) - lengths
