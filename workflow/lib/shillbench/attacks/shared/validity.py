"""Check the profiles that an attack returns, before any model is fitted on them."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from shillbench.attacks.base import Brief
from shillbench.core.errors import InputError
from shillbench.data.profiles import Profiles

NEAR = 1e-6
"""The relative tolerance for a rating to count as a level, which allows for float32."""


def checked(fakes: object, brief: Brief, source: str) -> Profiles:
    """The profiles, sorted and in the library's types. `source` names the attack in errors."""
    try:
        return _checked(fakes, brief)
    except InputError as error:
        targets = ", ".join(brief.known.items[brief.targets].tolist())
        raise InputError(f"{source}, target {targets}: {error}") from None


def _checked(fakes: object, brief: Brief) -> Profiles:
    if not isinstance(fakes, Profiles):
        raise InputError(f"expected Profiles, got {type(fakes).__name__}. Use Attack.profiles.")
    if fakes.count != brief.count:
        raise InputError(f"{fakes.count} fake users were made, and {brief.count} are needed.")
    user, item, value = map(np.asarray, (fakes.user, fakes.item, fakes.value))
    if user.ndim != 1 or not user.shape == item.shape == value.shape:
        raise InputError("user, item and value must be flat arrays of one length.")
    _require_positions("user", user, brief.count)
    _require_positions("item", item, len(brief.known.items))
    time = None if brief.known.time is None else fakes.time
    if time is not None and not (np.shape(time) == user.shape and np.isfinite(time).all()):
        raise InputError("each rating must have a time in Unix seconds, or none may.")
    fakes = Profiles.of(brief.count, user, item, value, time)
    _require_single_ratings(fakes, brief)
    _require_lengths(fakes, brief)
    return replace(fakes, value=_on_levels(fakes, brief))


def _require_positions(name: str, index: NDArray[np.generic], limit: int) -> None:
    if len(index) and not (index.dtype.kind in "iu" and 0 <= index.min() <= index.max() < limit):
        raise InputError(f"each {name} must be a position from 0 to {limit - 1}.")


def _require_single_ratings(fakes: Profiles, brief: Brief) -> None:
    for entry in np.flatnonzero((np.diff(fakes.user) == 0) & (np.diff(fakes.item) == 0)):
        item = brief.known.items[fakes.item[entry]]
        raise InputError(f"fake user {fakes.user[entry]} rates item {item} twice. Keep one rating.")


def _require_lengths(fakes: Profiles, brief: Brief) -> None:
    lengths = np.bincount(fakes.user, minlength=fakes.count)
    for user in np.flatnonzero(lengths == 0):
        raise InputError(f"fake user {user} rates nothing. Give it the target or some `fillers`.")
    lengths -= np.bincount(fakes.user[np.isin(fakes.item, brief.targets)], minlength=fakes.count)
    for user in np.flatnonzero(lengths > brief.fillers):
        raise InputError(
            f"fake user {user} rates {lengths[user]} items beside the target, and may rate "
            f"{brief.fillers[user]}. Rate fewer, or set the attack's `fillers` higher or to all."
        )


def _on_levels(fakes: Profiles, brief: Brief) -> NDArray[np.float64]:
    known = brief.known
    if known.feedback == "counts":
        if not (np.isfinite(fakes.value) & (fakes.value > 0)).all():
            raise InputError("each weight must be a number above 0.")
        return fakes.value
    levels = known.rounded(fakes.value)
    near = np.abs(fakes.value - levels) <= NEAR * max(abs(known.bottom), abs(known.top))
    for entry in np.flatnonzero(~near):
        raise InputError(
            f"the rating {fakes.value[entry]:g} of item {known.items[fakes.item[entry]]} is off "
            f"the scale. Use the dataset's levels: {np.array2string(known.levels, threshold=12)}."
        )
    return levels
