"""Describe a dataset's row counts (account.json) in sentences."""

from typing import Any

SHOWN_LEVELS = 12


def summary_lines(counts: dict[str, Any]) -> list[str]:
    """How many rows were read, dropped and kept, and what the dataset holds."""
    removed = {
        "dropped as incomplete": counts["rows_incomplete"],
        "merged into another row of the same user and item": counts["rows_merged"],
        "left out of training, as the test file has the same pair": counts["rows_also_in_test"],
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
        _levels_line(counts["levels"]) if counts["explicit"] else "There is no rating column.",
        "Targets: {push:,} to push, {nuke:,} to nuke.".format(**counts["targets"]),
    ]
    if counts["audience"] < counts["users"]:
        lines.append(f"Effects are measured on a sample of {counts['audience']:,} users.")
    return lines


def _file_line(file: dict[str, Any]) -> str:
    columns = ", ".join(f"{role} {number}" for role, number in file["columns"].items())
    titles = f"; lines of text above the table: {file['title_lines']}" * bool(file["title_lines"])
    return f"{file['name']}: {file['rows']:,} rows; columns: {columns}{titles}."


def _levels_line(levels: list[float]) -> str:
    if len(levels) > SHOWN_LEVELS:
        return f"Rating levels: {len(levels):,}, from {levels[0]:g} to {levels[-1]:g}."
    return f"Rating levels: {', '.join(f'{level:g}' for level in levels)}."
