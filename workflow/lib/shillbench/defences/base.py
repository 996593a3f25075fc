"""The interfaces of defences. A `Detector` removes users, and an `ExposureLimit` acts on the lists.

A plug-in gives `threshold` a default and writes `suspicion`, or else writes `quotas`.
"""

from abc import abstractmethod
from copy import deepcopy
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from shillbench.core.arrays import Counts, Floats, Index, positions
from shillbench.core.errors import InputError
from shillbench.core.randomness import mix
from shillbench.core.settings import Settings
from shillbench.data.ratings import Ratings

if TYPE_CHECKING:
    from shillbench.graph.features import Features


class Defence(Settings):
    """What a model's `defence` can name. Subclass `Detector` or `ExposureLimit`."""

    needs_graph: ClassVar[bool] = False
    """Whether it reads the items' features (all types, one hop)."""
    needs_ratings: ClassVar[bool] = True
    """False where it also works on clicks and counts."""
    needs_times: ClassVar[bool] = False
    """Whether it reads `ratings.time`."""


class ExposureLimit(Defence):
    """A limit on the number of top-k lists that hold an item. The model's scores stay the same."""

    needs_ratings = False

    @abstractmethod
    def quotas(self, positives: Counts) -> Counts:
        """For each count of positives, the most lists that an item with that many may be in.

        `hit_ratio_bound` holds if each quota depends on its own count alone, and never falls as
        that count grows.
        """


class Detector(Defence):
    """A detector's settings, and how it scores users."""

    threshold: float = Field(description="Users whose suspicion is above this are flagged.")

    @abstractmethod
    def suspicion(self, ratings: Ratings, features: "Features | None") -> Floats:
        """A finite score for each user. Users are anonymised, and each has at least one rating."""

    def screen(self, ratings: Ratings, features: "Features | None" = None) -> Floats:
        """Run `suspicion` on anonymised ratings. A user without ratings gets minus infinity."""
        scores = np.full(len(ratings.users), -np.inf)
        view, users = anonymous(ratings)
        if len(users):
            found = np.asarray(_fresh(self).suspicion(view, features), np.float64)
            if found.shape != users.shape or not np.isfinite(found).all():
                raise InputError(
                    f"{type(self).__name__}.suspicion must return one finite number for each of "
                    f"the {len(users)} users. It returned shape {found.shape} with "
                    f"{np.sum(~np.isfinite(found))} that are not finite."
                )
            scores[users] = found
        return scores


def _fresh(detector: Detector) -> Detector:
    """A copy for one call, so that no detector can compare attacked ratings with clean ones."""
    try:
        return deepcopy(detector)
    except TypeError:  # A private attribute, such as a lock, cannot be copied: make it anew.
        values = {name: getattr(detector, name) for name in type(detector).model_fields}
        return detector.model_validate(deepcopy(values))


def anonymous(ratings: Ratings) -> tuple[Ratings, Index]:
    """The non-empty profiles, anonymised, and each one's position in `ratings`.

    Fakes come last and are named fake_N, which would give them away. So users are renumbered in the
    order of a hash of their ratings. Counts become clicks, since an attacker can give any weight,
    and the one weight of our fakes would give them away too.
    """
    ratings = ratings.unweighted()
    rated = np.flatnonzero(ratings.user_count).astype(np.int32)
    entries = mix(ratings.item_keys[ratings.item], ratings.value.view(np.uint64))
    keys = np.add.reduceat(entries, ratings.by_user.start[rated])
    order = np.lexsort((ratings.user_keys[rated], keys))
    start, taken = ratings.by_user.entries(rated[order])
    numbers = positions(len(rated))
    view = replace(
        ratings.where(taken),
        users=numbers.astype(np.str_),
        user_keys=mix(numbers.astype(np.uint64), 0),
        user=np.repeat(numbers, np.diff(start)),
    )
    return view, rated[order]
