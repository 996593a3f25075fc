"""The figures of a view."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from shillbench.report import charts, wording
from shillbench.report.defence_tables import raised_by_limit
from shillbench.report.figure import Figure
from shillbench.report.view import View

LEAD = "accuracy-and-robustness"
"""The figure that the page opens with."""
_LABELS = ["model", "attack", "features", "size", "band", "measure", "share", "cost"]
_MOST_SERIES = 4
"""With more attacks than this, a bar chart shows one at a time."""


def figures(view: View) -> list[Figure]:
    """Those that have something to show."""
    found = [_accuracy(view), *_by_size(view), *_by_kind(view), _defences(view)]
    return [
        replace(
            figure,
            rows=figure.rows[view.labels(*figure.rows)],
            picks=tuple(view.labels(*figure.picks)),
        )
        for figure in found
        if len(figure.rows)
    ]


def _accuracy(view: View) -> Figure:
    costs = {
        "ndcg_before": f"nDCG@{view.k} (higher is better)",
        "rmse_before": "RMSE (lower is better)",
    }
    worst = view["worst_case"].query("worst_size")
    rows = _against(worst.drop(columns=["attack", "features"]), "lift", costs)
    at_chance = list(worst.loc[worst["above_chance"].isin([False]), "model"])
    doubt = f"no better than chance: {wording.listed(at_chance)}" if at_chance else ""
    return Figure(
        LEAD,
        "Accuracy against the worst case",
        "The nearer to zero, the less these attacks moved the model."
        + (doubt and f" That shows no robustness for lists that are {doubt}."),
        rows,
        charts.scatter(rows, _series(view, "model"), "Worst-case lift"),
        scope=f"worst case of {', '.join(view.names['attack'])}" + (doubt and f"; {doubt}"),
    )


def _by_size(view: View) -> Iterator[Figure]:
    cells = view["pooled"]
    rows = _from_clean(cells, "hit_ratio")
    yield Figure(
        "hit-ratio-by-size",
        "Hit ratio against attack size",
        f"The share of users with the target in their top {view.k}.",
        rows,
        charts.curves(rows, "model", _series(view, "attack"), f"Hit ratio@{view.k}"),
        ("features",),
    )
    rows = _from_clean(cells, "target_rank")
    yield Figure(
        "rank-by-size",
        "The target's rank against attack size",
        "Its mean place among the items that a user has not rated, where 1 is the top. "
        "It tells attacks apart where every hit ratio is 0.",
        rows,
        charts.curves(rows, "model", _series(view, "attack"), "Mean rank"),
        ("features",),
    )
    rows = _from_clean(cells, "rmse")
    yield Figure(
        "error-by-size",
        "Error against attack size",
        "RMSE on genuine held-out ratings, as in the Chiron paper. A flat line is not "
        "robustness: a model can keep its accuracy while the targets "
        f"{'fall' if view.intent == 'nuke' else 'rise'}.",
        rows,
        charts.curves(rows, "attack", _series(view, "model"), "RMSE", zero=False),
        ("features",),
    )


def _by_kind(view: View) -> Iterator[Figure]:
    cells, bands = view["pooled"], view["by_band"]
    series = _series(view, "attack") if 1 < cells["attack"].nunique() <= _MOST_SERIES else None
    picks = ("size",) if series else ("size", "attack")
    rows = _measured(cells, "prediction_shift")
    yield Figure(
        "prediction-shift",
        f"Prediction shift by {'type of feature' if view.has_graph else 'attack'}",
        "How far the target's predicted rating moved, as in the SAShA paper.",
        rows,
        charts.bars(rows, "features", series, "Prediction shift")
        if view.has_graph
        else charts.bars(rows, "attack", None, "Prediction shift"),
        picks if view.has_graph else ("size",),
    )
    rows = _measured(bands.sort_values("band", kind="stable"), "lift")
    if rows["band"].nunique() > 1:
        yield Figure(
            "lift-by-band",
            "Lift by the target's popularity",
            "The head is the most rated tenth of the items, and the tail the least rated half. "
            "A band with too few targets has no interval.",
            rows,
            charts.bars(rows, "band", series, "Lift"),
            ("features", *picks),
        )
    if view.feedback != "ratings":
        return
    both = {"hit_ratio": "Hit ratio", "hit_ratio_published": "Hit ratio as published"}
    rows = pd.concat(
        [_measured(cells.assign(measure=label), name) for name, label in both.items()],
        ignore_index=True,
    )
    yield Figure(
        "two-hit-ratios",
        "The two hit ratios",
        wording.AS_PUBLISHED,
        rows,
        charts.bars(
            rows,
            "attack",
            charts.Series("measure", [*both.values()]),
            f"Share of users, top {view.k}",
        ),
        ("features", "size"),
    )


def _defences(view: View) -> Figure:
    costs = {
        "rmse_cost": "RMSE added",
        "ndcg_cost": f"nDCG@{view.k} lost",
        "genuine_flagged": "Share of genuine users flagged",
    }
    rows = _against(view["defences"], "lift_removed", costs)
    return Figure(
        "defences",
        "Lift removed against its cost",
        "A point for each attack that moved the undefended model. Accuracy is on clean data, "
        "and users are flagged under attack."
        + f" {wording.RAISED_BY_LIMIT}" * bool(raised_by_limit(view["defences"]).notna().any())
        + f" {wording.OVER_ALL_THE_LIFT}" * bool((rows["value"] > 1).any()),
        rows,
        charts.scatter(rows, _series(view, "model"), "Share of lift removed", ".0%"),
        ("features", "size"),
        on_defences=True,
    )


def _series(view: View, column: str) -> charts.Series:
    return charts.Series(column, list(view.tables["pooled"][column].unique()))


def _measured(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """The labels of the rows that have a figure, with it as `value`, `low` and `high`."""
    columns = {name: "value", f"{name}_low": "low", f"{name}_high": "high"}
    labels = [label for label in _LABELS if label in table]
    return table.reindex(columns=[*labels, *columns]).rename(columns=columns).dropna(subset="value")


def _from_clean(cells: pd.DataFrame, name: str) -> pd.DataFrame:
    """Like `_measured`, with each line starting from the figure with no attack."""
    rows = _measured(cells, name)
    start = _measured(cells.assign(share=0.0, size="0%"), f"{name}_before")
    lines = pd.concat([rows, start], ignore_index=True)
    return lines.drop_duplicates(["model", "attack", "features", "share"])


def _against(table: pd.DataFrame, name: str, costs: dict[str, str]) -> pd.DataFrame:
    parts = [
        _measured(table.assign(cost=table[c], measure=text), name) for c, text in costs.items()
    ]
    return pd.concat(parts, ignore_index=True).dropna(subset="cost")
