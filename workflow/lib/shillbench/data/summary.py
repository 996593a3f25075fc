"""A dataset's account, for people."""

from typing import Any

SHOWN_LEVELS = 12


def summary_lines(account: dict[str, Any]) -> list[str]:
    """Where each row went, and what the dataset holds."""
    gone = {
        "dropped as incomplete": account["rows_incomplete"],
        "merged into another row of the same user and item": account["rows_merged"],
        "left out of training, as the test file has the same pair": account["rows_also_in_test"],
        **{f"dropped by {name}": rows for name, rows in account["filtered_by"].items()},
    }
    sizes = (
        "{ratings:,} kept, of {users:,} users and {items:,} items: "
        "{train:,} to train on, {test:,} held out."
    )
    lines = [
        *filter(None, [account["terms"]]),
        *map(_file_line, account["files"]),
        f"{account['rows_read']:,} rows read.",
        *(f"{rows:,} {fate}." for fate, rows in gone.items() if rows),
        sizes.format(**account),
        _levels_line(account["levels"]) if account["explicit"] else "There is no rating column.",
        "Targets: {push:,} to push, {nuke:,} to nuke.".format(**account["targets"]),
    ]
    if account["audience"] < account["users"]:
        lines.append(f"Effects are measured on a sample of {account['audience']:,} users.")
    return lines


def _file_line(file: dict[str, Any]) -> str:
    columns = ", ".join(f"{role} {number}" for role, number in file["columns"].items())
    titles = f"; lines of text above the table: {file['title_lines']}" * bool(file["title_lines"])
    return f"{file['name']}: {file['rows']:,} rows; columns: {columns}{titles}."


def _levels_line(levels: list[float]) -> str:
    if len(levels) > SHOWN_LEVELS:
        return f"Rating levels: {len(levels):,}, from {levels[0]:g} to {levels[-1]:g}."
    return f"Rating levels: {', '.join(f'{level:g}' for level in levels)}."
