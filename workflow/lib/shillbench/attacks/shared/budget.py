"""How many fake users an attack gets, and how many items each may rate."""

import re
from contextlib import suppress
from decimal import Decimal
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator

from shillbench.core.arrays import Counts, Flags, Index
from shillbench.core.errors import InputError
from shillbench.data.ratings import Ratings

_CHOICES = (
    "a whole number, a share of the catalogue below 1, mean (the mean profile length less one), "
    "genuine (drawn from genuine profile lengths) or all"
)
FILLERS = f"Items rated beside the target: {_CHOICES}."

MAX_SIZE = 10
SIZES = f"fake users / genuine users, from 0 to {MAX_SIZE}, or a count such as 30 accounts"
_COUNT = re.compile(r"([0-9]+|[0-9]{1,3}(?:,[0-9]{3})+) ?accounts?")


def _fillers(value: Any) -> Any:
    is_whole = isinstance(value, int) and 0 <= value < 2**31
    is_share = isinstance(value, float) and 0 <= value < 1
    if not (is_whole or is_share or value in ("mean", "genuine", "all")):
        raise ValueError(f"expected {_CHOICES}")
    return value


Fillers = Annotated[int | float | Literal["mean", "genuine", "all"], BeforeValidator(_fillers)]


def _size(value: Any) -> Any:
    if match := _COUNT.fullmatch(str(value).strip()):
        count = int(match[1].replace(",", ""))
        return f"{count} accounts" if count else 0.0
    with suppress(TypeError, ValueError):
        if 0 <= float(value) <= MAX_SIZE:
            return abs(float(value))
    raise ValueError(f"expected {SIZES}")


Size = Annotated[float | str, BeforeValidator(_size)]


def is_count(size: float | str) -> bool:
    """Whether a size is a number of accounts, and not a share."""
    return bool(_COUNT.fullmatch(str(size)))


def fake_count(size: float | str, users: int) -> int:
    """The fake users of a size, as a config or a path spells it, among so many genuine ones."""
    if not (match := _COUNT.fullmatch(str(size))):
        return share_of(size, users)
    if int(match[1]) > MAX_SIZE * users:
        raise InputError(
            f"The size {match[1]} accounts passes the limit of {MAX_SIZE} fake users for each of "
            f"the {users:,} genuine ones. Ask for fewer."
        )
    return int(match[1])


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
