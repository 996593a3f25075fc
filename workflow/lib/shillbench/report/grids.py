"""Tables laid out like SAShA's: attacks and features down, models and sizes across."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from shillbench.report import wording
from shillbench.report.printed import Column, Entry, Line, PrintedTable
from shillbench.report.view import View

WIDEST = 9
"""More columns of figures than this make another table, unless they are one model's."""
_CELL = ["attack", "features", "size"]
_DETECTION = {
    "auc": (
        "Detection AUC",
        "The chance that a fake user is more suspect than a genuine one. Guessing gives 0.5.",
    ),
    "recall": ("Detection recall", "The share of fake users that are flagged."),
    "precision": ("Detection precision", "The share of flagged users that are fake."),
    "f1": ("Detection F1", "The harmonic mean of precision and recall."),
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
    for metric, title in titles.items():
        verdicts = tests.loc[tests["metric"] == metric, [*_CELL, "model", "verdict"]]
        rows = cells.dropna(subset=metric).merge(verdicts, "left").fillna({"verdict": ""})
        strength = rows[metric].map(wording.rounded) * (-1 if view.intent == "nuke" else 1)
        groups = strength.groupby([rows[name] for name in ("attack", "size", "model")])
        rows["best"] = (strength == groups.transform("max")) & (strength > groups.transform("min"))
        note = "Columns are fake users as a share of genuine users."
        note += f" {_KEY}" if rows["features"].nunique() > 1 else ""
        yield from _grids(rows, metric, "model", title, note, folded=metric != "hit_ratio")


def detection_grids(view: View) -> Iterator[PrintedTable]:
    """Each detector's AUC, and on request its figures at its threshold."""
    groups = view["detection"].groupby([*_CELL, "share", "detector"], sort=False)
    means = groups[list(_DETECTION)].mean()
    ends = groups.agg(auc_low=("auc_min", "min"), auc_high=("auc_max", "max"))
    for metric, (title, note) in _DETECTION.items():
        rows = means.join(ends).reindex(columns=[metric, f"{metric}_low", f"{metric}_high"])
        rows = rows.dropna(subset=metric).reset_index().assign(best=False, verdict="")
        for table in _grids(rows, metric, "detector", title, note, folded=metric != "auc"):
            yield replace(table, small_print="the lowest and the highest over the targets")


def _grids(
    rows: pd.DataFrame, metric: str, across: str, title: str, note: str, folded: bool
) -> Iterator[PrintedTable]:
    sizes = list(rows.sort_values("share")["size"].unique())
    names, step = list(rows[across].unique()), max(1, WIDEST // max(len(sizes), 1))
    entries = {
        (*(row[name] for name in _CELL), row[across]): Entry(
            wording.number(row[metric]),
            wording.interval(row, metric, 2),
            row["best"],
            row["verdict"],
        )
        for row in rows.to_dict("records")
    }
    down = {
        str(attack): list(own.unique())
        for attack, own in rows.groupby("attack", sort=False)["features"]
    }
    for part, first in enumerate(range(0, len(names), step), 1):
        shown, is_split = names[first : first + step], len(names) > step
        spans = [Column(name, model=name if across == "model" else "") for name in shown]
        yield PrintedTable(
            metric.replace("_", "-") + f"-{part}" * is_split,
            title + f": {wording.listed(shown)}" * is_split,
            note,
            [
                *(Column(name, is_text=True) for name in ("Attack", "Features")),
                *(span._replace(title=size) for span in spans for size in sizes),
            ],
            list(_lines(entries, down, [(size, name) for name in shown for size in sizes])),
            [(Column(""), 2), *((span, len(sizes)) for span in spans)],
            folded or part > 1,
        )


def _lines(
    entries: dict[tuple[str, ...], Entry],
    down: dict[str, list[str]],
    across: list[tuple[str, str]],
) -> Iterator[Line]:
    empty = Entry(wording.MISSING)
    for attack, variants in down.items():
        for at, features in enumerate(variants):
            labels = [Entry("" if at else attack), Entry(features)]
            figures = [entries.get((attack, features, *column), empty) for column in across]
            yield Line([*labels, *figures], {"attack": attack}, starts_group=not at)
