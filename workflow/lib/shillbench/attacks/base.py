"""The attack interface. A plug-in writes `Attack.forge`, or only `FillerAttack.rate_fillers`."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, get_args

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from shillbench.attacks.shared.budget import FILLERS, Fillers
from shillbench.attacks.shared.pools import Pool, ranked
from shillbench.core.arrays import Counts, Floats, Index, positions
from shillbench.core.errors import InputError, unknown
from shillbench.core.randomness import key, mix, stream
from shillbench.core.settings import Settings
from shillbench.data.dataset import Intent
from shillbench.data.profiles import Profiles
from shillbench.data.ratings import Feedback, Ratings


@dataclass(frozen=True, eq=False)
class Brief:
    """The attacker's knowledge and budget for one injection: one set of fake profiles."""

    known: Ratings
    """The training ratings that the attacker sees."""
    targets: Index
    fillers: Counts
    """For each fake user, how many items it may rate beside the targets."""
    pool: Index
    """The items to take fillers from, ascending. Without a graph, all but the targets."""
    relatedness: Floats | None
    """Each item's relatedness to the targets in the knowledge graph. None without a graph."""
    seed: int
    """The attacker's own seed, which is not the one that models are fitted with."""

    @property
    def count(self) -> int:
        """How many fake users to make."""
        return len(self.fillers)

    def stream(self, *what: str | int) -> np.random.Generator:
        """A generator keyed by the seed, the targets and a name, such as "fillers".

        Draw for the fake users in order, so that a smaller attack is a prefix of a larger one.
        """
        return stream(self.seed, sorted_ids(self.known, self.targets), *what)

    def best(self, merit: ArrayLike, among: Index | None = None) -> Index:
        """The items in `among` (by default all but the targets), by descending score.

        `merit` has a score for every item. Ties are broken at random, alike for every target.
        """
        if among is None:
            among = np.delete(positions(len(self.known.items)), self.targets)
        return ranked(among, merit, mix(self.known.item_keys, key(self.seed, "ties")))


def sorted_ids(ratings: Ratings, items: Index) -> str:
    """A set of items as text, to key a draw."""
    return "\t".join(sorted(ratings.items[items].tolist()))


class Attack(Settings):
    """An attack's settings, and how it generates fake profiles."""

    pool: ClassVar[Pool | None] = "similar"
    """Where its fillers come from when it is given a graph. None if it has no semantic variant."""

    intent: Intent = Field("push", description="Raise the targets (push) or sink them (nuke).")
    fillers: Fillers = Field("mean", description=FILLERS)
    knowledge: float = Field(
        1.0, ge=0, le=1, description="The share of the training ratings that the attacker sees."
    )
    noise: float = Field(
        0.0,
        ge=0,
        description="The sd, in rating points, of noise on each rating but the target's. On clicks "
        "and counts, the share of the fillers that is swapped for items drawn by popularity.",
    )
    user_shift: float = Field(
        0.0, ge=0, description="The sd of one offset per fake user, on those same ratings."
    )
    target_shift: float = Field(
        0.0,
        ge=0,
        le=1,
        description="The share of fake users who rate the target one level short of the extreme.",
    )
    weight: float | None = Field(
        None, gt=0, description="On counts, the weight of each entry. Default: the genuine median."
    )
    days: float = Field(
        3.0, gt=0, description="The fake users act within this many last days of the training data."
    )

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.pool not in (pools := (*get_args(Pool), None)):
            raise unknown(f"{cls.__name__}.pool", cls.pool, pools)

    @abstractmethod
    def forge(self, brief: Brief) -> Profiles:
        """The ratings of `brief.count` fake users, on the dataset's levels."""

    def forge_each(self, briefs: Iterable[Brief]) -> Iterator[Profiles]:
        """The profiles of each injection. All briefs have the same `known`, to share work on."""
        return map(self.forge, briefs)

    def obstacle(self, feedback: Feedback, has_times: bool) -> str | None:
        """Why the attack, or one of its settings, cannot act on such data. None if it can."""
        needs = {
            "user_shift": feedback != "ratings" and "ratings",
            "target_shift": feedback != "ratings" and "ratings",
            "weight": feedback != "counts" and "counts",
            "days": not has_times and "times",
        }
        for name, lacking in needs.items():
            if lacking and getattr(self, name) != type(self).model_fields[name].default:
                return f"needs {lacking} for its {name}"
        if self.noise > 1 and feedback != "ratings":
            return "needs ratings for a noise above 1"
        return None

    def pool_is_short(self, brief: Brief) -> bool:
        """Whether some profile would take more fillers than there are to choose from."""
        return False

    def target_rating(self, known: Ratings) -> float:
        """The top of the scale for a push, and the bottom for a nuke."""
        return known.top if self.intent == "push" else dislike(known)

    def profiles(
        self, brief: Brief, user: ArrayLike, item: ArrayLike, value: ArrayLike
    ) -> Profiles:
        """These entries, rounded to the levels, and each fake user's rating of the targets.

        The three are broadcast together. An entry whose value is NaN is left out.
        """
        user, item, value = np.broadcast_arrays(user, item, value)
        # An id such as "42" would be read as the position 42, which is another item.
        if user.size and not {user.dtype.kind, item.dtype.kind} <= {"i", "u"}:
            raise InputError(
                f"{type(self).__name__}: users and items must be whole-number positions, not ids."
            )
        if value.size and value.dtype.kind not in "iuf":
            raise InputError(
                f"{type(self).__name__}: each rating must be a number, or NaN for none."
            )
        everyone = np.repeat(positions(brief.count), len(brief.targets))
        users = np.concatenate([np.ravel(user), everyone])
        items = np.concatenate([np.ravel(item), np.tile(brief.targets, brief.count)])
        rating = self.target_rating(brief.known)
        values = np.concatenate([np.ravel(value), np.full(len(everyone), rating)])
        rated = ~np.isnan(values)
        rounded = brief.known.rounded(values[rated])
        return Profiles.of(brief.count, users[rated], items[rated], rounded)


def dislike(known: Ratings) -> float:
    """The bottom of the scale, or NaN (no entry) on implicit feedback, which has no dislike."""
    return known.bottom if known.bottom < known.top else np.nan
