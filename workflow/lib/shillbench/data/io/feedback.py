"""Tell ratings, counts and clicks apart."""

from typing import NamedTuple

import numpy as np

from shillbench.core.arrays import Floats
from shillbench.core.errors import InputError
from shillbench.data.io.formats import RatingsFile, open_all
from shillbench.data.io.lines import cell
from shillbench.data.io.values import BadCell, cell_values
from shillbench.data.ratings import Feedback
from shillbench.data.settings import RatingsSource

STARS = 5
ENOUGH_ROWS = 100
"""Fewer ratings may look like counts, or miss the low levels, by chance."""


class Contents(NamedTuple):
    """What planning must know of a dataset."""

    feedback: Feedback
    has_times: bool


def contents(source: RatingsSource) -> Contents:
    """Found in the files' first rows, unless they all have one rating."""
    files = open_all(source)
    feedback = feedback_of_columns(files)
    if source.clicks or (feedback == "ratings" and _has_one_level(files, source)):
        feedback = "clicks"
    return Contents(feedback, any("timestamp" in file.roles for file in files))


def feedback_of_columns(files: list[RatingsFile]) -> Feedback:
    """What the files' columns hold. A rating column with one level turns out to be clicks."""
    found = {_feedback(file): file.path for file in files}
    if len(found) > 1:
        (one, path), (other, other_path), *_ = found.items()
        raise InputError(
            f"{path}: it holds {one}, and {other_path} holds {other}. Give both the same columns, "
            "or set the dataset's `columns: {rating: none}`."
        )
    return next(iter(found))


def require_evident_scale(file: RatingsFile, ratings: Floats) -> None:
    """Refuse ratings for which the middle of their range would not tell likes from dislikes."""
    if len(ratings) < ENOUGH_ROWS:
        return
    bottom, top, column = ratings.min(), ratings.max(), file.roles["rating"] + 1
    liked = np.mean(ratings > (bottom + top) / 2)
    is_skewed = liked < 0.1 and np.mean(ratings <= bottom + (top - bottom) / 4) > 0.6
    if bottom >= 0 and top > STARS and is_skewed and len(np.unique(ratings)) > 2:
        raise InputError(
            f"{file.path}: column {column} looks like counts: only {liked:.1%} of its values are "
            f"in the upper half of {bottom:g} to {top:g}, and only those would be positives. Set "
            f"the dataset's `columns: {{count: {column}}}`, or `scale` if they are ratings."
        )
    if bottom > 1 and 2 * bottom >= top:
        raise InputError(
            f"{file.path}: its ratings run only from {bottom:g} to {top:g}, so the lowest would "
            f"count as dislikes. Set the dataset's `scale`, such as [1, {top:g}], or `clicks: all`."
        )


def _feedback(file: RatingsFile) -> Feedback:
    if "rating" in file.roles:
        return "ratings"
    return "counts" if {"count", "event"} & file.roles.keys() else "clicks"


def _has_one_level(files: list[RatingsFile], source: RatingsSource) -> bool:
    texts = {cell(cells, file.roles["rating"]) for file in files for cells in file.sample()}
    try:
        values, _ = cell_values("rating", sorted(texts), source)
    except BadCell:  # Reading the file will say what is wrong.
        return False
    if len(np.unique(values[~np.isnan(values)])) > 1:
        return False
    from shillbench.data.io.entries import rating_levels  # It imports pyarrow, which is slow.

    return len({level for file in files for level in rating_levels(file, source)}) == 1
