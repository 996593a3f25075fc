"""Join a dataset's ratings files, merge repeated ratings, and count the rows."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from shillbench.core.arrays import Flags, Floats, Ids, Index
from shillbench.core.errors import InputError, unknown
from shillbench.core.storage import Coded
from shillbench.data.io.entries import DROPPED, Entries
from shillbench.data.io.feedback import feedback_of_columns, require_evident_scale
from shillbench.data.io.formats import open_all
from shillbench.data.io.ids import two_spellings
from shillbench.data.io.merge import merged
from shillbench.data.io.values import FEW_KINDS, cell_values, kind_of
from shillbench.data.ratings import Ratings
from shillbench.data.settings import RatingsSource

MANY_ROWS = 1000
SHOWN_KINDS = 30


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
    files = open_all(source)
    feedback = feedback_of_columns(files)
    parts = [Entries.read(file, source) for file in files]
    events = _event_counts(parts, source)
    sizes = [len(part.value) for part in parts]
    if not sum(sizes):
        raise InputError(
            f"{files[0].path}: no row is complete and counts. Check the dataset's `columns`, "
            "`events` and `unrated`."
        )
    users, user = _shared_ids(parts, "user")
    items, item = _shared_ids(parts, "item")
    if len(users) == len(user) >= MANY_ROWS:
        raise InputError(
            f"{files[0].path}: no user has a second row, so column {files[0].roles['user'] + 1} "
            "may only number the rows. Set the dataset's `columns` to those that are meant."
        )
    of_files = [_file_counts(part) for part in parts]
    counts: dict[str, Any] = {
        "files": of_files,
        "rows_read": sum(file["rows"] for file in of_files),
        **{reason: sum(part.dropped[reason] for part in parts) for reason in DROPPED},
        "events": events,
        "time_fault": next((part.time_fault for part in parts if part.time_fault), ""),
    }
    # Levels are taken before merging: the mean of two ratings is not one that a user can give.
    levels = np.unique(np.concatenate([part.levels for part in parts]))
    value, time = np.concatenate([part.value for part in parts]), _joined_times(parts)
    del parts
    if feedback == "ratings" and (len(levels) == 1 or source.clicks == "all"):
        feedback = "clicks"
    if feedback == "ratings" and not source.scale:
        require_evident_scale(files[0], value)

    # A user-item pair's training and test rows are merged separately. Test rows sort last.
    keys = (user.astype(np.int64) << 32 | item) << 1
    keys[sum(sizes[: len(source.ratings)]) :] |= 1
    del user, item
    keys, value, time = merged(keys, value, time, feedback, counts["time_fault"])
    last = np.append(keys[1:] >> 1 != keys[:-1] >> 1, True)
    ratings = Ratings.from_positions(
        users,
        items,
        keys >> 33,
        (keys >> 1) & (2**32 - 1),
        value,
        np.union1d(levels, source.scale or []) if feedback == "ratings" else value[:1],
        feedback,
        None if counts["time_fault"] else time,
    )
    keep = last & _is_kept(ratings, source, files[0].path)
    counts |= {
        "rows_merged": sum(sizes) - len(keys),
        "rows_also_in_test": int((~last).sum()),
        "rows_not_positive": int((last & ~keep).sum()),
    }
    ratings = ratings if keep.all() else ratings.where(keep)
    ratings = ratings.as_clicks() if source.clicks else ratings.with_typical_weight()
    return Reading(ratings, keys[keep] & 1 == 1 if source.test else None, counts)


def _is_kept(ratings: Ratings, source: RatingsSource, path: str) -> Flags:
    """All but the pairs whose counts add up to nothing, or that `clicks: liked` leaves out."""
    keep = np.ones(len(ratings), np.bool_)
    if ratings.feedback == "counts":
        keep = ratings.value > 0
    elif source.clicks == "liked":
        keep = ratings.is_liked(ratings.value)
    if not keep.any():
        raise InputError(
            f"{path}: no pair is a positive. Check the dataset's `columns` and `scale`."
        )
    return keep


def _event_counts(parts: list[Entries], source: RatingsSource) -> dict[str, list[float]]:
    """The rows and the weight of each kind of event, or of the listed ones if there are many."""
    rows = sum((part.kinds for part in parts), Counter[str]())
    kinds = sorted(rows, key=lambda kind: (-rows[kind], kind))[:SHOWN_KINDS]
    for kind, weight in source.events.items():
        if weight and kind_of(kind) not in rows:  # A misspelt kind would lose all its events.
            raise unknown(f"{parts[0].file.path}: `events`", kind, kinds)
    if len(rows) > FEW_KINDS:
        kinds = [kind for kind in map(kind_of, source.events) if kind in rows]
    weights = np.nan_to_num(cell_values("event", kinds, source)[0]).tolist()
    return {kind: [rows[kind], weight] for kind, weight in zip(kinds, weights, strict=True)}


def _joined_times(parts: list[Entries]) -> Floats | None:
    times = [np.full(len(p.value), np.nan) if p.time is None else p.time for p in parts]
    time = np.concatenate(times)
    return None if np.isnan(time).all() else time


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


def _file_counts(part: Entries) -> dict[str, Any]:
    return {
        "name": Path(part.file.path).name,
        "rows": len(part.value) + sum(part.dropped.values()),
        "title_lines": part.file.title_lines,
        "columns": {role: column + 1 for role, column in part.file.roles.items()},
        "ignored": [
            name or str(column + 1)
            for column, name in enumerate(part.file.header)
            if column not in part.file.roles.values()
        ],
    }
