"""A table as it is printed, on the page and in LaTeX."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

from shillbench.report.wording import MISSING, Row

FILTERS = ("model", "attack")
"""The columns by which the page filters."""


class Entry(NamedTuple):
    """One field of a table."""

    text: str
    interval: str = ""
    """Shown on the page alone."""
    best: bool = False
    verdict: str = ""
    """higher or lower, where a test says so."""


class Column(NamedTuple):
    """One heading."""

    title: str
    is_text: bool = False
    model: str = ""
    """The model that its entries belong to, where models stand side by side."""


class Line(NamedTuple):
    """One row, with its values of `FILTERS`. A row on a pair has both, parted by a space."""

    entries: list[Entry]
    keys: dict[str, str]
    starts_group: bool = False


@dataclass(frozen=True)
class PrintedTable:
    """A table with its caption. `spans` are headings over runs of columns, with their lengths."""

    name: str
    title: str
    note: str
    columns: list[Column]
    lines: list[Line]
    spans: list[tuple[Column, int]] = field(default_factory=list)
    folded: bool = False
    """Whether the page shows it only on request."""
    on_defences: bool = False

    @property
    def follows(self) -> list[str]:
        """Those of `FILTERS` that change it."""
        keys = {name for line in self.lines[:1] for name in line.keys}
        keys |= {"model" for column in self.columns if column.model}
        return [name for name in FILTERS if name in keys]

    @property
    def has_intervals(self) -> bool:
        return any(entry.interval for line in self.lines for entry in line.entries)


def listing(
    rows: pd.DataFrame, texts: Sequence[str], figures: Mapping[str, Callable[[Row], str]]
) -> tuple[list[Column], list[Line]]:
    """The columns and lines of a plain table. A column with nothing in it is left out."""
    records = rows.to_dict("records")
    formatted = {
        title: [format_row(row) or MISSING for row in records]
        for title, format_row in figures.items()
    }
    formatted = {title: values for title, values in formatted.items() if set(values) != {MISSING}}
    columns = [Column(name.replace("_", " ").capitalize(), is_text=True) for name in texts]
    lines = [
        Line(
            [
                *(Entry(str(row[name])) for name in texts),
                *(Entry(v[at]) for v in formatted.values()),
            ],
            {name: row[name] for name in FILTERS if name in row},
        )
        for at, row in enumerate(records)
    ]
    return [*columns, *map(Column, formatted)], lines


def grid(
    rows: pd.DataFrame,
    entries: Mapping[tuple[Any, ...], Entry],
    labels: list[str],
    models: list[str],
    titles: Mapping[Any, str],
) -> tuple[list[Column], list[Line], list[tuple[Column, int]]]:
    """The columns, lines and spans of a table with attacks and features down, and models across.

    `titles` has each model's columns by key. `entries` are by attack, features, model and that key.
    """
    across, lines = [(model, key) for model in models for key in titles], []
    for attack, own in rows.groupby("attack", sort=False)["features"]:
        for at, features in enumerate(own.unique()):
            names = [Entry("" if at else str(attack)), Entry(features)][: len(labels)]
            figures = [entries.get((attack, features, *key), Entry(MISSING)) for key in across]
            lines.append(Line([*names, *figures], {"attack": str(attack)}, starts_group=not at))
    columns = [Column(name.capitalize(), is_text=True) for name in labels]
    columns += [Column(titles[key], model=model) for model, key in across]
    spans = [(Column(model, model=model), len(titles)) for model in models]
    return columns, lines, [(Column(""), len(labels)), *spans]
