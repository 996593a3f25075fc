"""Merge the rows of each user-item pair. No order of rows changes the result."""

import numpy as np

from shillbench.core.arrays import Counts, Flags, Floats, starts
from shillbench.core.errors import InputError
from shillbench.data.io.times import UNREADABLE
from shillbench.data.ratings import Feedback


def merged(
    keys: Counts, value: Floats, time: Floats | None, feedback: Feedback, time_fault: str
) -> tuple[Counts, Floats, Floats | None]:
    """The sorted keys, each with its latest time and its latest rating, or its total weight."""
    # Fractions are added in ascending order, so that the order of rows cannot change the last bit.
    is_exact = feedback != "counts" or not (value % 1).any()
    order = np.argsort(keys) if is_exact else np.lexsort((value, keys))
    keys, value, time = keys[order], value[order], None if time is None else time[order]
    del order
    is_first = np.append(True, keys[1:] != keys[:-1])
    first = np.flatnonzero(is_first)
    if feedback == "ratings":
        value = _latest_ratings(is_first, value, time, time_fault)
    else:
        value = np.add.reduceat(value, first) if feedback == "counts" else value[first]
    return keys[first], value, None if time is None else np.fmax.reduceat(time, first)


def _latest_ratings(is_first: Flags, value: Floats, time: Floats | None, time_fault: str) -> Floats:
    ratings = value[is_first]
    differs = np.flatnonzero(~is_first[1:] & (value[1:] != value[:-1]))
    if len(differs):
        pair = np.cumsum(is_first) - 1
        conflicting = np.isin(pair, pair[differs], kind="table")
        times = np.full(conflicting.sum(), np.nan) if time is None else time[conflicting]
        if (times == UNREADABLE).any():
            raise InputError(
                f"{time_fault}, since times decide between two ratings of one item by one user. "
                "Or set `columns: {timestamp: none}` for their mean."
            )
        pairs, group = np.unique(pair[conflicting], return_inverse=True)
        ratings[pairs] = _latest(group, value[conflicting], times)
    return ratings


def _latest(group: Counts, value: Floats, time: Floats) -> Floats:
    """Each group's mean over its latest rows, or over all of them if one has no time."""
    newest = np.maximum.reduceat(time, starts(np.bincount(group))[:-1])[group]
    counted = np.flatnonzero(np.isnan(newest) | (time == newest))
    counted = counted[np.argsort(value[counted])]
    return np.bincount(group[counted], value[counted]) / np.bincount(group[counted])
