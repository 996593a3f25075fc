"""The plain tables of the report: a row for each model, defence, test or dataset."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from shillbench.report import wording
from shillbench.report.printed import PrintedTable, listing
from shillbench.report.view import View
from shillbench.report.wording import Row, interval, number, percent


def models(view: View) -> PrintedTable:
    """Each model's worst case beside its accuracy."""
    rows = _worst_cases(view)
    figures = {
        "Size": lambda row: row["size"],
        "No attack": _figure("hit_ratio_before"),
        "Worst case": _figure("hit_ratio"),
        "Lift": _figure("lift", signed=True),
        "95% interval": lambda row: interval(row, "lift"),
        "Shift": _figure("prediction_shift", signed=True),
        "RMSE": _figure("rmse_before"),
        f"nDCG@{view.k}": _figure("ndcg_before"),
        "Beats chance": lambda row: {True: "yes", False: "no"}.get(row["above_chance"], ""),
    }
    note = (
        f"Hit ratio@{view.k} under the strongest attack on each target, at the model's worst size, "
        f"the least moved model first. Attacks tried: {rows['attacks'].iloc[0]}. "
        "Accuracy, where it was measured, is with no attack."
    )
    body = listing(rows, ["model", "most_often_worst"], figures)
    return PrintedTable("models", "The models", note, *body)


def lists(view: View) -> PrintedTable:
    """The other figures of each model's worst case."""
    noise = view["noise_floor"].groupby("model")["hit_ratio"].max()
    rows = _worst_cases(view).assign(noise=lambda rows: rows["model"].map(noise))
    figures = {
        "Target's rank": _change("target_rank", digits=1),
        "Target's nDCG": _change("target_ndcg"),
        f"nDCG@{view.k}": _change("ndcg"),
        "Random nDCG": _figure("ndcg_chance"),
        "Popular nDCG": _figure("ndcg_popular"),
        f"Recall@{view.k}": _figure("recall_before"),
        "Coverage": _change("coverage"),
        "Fake positives": _figure("fake_positives", digits=1),
        "Noise floor": _figure("noise", digits=4),
    }
    note = (
        "Of two figures, the first is with no attack and the second in the worst case. "
        "On large data, nDCG and coverage under attack are those of the first target. "
        "Coverage is the share of the catalogue that is recommended. Fake positives are the liked "
        "items in a fake profile, all that a model of clicks sees of it. The noise floor is how "
        "far another seed moved the hit ratio with no attack."
    )
    return PrintedTable("lists", "Ranks and lists", note, *listing(rows, ["model"], figures))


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


def exposure(view: View) -> PrintedTable:
    """What limits on exposure bound and cost, beside the other models. Empty if there is none."""
    rows = _worst_cases(view)
    figures = {
        "Size": lambda row: row["size"],
        "Worst case": _figure("hit_ratio"),
        "Bound": _figure("hit_ratio_bound"),
        f"nDCG@{view.k}": _figure("ndcg_before", digits=4),
        "Coverage": _share("coverage_before"),
        "Tail items": _share("tail_exposure_before"),
        "New items": _share("new_exposure_before"),
        "Filled": _share("filled_before"),
    }
    note = (
        f"No profiles can take the mean hit ratio@{view.k} above the bound. It is loose for "
        "popular items, and does not bound a nuke. The other figures are with no attack: the last "
        "three are the shares of the lists' places that hold an item of the less rated half, an "
        "item with no positive, and any item."
    )
    body = listing(rows if rows["hit_ratio_bound"].notna().any() else rows[:0], ["model"], figures)
    return PrintedTable("exposure", "Limits on exposure: bound and costs", note, *body)


def comparisons(view: View) -> list[PrintedTable]:
    """The paired tests: between feature types, and at the largest size attacks and models."""
    tests = view["comparisons"]
    hits = tests[tests["metric"] == "hit_ratio"]
    variants = hits[~hits["question"].isin(["attack", "model"])]
    against = map(wording.variant, variants["against_feature_type"], variants["against_hop"])
    tables = [
        _tests(
            "comparisons",
            f"Paired tests of hit ratio@{view.k}, between types of feature",
            variants.assign(against=list(against)),
            ["model", "attack", "features", "against"],
        )
    ]
    for question, other, metric in (("attack", "model", "hit_ratio"), ("model", "attack", "lift")):
        rows = tests[(tests["question"] == question) & (tests["metric"] == metric)]
        rows = rows[rows["share"] == rows["share"].max()]
        # Either of a pair may be the one that a filter names, so the filter must hide neither.
        rows = rows.assign(first=rows[question], against=rows[f"against_{question}"])
        rows = rows.drop(columns=question)
        title = f"Paired tests of {metric.replace('_', ' ')}@{view.k}, between {question}s"
        texts = [other, "features", "first", "against"]
        tables.append(_tests(f"comparisons-{question}s", title, rows, texts))
    return tables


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


def _worst_cases(view: View) -> pd.DataFrame:
    """Each model's row at its worst size, the least moved first."""
    rows = view["worst_case"].query("worst_size")
    rows = rows.sort_values("lift", ascending=view.intent == "push", kind="stable")
    worst = list(map(wording.attack, rows.to_dict("records")))
    # These rows are over all attacks, so the page's filter on attacks must not hide them.
    return rows.assign(most_often_worst=worst).drop(columns="attack")


def _tests(name: str, title: str, rows: pd.DataFrame, texts: list[str]) -> PrintedTable:
    figures = {
        "Size": lambda row: row["size"],
        "Difference": _figure("difference", signed=True),
        "95% interval": lambda row: interval(row, "difference"),
        "Effect size": _figure("effect_size", signed=True, digits=2),
        "p (Holm)": lambda row: "<0.001" if row["p_holm"] < 0.001 else number(row["p_holm"]),
        "Verdict": lambda row: row["verdict"].replace("_", " "),
    }
    note = "The effect size is the mean difference over its standard deviation."
    return PrintedTable(name, title, note, *listing(rows, texts, figures), folded=True)


def _change(name: str, digits: int = 3) -> Callable[[Row], str]:
    def both(row: Row) -> str:
        figures = [number(row[own], digits=digits) for own in (f"{name}_before", name)]
        return "" if set(figures) == {wording.MISSING} else " to ".join(figures)

    return both


def _figure(name: str, signed: bool = False, digits: int = 3) -> Callable[[Row], str]:
    return lambda row: number(row[name], signed, digits)


def _share(name: str) -> Callable[[Row], str]:
    return lambda row: percent(row[name])


def _count(name: str) -> Callable[[Row], str]:
    return lambda row: f"{row[name]:,}"
