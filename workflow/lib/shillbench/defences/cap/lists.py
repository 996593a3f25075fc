"""Capped lists for a recommender of your own, outside any experiment."""

from collections.abc import Callable, Iterator, Sequence, Sized
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from shillbench.core.arrays import Counts, Floats, Index, Keys, Rows, positions
from shillbench.core.errors import InputError
from shillbench.core.randomness import id_keys
from shillbench.defences.cap import RATIO, Cap
from shillbench.defences.cap.greedy import allocate
from shillbench.models.base import BLOCK_SCORES


def capped_lists(
    scores: Callable[[Index], ArrayLike],
    users: Sequence[object],
    items: Sequence[object],
    positives: ArrayLike,
    k: int = 10,
    ratio: float = RATIO,
) -> Index:
    """Top-k lists in which no item appears more than `ratio` times its `positives`.

    `scores` takes positions in `users`, and returns a row for each, with a score for every item.
    It gets a block of users at a time, and must give a user the same row each time. Minus infinity
    keeps an item out of a user's list. The ids in `users` and `items` break ties.

    Returns users x k positions in `items`, the best first. A short list ends in -1.
    """
    if not callable(scores):
        raise InputError(
            f"scores: expected a function (got {type(scores).__name__}). For an array of all "
            "scores, give `lambda rows: array[rows]`."
        )
    for name, ids in {"users": users, "items": items}.items():
        if not isinstance(ids, Sized):
            raise InputError(f"{name}: expected a list of ids (got {type(ids).__name__}).")
    cap = Cap.parse({"ratio": ratio}, "")
    counts = cast(Counts, _numbers(positives, "positives"))  # A fraction counts as it is.
    if not isinstance(k, int | np.integer) or k < 1:
        raise InputError(f"k: expected a whole number, 1 or more (got {k!r}).")
    if counts.shape != (len(items),) or not ((counts >= 0) & (counts < 1e12)).all():
        raise InputError(f"positives: expected a count for each of the {len(items)} items.")

    def blocks(who: Index) -> Iterator[tuple[Index, Floats]]:
        step = max(1, BLOCK_SCORES // len(items))
        for first in range(0, len(who), step):
            rows = positions(len(who))[first : first + step]
            block = _numbers(scores(who[rows]), "scores")
            if block.shape != (len(rows), len(items)) or not (block < np.inf).all():
                raise InputError(
                    f"scores: expected an array of shape {(len(rows), len(items))} with no NaN "
                    f"and no plus infinity (got shape {block.shape})."
                )
            yield rows, block

    keys, lists = (_keys(users, "users"), _keys(items, "items")), np.full((len(users), k), -1)
    if len(users) and len(items):
        nothing = Rows(np.zeros(len(users) + 1, np.int64), np.empty(0, np.int32), np.empty(0))
        [lists[:, : len(items)]] = allocate(blocks, *keys, nothing, cap.quotas(counts), [int(k)])
    return lists.astype(np.int32)


def _numbers(values: ArrayLike, name: str) -> Floats:
    try:
        return np.ascontiguousarray(values, np.float64)
    except (TypeError, ValueError):
        raise InputError(
            f"{name}: expected a dense array of numbers (got {type(values).__name__}). "
            "A sparse matrix needs `.toarray()`."
        ) from None


def _keys(ids: Sequence[object], name: str) -> Keys:
    keys = id_keys(map(str, ids))
    if len(np.unique(keys)) < len(keys):
        raise InputError(f"{name}: an id is there twice. Give each once.")
    return keys
