"""A figure, as the page and the vector files take it."""

import json
from dataclasses import dataclass
from typing import Any

import pandas as pd

from shillbench.report import charts
from shillbench.report.printed import FILTERS


@dataclass(frozen=True, eq=False)
class Figure:
    """A chart and its rows. It shows one value at a time of each column in `picks`."""

    name: str
    title: str
    note: str
    rows: pd.DataFrame
    spec: charts.Spec
    picks: tuple[str, ...] = ()
    on_defences: bool = False
    scope: str = ""
    """What it is taken over, where no label in the chart says so."""

    @property
    def has_intervals(self) -> bool:
        return bool(self.rows["low"].notna().any())

    @property
    def follows(self) -> list[str]:
        """Those of `FILTERS` that change it."""
        return [name for name in FILTERS if name in self.rows]

    def choices(self) -> dict[str, list[str]]:
        """The values of each pick."""
        return {pick: list(self.rows[pick].unique()) for pick in self.picks}

    def first_choice(self) -> dict[str, str]:
        """The default of each pick: the sweep's first value, at its largest size."""
        return {pick: self.rows[pick].iloc[self.rows["share"].argmax()] for pick in self.picks}

    def for_page(self) -> dict[str, Any]:
        """As plain data."""
        rows = json.loads(self.rows.to_json(orient="split", index=False))
        return {"title": self.title, "remarks": self._remarks(), "spec": self.spec, **rows}

    def standalone(self, subject: str) -> charts.Spec:
        """The first choice, with its data and a title that says what it shows."""
        chosen, rows = self.first_choice(), self.rows
        for pick, value in chosen.items():
            rows = rows[rows[pick] == value]
        shown = [f"{pick}: {value}" for pick, value in chosen.items()]
        subtitle = "; ".join([subject, *shown, *self._remarks()])
        return self.spec | {
            "title": {"text": self.title, "subtitle": subtitle},
            "datasets": {"rows": json.loads(rows.to_json(orient="records"))},
        }

    def _remarks(self) -> list[str]:
        return [*filter(None, [self.scope, "whiskers: 95% intervals" * self.has_intervals])]
