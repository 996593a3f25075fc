"""How many fake users an attack gets, and how many items each may rate."""

from decimal import Decimal
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator

from shillbench.core.arrays import Counts, Flags, Index
from shillbench.data.ratings import Ratings

_CHOICES = (
    "a whole number, a share of the catalogue below 1, mean (the mean profile length less one), "
    "genuine (drawn from genuine profile lengths) or all"
)
FILLERS = f"Items rated beside the target: {_CHOICES}."


def _fillers(value: Any) -> Any:
    is_count = isinstance(value, int) and 0 <= value < 2**31
    is_share = isinstance(value, float) and 0 <= value < 1
    if not (is_count or is_share or value in ("mean", "genuine", "all")):
        raise ValueError(f"expected {_CHOICES}")
    return value


Fillers = Annotated[int | float | Literal["mean", "genuine", "all"], BeforeValidator(_fillers)]


def share_of(share: float | str, whole: int) -> int:
    """floor(share x whole), and at least 1 for a share above 0.

    In decimal arithmetic, since in floats floor(0.7 x 700) is 489.
    """
    exact = Decimal(str(share))
    return max(int(exact * whole), int(exact > 0))


def within_budget(user: Index, fillers: Counts) -> Flags:
    """Mark each fake user's first entries, as many as it may have. `user` is ascending."""
    return np.arange(len(user)) - np.searchsorted(user, user) < fillers[user]


def filler_counts(fillers: Fillers, train: Ratings, count: int, rng: np.random.Generator) -> Counts:
    """The filler count of each of `count` fake users."""
    if fillers == "genuine":
        lengths = np.sort(train.user_count[train.user_count > 0])
        return lengths[rng.integers(len(lengths), size=count)] - 1
    if fillers == "mean":
        each = max(len(train) // len(train.users) - 1, 0)
    elif fillers == "all":
        each = len(train.items)
    else:
        each = fillers if isinstance(fillers, int) else share_of(fillers, len(train.items))
    return np.full(count, each, np.int64)
