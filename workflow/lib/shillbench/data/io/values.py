"""Turn the text of a ratings file's cells into ratings and weights, or say what is wrong."""

import re
from math import inf, isfinite, nan

import numpy as np

from shillbench.core.arrays import Flags, Floats
from shillbench.data.io.delimited import MISSING_VALUES, NUMBER, normalized_text
from shillbench.data.settings import RatingsSource

MAX_LEVELS = 100_000
FEW_KINDS = 12
"""A column of more kinds of event may hold free text, which no result is to repeat."""
MAX_UNDECLARED = 1000
"""A larger number in the rating column is more likely an id or a time, unless `scale` has it."""

_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")


class BadCell(Exception):
    """A cell's text, and what is wrong with it. The caller adds the file and the line."""

    def __init__(self, text: str, cause: str) -> None:
        shown = text if len(text) <= 60 else f"{text[:60]}..."
        super().__init__(f"{shown!r} {cause}")
        self.text = text


def cell_values(role: str, texts: list[str], source: RatingsSource) -> tuple[Floats, Flags]:
    """Each distinct cell's value, or NaN for none, and whether its rows do not count."""
    if role == "event":
        weights = _weights(texts, source.events)
        return weights, weights == 0
    unrated = _is_unrated(texts, source.unrated)
    texts = ["" if dropped else text for text, dropped in zip(texts, unrated, strict=True)]
    return _counts(texts) if role == "count" else _ratings(texts, source.scale), unrated


def _ratings(texts: list[str], scale: tuple[float, float] | None) -> Floats:
    """Each distinct cell's rating, or NaN where there is none. A comma is a decimal comma."""
    if len(texts) > MAX_LEVELS:
        raise BadCell(
            texts[MAX_LEVELS],
            f"passes the limit of {MAX_LEVELS:,} distinct ratings. Round them, or set `columns` "
            "if this is not the rating column.",
        )
    if (ambiguous := _decimals_or_thousands(texts)) and not (scale and max(map(abs, scale)) < 1000):
        raise BadCell(
            ambiguous,
            "may hold a decimal comma or a thousands separator. Set `scale` if it is the former, "
            "and save the numbers without separators if it is the latter.",
        )
    ratings = np.array(
        [nan if text.lower() in MISSING_VALUES else _rating(text, scale) for text in texts]
    )
    if not scale:
        _refuse_outlier(texts, ratings)
    return ratings


def _counts(texts: list[str]) -> Floats:
    """Each distinct cell's count, or NaN where there is none."""
    if ambiguous := _decimals_or_thousands(texts):
        raise BadCell(
            ambiguous,
            "may hold a decimal comma or a thousands separator. Save the numbers with a decimal "
            "point and without separators.",
        )
    return np.array([nan if text.lower() in MISSING_VALUES else _finite(text) for text in texts])


def kind_of(event: str) -> str:
    """What two spellings of one kind of event have in common: `View`, or `1.0` and `1`."""
    return f"{value:.17g}" if isfinite(value := _number(event)) else normalized_text(event)


def _weights(kinds: list[str], events: dict[str, float]) -> Floats:
    """Each distinct kind of event's weight, 0 if `events` leaves it out, or NaN for no kind."""
    weights = dict.fromkeys(MISSING_VALUES, nan) | {kind_of(k): w for k, w in events.items()}
    return np.array([weights.get(kind_of(kind), float(not events)) for kind in kinds])


def _is_unrated(texts: list[str], unrated: list[str]) -> Flags:
    """Which cells have one of these values. `0` also stands for `0.0`."""
    words, numbers = {text.casefold() for text in unrated}, set(map(_number, unrated)) - {inf}
    found = (text.casefold() in words or _number(text) in numbers for text in texts)
    return np.fromiter(found, np.bool_) if unrated else np.zeros(len(texts), np.bool_)


def _decimals_or_thousands(texts: list[str]) -> str | None:
    """A number such as 1,250, unless another shows that commas are decimal."""
    with_comma = [text for text in texts if "," in text]
    return with_comma[0] if with_comma and all(map(_THOUSANDS.fullmatch, with_comma)) else None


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
                "Fix it, or set `scale` if it is meant, `unrated` if it stands for no rating, or "
                "`columns: {count: ...}` if the column holds counts.",
            )


def _rating(text: str, scale: tuple[float, float] | None) -> float:
    value = _finite(text)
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
            "to `none` if there is none. If ratings do go so high, set `scale`, and if they are "
            "counts, `columns: {count: ...}`.",
        )
    return value + 0.0  # -0 is 0


def _finite(text: str) -> float:
    if not isfinite(value := _number(text)):
        raise BadCell(text, "is not a number. Fix it, or set `columns` to the right column.")
    return value


def _number(text: str) -> float:
    return float(text.replace(",", ".").replace("\u2212", "-")) if NUMBER.fullmatch(text) else inf
