"""The plain tables of the report: a row for each model, defence, test or dataset."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from shillbench.report import wording
from shillbench.report.printed import PrintedTable, listing
from shillbench.report.view import View
from shillbench.report.wording import Row, interval, number, percent


def models(view: View) -> PrintedTable:
    """Each model's robustness beside its accuracy."""
    noise = view["noise_floor"].groupby("model")["hit_ratio"].max()
    rows = view["robustness"].assign(noise=lambda rows: rows["model"].map(noise))
    figures = {
        "No attack": _figure("hit_ratio_before"),
        "Attacked": _figure("hit_ratio"),
        "Lift": _figure("lift", signed=True),
        "95% interval": lambda row: interval(row, "lift"),
        "Noise floor": _figure("noise", digits=4),
        "Shift": _figure("prediction_shift", signed=True),
        "RMSE": _figure("rmse_before"),
        f"nDCG@{view.k}": _figure("ndcg_before"),
        f"Recall@{view.k}": _figure("recall_before"),
    }
    note = (
        f"Hit ratio@{view.k} and its lift, as means over all attacks, the least moved model first. "
        "Accuracy, where there is a holdout, is with no attack."
    )
    ranked = rows.sort_values("lift", ascending=view.intent == "push", kind="stable")
    return PrintedTable("models", "The models", note, *listing(ranked, ["model"], figures))


def defences(view: View) -> PrintedTable:
    """Each defended cell at the largest size."""
    rows = view["defences"]
    rows = rows[rows["share"] == rows["share"].max()].sort_values(
        ["model", "attack"], kind="stable"
    )
    figures = {
        "Lift without": _figure("lift_undefended", signed=True),
        "Lift with": _figure("lift", signed=True),
        "Removed": _share("lift_removed"),
        "Fakes flagged": _share("fakes_flagged"),
        "Genuine flagged": _share("genuine_flagged"),
        "RMSE added": _figure("rmse_cost", signed=True, digits=4),
        "nDCG lost": _figure("ndcg_cost", signed=True, digits=4),
    }
    size = wording.exact_percent(rows["share"].max())
    note = f"Each defended model against the same model with no defence, at size {size}."
    texts = ["model", "attack", "features"]
    return PrintedTable(
        "defences", "What the defences removed and cost", note, *listing(rows, texts, figures)
    )


def comparisons(view: View) -> PrintedTable:
    """The paired tests of the hit ratio."""
    rows = view["comparisons"].query("metric == 'hit_ratio'")
    against = map(wording.variant, rows["against_feature_type"], rows["against_hop"])
    figures = {
        "Size": lambda row: row["size"],
        "Difference": _figure("difference", signed=True),
        "95% interval": lambda row: interval(row, "difference"),
        "Effect size": _figure("effect_size", signed=True, digits=2),
        "p (Holm)": lambda row: "<0.001" if row["p_holm"] < 0.001 else number(row["p_holm"]),
        "Verdict": lambda row: row["verdict"].replace("_", " "),
    }
    note = "The effect size is the mean difference over its standard deviation."
    texts = ["model", "attack", "features", "against"]
    body = listing(rows.assign(against=list(against)), texts, figures)
    return PrintedTable(
        "comparisons", f"Paired tests of hit ratio@{view.k}", note, *body, folded=True
    )


def datasets(summaries: dict[str, dict[str, Any]]) -> PrintedTable:
    """The size of each dataset."""
    rows = pd.DataFrame([own | {"dataset": name} for name, own in summaries.items()])
    rows["dataset"] = list(map(wording.dataset_label, rows.to_dict("records")))
    figures = {
        **{name.capitalize(): _count(name) for name in ("users", "items", "ratings")},
        "Held out": _count("test"),
        "Density": lambda row: f"{row['ratings'] / row['users'] / row['items']:.2%}",
        "Scale": lambda row: f"{row['levels'][0]:g} to {row['levels'][-1]:g}" * row["explicit"],
    }
    return PrintedTable("datasets", "Datasets", "", *listing(rows, ["dataset"], figures))


def features(rows: pd.DataFrame) -> PrintedTable:
    """The rows of every features.tsv, each with its dataset's label."""
    figures = {
        "Hop": _count("hop"),
        "Found": _count("features_found"),
        "Kept": _count("features_kept"),
        "Items covered": _count("items_covered"),
    }
    note = "Counts before and after the filter, and the items that keep at least one."
    return PrintedTable(
        "features", "Features", note, *listing(rows, ["dataset", "feature_type"], figures)
    )


def _figure(name: str, signed: bool = False, digits: int = 3) -> Callable[[Row], str]:
    return lambda row: number(row[name], signed, digits)


def _share(name: str) -> Callable[[Row], str]:
    return lambda row: percent(row[name])


def _count(name: str) -> Callable[[Row], str]:
    return lambda row: f"{row[name]:,}"
