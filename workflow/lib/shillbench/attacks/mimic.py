"""Mimic attack: partial copies of genuine profiles, which any detector of profiles has to face."""

from typing import Literal

import numpy as np
from pydantic import Field

from shillbench.attacks.base import Attack, Brief
from shillbench.attacks.shared.budget import FILLERS, Fillers, within_budget
from shillbench.core.arrays import Index
from shillbench.data.profiles import Profiles
from shillbench.data.ratings import Ratings

SHORTEST = 5
"""Shorter profiles are copied only if there are no others."""


class Mimic(Attack):
    """Each fake user is part of one genuine profile, or a splice of several."""

    fillers: Fillers = Field("all", description=FILLERS)
    keep: float = Field(
        0.7, gt=0, le=1, description="The share of a genuine profile's length that a fake keeps."
    )
    splice: int = Field(1, ge=1, le=100, description="How many genuine profiles go into each fake.")
    source: Literal["everyone", "audience"] = Field(
        "everyone", description="Copy anyone, or the users who like the target, if there are any."
    )

    def forge(self, brief: Brief) -> Profiles:
        known = brief.known
        in_pool = np.zeros(len(known.items), np.bool_)
        in_pool[brief.pool] = True
        usable = known.where(in_pool[known.item])
        sources = self._sources(brief, usable)
        drawn = sources[
            (brief.stream("sources").random(brief.count * self.splice) * len(sources)).astype(int)
        ]
        copies = usable.by_user.take(drawn)
        user, draw = copies.row() // self.splice, brief.stream("kept").random(len(copies.column))
        order = np.lexsort((draw, user))
        is_first = np.diff(user[order], prepend=-1) > 0
        order = order[is_first | (draw[order] < self.keep / self.splice)]
        pairs = user[order].astype(np.int64) << 32 | copies.column[order]
        order = order[np.sort(np.unique(pairs, return_index=True)[1])]
        order = order[within_budget(user[order], brief.fillers)]
        return self.profiles(brief, user[order], copies.column[order], copies.value[order])

    def _sources(self, brief: Brief, usable: Ratings) -> Index:
        """The users who may be copied. Each condition applies only if someone meets it."""
        known = brief.known
        conditions = [usable.user_count > 0, known.user_count >= SHORTEST]
        if self.source == "audience":
            fans = known.user[np.isin(known.item, brief.targets) & known.is_liked(known.value)]
            conditions.insert(1, np.bincount(fans, minlength=len(known.users)) > 0)
        chosen = np.ones(len(known.users), np.bool_)
        for condition in conditions:
            if (chosen & condition).any():
                chosen &= condition
        return np.flatnonzero(chosen).astype(np.int32)
