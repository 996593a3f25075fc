"""The part of the results that one set of figures and tables shows."""

from dataclasses import dataclass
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

    @property
    def name(self) -> str:
        """What its files start with."""
        return f"{self.dataset}-{self.intent}-top{self.k}"

    @property
    def title(self) -> str:
        return f"{self.label}, {self.intent} attacks, top {self.k}"

    def __getitem__(self, name: str) -> pd.DataFrame:
        """Its rows of a table. `features` and `size` become labels, and `share` keeps the size."""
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


def views(tables: Tables, repeat_of: dict[str, str]) -> list[View]:
    """Every view, in the order of the sweep."""
    rows: list[dict[Any, Any]] = (
        tables["robustness"].drop_duplicates(["dataset", "intent", "k"]).to_dict("records")
    )
    return [
        View(row["dataset"], row["intent"], row["k"], wording.dataset_label(row), tables, repeat_of)
        for row in rows
    ]
