"""The checked rows of one ratings file."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shillbench.core.arrays import Flags, Floats, Index
from shillbench.core.errors import InputError
from shillbench.core.storage import Coded
from shillbench.data.io.formats import RatingsFile, TextFile
from shillbench.data.io.headerless import require_users_first
from shillbench.data.io.ids import MISSING_IDS, check_ids
from shillbench.data.io.lines import PADDING
from shillbench.data.io.times import UNREADABLE, to_seconds
from shillbench.data.io.values import BadCell, cell_values, kind_of
from shillbench.data.settings import RatingsSource

DROPPED = ("rows_incomplete", "rows_unrated", "rows_other_events")


@dataclass(frozen=True)
class Entries:
    """The rows of a file that count. A user may have rated an item more than once."""

    file: RatingsFile
    user: Coded
    item: Coded
    value: Floats
    time: Floats | None
    time_fault: str
    """Which time is the first that is `UNREADABLE`. That matters only where times are used."""
    levels: Floats
    """The distinct ratings, if it has a rating column."""
    kinds: Counter[str]
    """How many rows each kind of event has, if it has an event column."""
    dropped: dict[str, int]
    """How many rows were dropped, for each reason."""

    @classmethod
    def read(cls, file: RatingsFile, source: RatingsSource) -> Self:
        columns = file.read()
        if not (rows := len(columns["user"])):
            raise InputError(f"{file.path}: it holds no ratings.")
        time, time_fault = _times(file, columns.pop("timestamp", None), source.time_format)
        cells = {role: _distinct(columns.pop(role)) for role in list(columns)}
        pa.default_memory_pool().release_unused()
        keep, value, levels = np.ones(rows, np.bool_), np.ones(rows), np.empty(0)
        dropped = dict.fromkeys(DROPPED, 0)

        def drop(reason: str, role: str, unwanted: Flags) -> None:
            if not unwanted.any():
                return
            texts, codes = cells[role]
            found = keep & unwanted[codes]
            if reason == "rows_incomplete" and found.any() and not source.drop_incomplete:
                raise BadCell(
                    texts[codes[found.argmax()]],
                    "is missing. Fix the row, or set `drop_incomplete: true` to drop and count "
                    "such rows.",
                )
            dropped[reason] += int(found.sum())
            keep[found] = False

        # Rows that do not count go first, since they need not be complete.
        for role in filter(cells.__contains__, ("event", "count", "rating")):
            texts, codes = cells[role]
            with _naming_line(file, role):
                values, unwanted = cell_values(role, texts, source)
                drop("rows_other_events" if role == "event" else "rows_unrated", role, unwanted)
                drop("rows_incomplete", role, np.isnan(values))
            value *= values[codes]
            levels = np.unique(values[~np.isnan(values)]) if role == "rating" else levels
        for role in ("user", "item"):
            with _naming_line(file, role):
                check_ids(cells[role][0])
                drop("rows_incomplete", role, np.isin(cells[role][0], MISSING_IDS))
        is_chosen = source.columns.user or source.columns.item or file.path in source.test
        if isinstance(file, TextFile) and file.table and not (file.table.is_named or is_chosen):
            require_users_first(file.table, cells["user"][0], cells["item"][0])
        user, item = (
            Coded(np.array(t, np.str_), codes[keep]) for t, codes in (cells["user"], cells["item"])
        )
        time = None if time is None else time[keep]
        kinds = Counter[str]()
        if "event" in cells:
            for text, count in zip(cells["event"][0], np.bincount(cells["event"][1]), strict=True):
                kinds[kind_of(text)] += int(count)
        return cls(file, user, item, value[keep], time, time_fault, levels, kinds, dropped)


def rating_levels(file: RatingsFile, source: RatingsSource) -> Floats:
    """The distinct ratings, as `Entries.read` finds them, from that column alone."""
    texts, _ = _distinct(replace(file, roles={"rating": file.roles["rating"]}).read()["rating"])
    with _naming_line(file, "rating"):
        values, _ = cell_values("rating", texts, source)
    return np.unique(values[~np.isnan(values)])


def _times(
    file: RatingsFile, column: pa.ChunkedArray | None, time_format: str | None
) -> tuple[Floats | None, str]:
    if column is None:
        return None, ""
    time = to_seconds(column, time_format)
    if not (unreadable := time == UNREADABLE).any():
        return time, ""
    text = column[int(unreadable.argmax())].as_py().strip(PADDING)
    expected = f"in the format {time_format}" if time_format else "a number or an ISO 8601 date"
    bad = BadCell(text, f"is not {expected}. Set `time_format`, such as '%d/%m/%Y'")
    return time, f"{file.locate('timestamp', text)}: the timestamp {bad}"


def _distinct(column: pa.ChunkedArray) -> tuple[list[str], Index]:
    """The distinct cells in order of appearance, and each row's position among them."""
    coded = pc.dictionary_encode(column).combine_chunks()
    texts = [text.strip(PADDING) for text in coded.dictionary.to_pylist()]
    return texts, np.asarray(coded.indices, np.int32)


@contextmanager
def _naming_line(file: RatingsFile, role: str) -> Iterator[None]:
    try:
        yield
    except BadCell as bad:
        cause = str(bad).removeprefix("'' ")
        raise InputError(f"{file.locate(role, bad.text)}: the {role} {cause}") from None
