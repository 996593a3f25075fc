"""Turn the text of a ratings file's cells into ratings and times, or say what is wrong."""

import re
from datetime import UTC, datetime
from math import inf, isfinite, nan

import numpy as np

from shillbench.core.arrays import Floats
from shillbench.data.io.delimited import MISSING_VALUES, NUMBER

MAX_LEVELS = 100_000
MAX_UNDECLARED = 1000
"""A larger number in the rating column is more likely an id or a time, unless `scale` has it."""

_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")


class BadCell(Exception):
    """A cell's text, and what is wrong with it. The caller adds the file and the line."""

    def __init__(self, text: str, cause: str) -> None:
        shown = text if len(text) <= 60 else f"{text[:60]}..."
        super().__init__(f"{shown!r} {cause}")
        self.text = text


def to_ratings(texts: list[str], scale: tuple[float, float] | None) -> Floats:
    """Each distinct cell's rating, or NaN where there is none. A comma is a decimal comma."""
    if len(texts) > MAX_LEVELS:
        raise BadCell(
            texts[MAX_LEVELS],
            f"passes the limit of {MAX_LEVELS:,} distinct ratings. Round them, or set `columns` "
            "if this is not the rating column.",
        )
    ambiguous = [text for text in texts if _THOUSANDS.fullmatch(text)]
    has_decimal_comma = sum("," in text for text in texts) > len(ambiguous)
    if ambiguous and not has_decimal_comma and not (scale and max(map(abs, scale)) < 1000):
        raise BadCell(
            ambiguous[0],
            "may hold a decimal comma or a thousands separator. Set `scale` if it is the former, "
            "and save the numbers without separators if it is the latter.",
        )
    ratings = np.array(
        [nan if text.lower() in MISSING_VALUES else _rating(text, scale) for text in texts]
    )
    if not scale:
        _refuse_outlier(texts, ratings)
    return ratings


def _refuse_outlier(texts: list[str], ratings: Floats) -> None:
    """A typo, a total or a code such as 99 would become the top rating, which attacks give."""
    levels = np.unique(ratings[~np.isnan(ratings)])
    if len(levels) < 5:
        return
    for end, near, far in (levels[[-1, -2, 0]], levels[[0, 1, -1]]):
        if abs(end - near) > 2 * abs(near - far):
            raise BadCell(
                texts[int(np.argmax(ratings == end))],
                f"is far from all the others, which lie between {far:g} and {near:g}. "
                "Fix it, or set `scale` if it is meant.",
            )


def _rating(text: str, scale: tuple[float, float] | None) -> float:
    if not isfinite(value := _number(text)):
        raise BadCell(text, "is not a number. Fix it, or set `columns` to the right column.")
    if scale and not scale[0] <= value <= scale[1]:
        raise BadCell(
            text,
            f"is outside the scale [{scale[0]:g}, {scale[1]:g}]. Change `scale`, or set `columns` "
            "if this is not the rating column.",
        )
    if not scale and abs(value) > MAX_UNDECLARED:
        raise BadCell(
            text,
            "looks like a timestamp or an id. Set `columns: {rating: ...}` to the right column, or "
            "to `none` if there is none. If ratings do go so high, set `scale`.",
        )
    return value + 0.0  # -0 is 0


def to_time(text: str, time_format: str | None) -> float:
    """A number as it is and a date in Unix seconds, in UTC unless it has a zone. NaN for none."""
    if text.lower() in MISSING_VALUES:
        return nan
    if not time_format and isfinite(value := _number(text)):
        return value
    try:
        time = (
            datetime.strptime(text, time_format)
            if time_format
            else datetime.fromisoformat(text.removesuffix(" UTC"))
        )
    except (ValueError, re.error):
        expected = f"in the format {time_format}" if time_format else "a number or an ISO 8601 date"
        raise BadCell(
            text,
            f"is not {expected}, and it decides between two ratings of one item by one user. Set "
            "`time_format`, such as '%d/%m/%Y', or `columns: {timestamp: none}` for their mean.",
        ) from None
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def _number(text: str) -> float:
    return float(text.replace(",", ".").replace("\u2212", "-")) if NUMBER.fullmatch(text) else inf
