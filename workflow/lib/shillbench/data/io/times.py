"""Turn the text of a column of times into Unix seconds."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shillbench.core.arrays import Flags, Floats
from shillbench.data.io.delimited import MISSING_VALUES, NUMBER
from shillbench.data.ratings import DAY

UNREADABLE = np.inf
_UNITS = {1e17: 1e9, 1e14: 1e6, 1e11: 1e3}
"""From this size on, a number counts nanoseconds, microseconds or milliseconds: 1973 or later."""
_DIGITS = {"%Y%m%d": 1e4, "%Y%m%d%H%M%S": 1e10}
"""Dates that are written as one number, and what a year is worth in each."""
_SERIAL_1970, _SERIAL_2100 = 25_569, 73_051
"""A spreadsheet counts days since 1900."""


def to_seconds(column: pa.ChunkedArray, time_format: str | None = None) -> Floats:
    """Each cell's time, NaN where it has none, or `UNREADABLE`. UTC unless it has a zone."""
    blocks = [_block(own, time_format) for own in column.chunks or [pa.array([], pa.string())]]
    seconds, is_number = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
    seconds[is_number] = _in_seconds(seconds[is_number])
    return np.asarray(seconds)


def _block(cells: pa.Array, time_format: str | None) -> tuple[Floats, Flags]:
    """The times, and which of them are still plain numbers."""
    seconds, is_number = np.full(len(cells), UNREADABLE), np.zeros(len(cells), np.bool_)
    if time_format:
        is_date = ~is_number
    else:
        is_number = np.asarray(pc.match_substring_regex(cells, f"^({NUMBER.pattern})$"))
        plain = pc.replace_substring(cells.filter(pa.array(is_number)), ",", ".")
        numbers = pc.replace_substring(plain, "\u2212", "-").cast(pa.float64())
        seconds[is_number] = np.asarray(numbers)
        # pandas would read "now" and "today" as dates.
        is_date = np.asarray(pc.match_substring_regex(cells, "^[0-9]{4}")) & ~is_number
    if is_date.any():
        seconds[is_date] = _dates(cells.filter(pa.array(is_date)), time_format)
    left = np.flatnonzero(seconds == UNREADABLE)
    is_missing = pc.is_in(pc.utf8_lower(cells.take(left)), pa.array(MISSING_VALUES))
    seconds[left[np.asarray(is_missing)]] = np.nan
    return seconds, is_number


def _dates(cells: pa.Array, time_format: str | None) -> Floats:
    if not time_format:
        cells = pc.replace_substring(cells, " UTC", "")
        with suppress(pa.ArrowInvalid):  # Five times faster than pandas, for times without a zone.
            return np.asarray(cells.cast(pa.timestamp("us")).cast(pa.int64()), np.float64) / 1e6
    try:
        times = pd.to_datetime(
            cells.to_pandas(), format=time_format or "ISO8601", utc=True, errors="coerce"
        )
    except (ValueError, re.error):
        return np.full(len(cells), UNREADABLE)
    since = (times - pd.Timestamp(0, unit="s", tz="UTC")).dt.total_seconds()
    return np.array(since.fillna(UNREADABLE), np.float64)


def _in_seconds(numbers: Floats) -> Floats:
    """Convert numbers that are all dates, such as 20240131 or 45322.5, or count smaller units."""
    known = np.isfinite(numbers)
    least, most = numbers.min(initial=np.inf, where=known), numbers.max(initial=0, where=known)
    if _SERIAL_1970 <= least <= most < _SERIAL_2100:
        return np.round((numbers - _SERIAL_1970) * DAY)
    for time_format, year in _DIGITS.items():
        if 1900 * year <= least <= most < 2100 * year:
            dates = _dates(pa.array(numbers[known].astype(np.int64)).cast(pa.string()), time_format)
            if np.isfinite(dates).all():
                numbers[known] = dates
                return numbers
    for size, per_second in _UNITS.items():
        if most >= size:
            numbers[numbers >= size] /= per_second
    return numbers
