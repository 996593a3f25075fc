"""Join a dataset's ratings files, merge repeated ratings, and count the rows."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from shillbench.core.arrays import Counts, Flags, Floats, Ids, Index, starts
from shillbench.core.errors import InputError
from shillbench.core.storage import Coded
from shillbench.data.io.entries import Entries
from shillbench.data.io.formats import RatingsFile, open_ratings
from shillbench.data.io.ids import two_spellings
from shillbench.data.ratings import Ratings
from shillbench.data.settings import RatingsSource

MANY_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Reading:
    """All of a dataset's ratings, before any filter."""

    ratings: Ratings
    held_out: Flags | None
    """Which entries come from the dataset's own test file, if it has one."""
    counts: dict[str, Any]
    """How many rows were read, dropped and merged, for account.json."""

    def save(self, path: Path) -> None:
        test: dict[str, Any] = {} if self.held_out is None else {"held_out": self.held_out}
        np.savez(path, **self.ratings.arrays() | test, account=json.dumps(self.counts))

    @classmethod
    def load(cls, path: Path | str) -> Self:
        with np.load(path) as file:
            counts = json.loads(str(file["account"]))
            return cls(Ratings.from_arrays(file), file.get("held_out"), counts)


def read_ratings(source: RatingsSource) -> Reading:
    """Read and merge the files. No order of rows or files changes the result."""
    files = [open_ratings(path, source) for path in RatingsSource.files(source)]
    explicit = _all_or_none_rated(files)
    parts = [Entries.read(file, source) for file in files]
    value = np.concatenate([part.value for part in parts])
    if not len(value):
        raise InputError(f"{files[0].path}: no row is complete. Check the dataset's `columns`.")
    # Levels are taken before merging: the mean of two ratings is not one that a user can give.
    levels = np.union1d(np.unique(value), source.scale if source.scale and explicit else [])
    users, user = _shared_ids(parts, "user")
    items, item = _shared_ids(parts, "item")
    if len(users) == len(user) >= MANY_ROWS:
        raise InputError(
            f"{files[0].path}: no user has a second row, so column {files[0].roles['user'] + 1} "
            "may only number the rows. Set the dataset's `columns` to those that are meant."
        )
    in_test = np.arange(len(value)) >= sum(len(part.value) for part in parts[: len(source.ratings)])

    # A user-item pair's training and test rows are merged separately. Test rows sort last.
    keys = (user.astype(np.int64) << 32 | item) << 1 | in_test
    keys, value = _merged(keys, value, parts, source.time_format)
    last = np.append(keys[1:] >> 1 != keys[:-1] >> 1, True)
    counts = {
        "files": [_file_counts(part) for part in parts],
        "rows_read": len(user) + sum(part.incomplete for part in parts),
        "rows_incomplete": sum(part.incomplete for part in parts),
        "rows_merged": len(user) - len(keys),
        "rows_also_in_test": int((~last).sum()),
    }
    keys, value = keys[last], value[last]
    pairs = keys >> 33, (keys >> 1) & (2**32 - 1)
    ratings = Ratings.from_positions(
        users, items, *pairs, value, levels, "ratings" if explicit else "clicks"
    )
    return Reading(ratings, keys & 1 == 1 if source.test else None, counts)


def _all_or_none_rated(files: list[RatingsFile]) -> bool:
    rated = {"rating" in file.roles: file.path for file in files}
    if len(rated) > 1:
        raise InputError(
            f"{rated[False]}: it has no rating column, and {rated[True]} has one. Give both the "
            "same columns, or set the dataset's `columns: {rating: none}`."
        )
    return True in rated


def _shared_ids(parts: list[Entries], role: str) -> tuple[Ids, Index]:
    """The sorted ids that the files use in a role, and the position of each of their rows."""
    columns: list[Coded] = [getattr(part, role) for part in parts]
    used = [texts[np.bincount(codes, minlength=len(texts)) > 0] for texts, codes in columns]
    ids = np.unique(np.concatenate(used))
    if pair := two_spellings(ids.tolist()):
        files = [next(p.file for p, own in zip(parts, used, strict=True) if t in own) for t in pair]
        raise InputError(
            f"{files[1].locate(role, pair[1])}: the {role} {pair[1]!a} looks like another spelling "
            f"of {pair[0]!a} ({files[0].locate(role, pair[0])}). Ids are text, so spell each in "
            "one way."
        )
    rows = [np.searchsorted(ids, texts).astype(np.int32)[codes] for texts, codes in columns]
    return ids, np.concatenate(rows)


def _merged(
    keys: Counts, value: Floats, parts: list[Entries], time_format: str | None
) -> tuple[Counts, Floats]:
    """The sorted keys, each with its latest value, or with the mean where none is the latest."""
    order = np.argsort(keys)
    keys, value = keys[order], value[order]
    first = np.append(True, keys[1:] != keys[:-1])
    merged = value[first]
    differs = np.flatnonzero(~first[1:] & (value[1:] != value[:-1]))
    if len(differs):
        pair = np.cumsum(first) - 1
        conflicting = np.isin(pair, pair[differs], kind="table")
        time = _times(parts, order[conflicting], time_format)
        pairs, group = np.unique(pair[conflicting], return_inverse=True)
        merged[pairs] = _latest(group, value[conflicting], time)
    return keys[first], merged


def _times(parts: list[Entries], rows: Counts, time_format: str | None) -> Floats:
    time, start = np.empty(len(rows)), starts(np.array([len(part.value) for part in parts]))
    for part, begin, end in zip(parts, start, start[1:], strict=False):
        inside = (rows >= begin) & (rows < end)
        time[inside] = part.times(rows[inside] - begin, time_format)
    return time


def _latest(group: Counts, value: Floats, time: Floats) -> Floats:
    """Each group's mean over its latest rows, or over all of them if one has no time."""
    newest = np.maximum.reduceat(time, starts(np.bincount(group))[:-1])[group]
    counted = np.flatnonzero(np.isnan(newest) | (time == newest))
    # Sums are taken in ascending order, so that the order of rows cannot change their last bit.
    counted = counted[np.argsort(value[counted])]
    return np.bincount(group[counted], value[counted]) / np.bincount(group[counted])


def _file_counts(part: Entries) -> dict[str, Any]:
    return {
        "name": Path(part.file.path).name,
        "rows": len(part.value) + part.incomplete,
        "title_lines": part.file.title_lines,
        "columns": {role: column + 1 for role, column in part.file.roles.items()},
    }
