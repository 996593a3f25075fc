"""The part of the results that one set of figures and tables shows."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from shillbench.analysis.outline import Tables
from shillbench.report import wording


@dataclass(frozen=True, eq=False)
class View:
    """One dataset with its repeats, under the attacks of one intent, at one k."""

    dataset: str
    intent: str
    k: int
    label: str
    tables: Tables
    repeat_of: dict[str, str]
    feedback: str
    """ratings, counts or clicks."""
    _selected: Tables = field(default_factory=dict, init=False)

    @property
    def name(self) -> str:
        """What its files start with."""
        return f"{self.dataset}-{self.intent}-top{self.k}"

    @property
    def title(self) -> str:
        return f"{self.label}, {self.intent} attacks, top {self.k}"

    @cached_property
    def names(self) -> dict[str, list[str]]:
        """Its models and its attacks."""
        cells = self["pooled"]
        return {column: list(cells[column].unique()) for column in ("model", "attack")}

    @cached_property
    def has_graph(self) -> bool:
        """Whether any attack is semantic."""
        return bool(self["pooled"]["hop"].any())

    @cached_property
    def accounts(self) -> dict[str, int]:
        """The fake accounts of each size, from the smallest."""
        cells = self["pooled"].sort_values("share").dropna(subset="fake_users")
        return dict(zip(cells["size"], map(round, cells["fake_users"]), strict=True))

    @property
    def sizes(self) -> str:
        """1% is 6 accounts and 5% is 30 accounts."""
        each = [f"{size} is {wording.counted(n, 'account')}" for size, n in self.accounts.items()]
        return wording.listed(each or ["no size was measured"])

    def labels(self, *columns: str) -> list[str]:
        """Those of some columns that apply: with no graph, all features are classic."""
        return [column for column in columns if column != "features" or self.has_graph]

    def __getitem__(self, name: str) -> pd.DataFrame:
        """Its rows of a table. `features` and `size` become labels, and `share` keeps the size."""
        if name not in self._selected:
            self._selected[name] = self._select(name)
        return self._selected[name].copy(deep=False)

    def _select(self, name: str) -> pd.DataFrame:
        rows = self.tables[name]
        rows = rows[rows["dataset"].map(self.repeat_of) == self.dataset]
        if "k" in rows:
            rows = rows[(rows["k"] == self.k) & (rows["intent"] == self.intent)]
        else:
            rows = rows[rows["attack"].isin(self["pooled"]["attack"])]
        if "size" not in rows:
            return rows
        return rows.assign(
            features=list(map(wording.variant, rows["feature_type"], rows["hop"])),
            share=rows["size"],
            size=rows["size"].map({size: wording.exact_percent(size) for size in {*rows["size"]}}),
        ).astype({"features": str, "size": str})


def views(tables: Tables, repeat_of: dict[str, str], feedback: dict[str, str]) -> list[View]:
    """Every view, in the order of the sweep. `feedback` is that of each dataset."""
    rows: list[dict[Any, Any]] = (
        tables["robustness"].drop_duplicates(["dataset", "intent", "k"]).to_dict("records")
    )
    return [
        View(
            row["dataset"],
            row["intent"],
            row["k"],
            wording.dataset_label(row),
            tables,
            repeat_of,
            feedback[row["dataset"]],
        )
        for row in rows
    ]
