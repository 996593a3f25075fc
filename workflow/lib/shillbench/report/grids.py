"""Tables laid out like SAShA's: attacks and features down, models and sizes across."""

from collections.abc import Iterator

import pandas as pd

from shillbench.report import wording
from shillbench.report.printed import Entry, PrintedTable, grid
from shillbench.report.view import View

WIDEST = 9
"""More columns of figures than this make another table, unless they are one model's."""
_CELL = ["attack", "features", "size"]
_MEANINGS = {
    "hit_ratio": "",
    "hit_ratio_published": f"{wording.AS_PUBLISHED} ",
    "prediction_shift": "How far the target's predicted rating moved. ",
}
_KEY = (
    "Bold marks the strongest type of feature for each attack, and a triangle a difference from "
    "the classic attack (paired t-test, Holm's correction, 5%)."
)


def effect_grids(view: View) -> Iterator[PrintedTable]:
    """Each cell's hit ratios and shift."""
    cells, tests = view["pooled"], view["comparisons"]
    tests = tests[(tests["question"] == "semantic") & tests["verdict"].isin(["higher", "lower"])]
    titles = {
        "hit_ratio": f"Hit ratio@{view.k}",
        "hit_ratio_published": f"Hit ratio@{view.k} as published",
        "prediction_shift": "Prediction shift",
    }
    if view.feedback != "ratings":
        del titles["hit_ratio_published"]
    for metric, title in titles.items():
        verdicts = tests.loc[tests["metric"] == metric, [*_CELL, "model", "verdict"]]
        rows = cells.dropna(subset=metric).merge(verdicts, "left").fillna({"verdict": ""})
        strength = rows[metric].map(wording.rounded) * (-1 if view.intent == "nuke" else 1)
        groups = strength.groupby([rows[name] for name in ("attack", "size", "model")])
        rows["best"] = (strength == groups.transform("max")) & (strength > groups.transform("min"))
        note = f"{_MEANINGS[metric]}Columns are sizes: {view.sizes}."
        note += f" {_KEY}" if rows["features"].nunique() > 1 else ""
        yield from _grids(rows, metric, title, note, view.labels("attack", "features"))


def _grids(
    rows: pd.DataFrame, metric: str, title: str, note: str, labels: list[str]
) -> Iterator[PrintedTable]:
    sizes = list(rows.sort_values("share")["size"].unique())
    names, step = list(rows["model"].unique()), max(1, WIDEST // max(len(sizes), 1))
    entries = {
        (row["attack"], row["features"], row["model"], row["size"]): Entry(
            wording.number(row[metric]),
            wording.interval(row, metric, 2),
            row["best"],
            row["verdict"],
        )
        for row in rows.to_dict("records")
    }
    for part, first in enumerate(range(0, len(names), step), 1):
        shown, is_split = names[first : first + step], len(names) > step
        yield PrintedTable(
            metric.replace("_", "-") + f"-{part}" * is_split,
            title + f": {wording.listed(shown)}" * is_split,
            note,
            *grid(rows, entries, labels, shown, {size: size for size in sizes}),
            folded=True,
        )
