"""Describe a dataset's row counts (account.json) in sentences."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from shillbench.data.io.formats import open_all
from shillbench.data.io.lines import cell
from shillbench.data.settings import RatingsSource

SHOWN_LEVELS = 12
EARLIEST_DATE, LATEST_DATE = 1e8, 1e11
"""Smaller numbers than 1973's are more likely positions in a sequence."""


def summary_lines(counts: dict[str, Any]) -> list[str]:
    """How many rows were read, dropped and kept, and what the dataset holds."""
    removed = {
        "dropped as incomplete": counts["rows_incomplete"],
        "dropped as unrated": counts["rows_unrated"],
        "dropped as other kinds of event": counts["rows_other_events"],
        "merged into another row of the same user and item": counts["rows_merged"],
        "left out of training, as the test file has the same pair": counts["rows_also_in_test"],
        "dropped as no positives": counts["rows_not_positive"],
        **{f"dropped by {name}": rows for name, rows in counts["filtered_by"].items()},
    }
    sizes = (
        "{ratings:,} kept, of {users:,} users and {items:,} items: "
        "{train:,} to train on, {test:,} held out."
    )
    lines = [
        *filter(None, [counts["terms"]]),
        *map(_file_line, counts["files"]),
        f"{counts['rows_read']:,} rows read.",
        *(f"{rows:,} {reason}." for reason, rows in removed.items() if rows),
        sizes.format(**counts),
        _feedback_line(counts),
        times_line(counts["period"], counts["time_fault"]),
        "Targets: {push:,} to push, {nuke:,} to nuke.".format(**counts["targets"]),
    ]
    if counts["events"]:
        kinds = (
            f"{kind} ({rows:,} rows, {f'weight {weight:g}' if weight else 'dropped'})"
            for kind, (rows, weight) in counts["events"].items()
        )
        lines.append(f"Events: {', '.join(kinds)}.")
    if counts["audience"] < counts["users"]:
        lines.append(f"Effects are measured on a sample of {counts['audience']:,} users.")
    return lines


def _file_line(file: dict[str, Any]) -> str:
    columns = ", ".join(f"{role} {number}" for role, number in file["columns"].items())
    titles = f"; lines of text above the table: {file['title_lines']}" * bool(file["title_lines"])
    ignored = f"; ignored: {', '.join(file['ignored'])}" * bool(file["ignored"])
    return f"{file['name']}: {file['rows']:,} rows; columns: {columns}{ignored}{titles}."


def _feedback_line(counts: dict[str, Any]) -> str:
    levels = counts["levels"]
    if counts["feedback"] == "clicks":
        return "Clicks: every pair is a positive."
    if counts["feedback"] == "counts":
        return f"Counts: every pair is a positive, and the median weight is {levels[0]:g}."
    positives = (
        f"Positives, above {(levels[0] + levels[-1]) / 2:g}: {counts['positives']:,} of the "
        "training ratings."
    )
    if len(levels) > SHOWN_LEVELS:
        return f"Rating levels: {len(levels):,}, from {levels[0]:g} to {levels[-1]:g}. {positives}"
    shares = zip(levels, counts["level_counts"], strict=True)
    listed = ", ".join(f"{level:g} ({count / counts['ratings']:.1%})" for level, count in shares)
    return f"Rating levels: {listed}. {positives}"


def times_line(period: Sequence[float] | None, time_fault: str) -> str:
    """From when to when the data runs, or why it has no times."""
    if period is None:
        return f"The times are not used. {time_fault}." if time_fault else "There are no times."
    if not EARLIEST_DATE <= period[1] < LATEST_DATE:
        return "Times: from {:g} to {:g}. They are no dates, and are taken as seconds.".format(
            *period
        )
    return "Times: from {} to {}, UTC.".format(*map(date_text, period))


def date_text(seconds: float) -> str:
    """A time in UTC, to the minute."""
    return str(np.datetime64(int(seconds), "s"))[:-3].replace("T", " ")


def sample_lines(source: RatingsSource) -> list[str]:
    """For each file, what its first row has in each role. No result holds these."""
    lines = []
    for file in open_all(source):
        first = file.sample()[0]
        values = ", ".join(f"{role} {cell(first, n)!r}" for role, n in file.roles.items())
        lines.append(f"The first row of {Path(file.path).name} has {values}.")
    return lines
