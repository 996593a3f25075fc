"""The plain tables of the report: a row for each model, test or dataset."""

from typing import Any

import pandas as pd

from shillbench.analysis import worst_case
from shillbench.analysis.outline import SLIGHT
from shillbench.report import wording
from shillbench.report.formats import change, count, figure, size
from shillbench.report.printed import Column, Entry, Line, PrintedTable, listing
from shillbench.report.view import View
from shillbench.report.wording import interval, number


def models(view: View) -> PrintedTable:
    """Each model's accuracy beside its worst case."""
    rows = worst_cases(view)
    is_uneven = rows["attacks"].nunique() > 1
    figures = {
        f"nDCG@{view.k}": figure("ndcg_before"),
        "No attack": figure("hit_ratio_before"),
        "Worst case": figure("hit_ratio"),
        "Lift": figure("lift", signed=True),
        "95% interval": lambda row: interval(row, "lift"),
        **size(view),
        "RMSE": figure("rmse_before"),
        "Beats chance": lambda row: {True: "yes", False: "no"}.get(row["above_chance"], ""),
        "Most often by": lambda row: row["most_often_worst"],
        "Attacks tried": lambda row: str(len(row["attacks"].split(", "))) * is_uneven,
    }
    accuracy = {
        "ndcg_before": "nDCG is how high the lists rank items that users liked (higher is better)",
        "rmse_before": "RMSE is the error of predicted ratings (lower is better)",
    }
    measured = [text for name, text in accuracy.items() if rows[name].notna().any()]
    unmoved = rows.loc[worst_case.gain(rows) < SLIGHT, "model"]
    sentences = [
        f"Hit ratio@{view.k} with no attack and in the worst case, which takes for each target the "
        f"strongest attack tried ({', '.join(view.names['attack'])}), at the model's worst size.",
        "Not every model met them all." * is_uneven,
        f"With no attack, {wording.listed(measured)}." if measured else "Accuracy is unknown.",
        f"These attacks hardly moved {wording.listed(unmoved)}, but others might."
        if len(unmoved)
        else "",
        "Where the lists do not beat chance, a small lift does not show robustness."
        * bool(rows["above_chance"].isin([False]).any()),
    ]
    note, body = " ".join(filter(None, sentences)), listing(rows, ["model"], figures)
    return PrintedTable("models", "The models: accuracy and worst case", note, *body)


def lists(view: View) -> PrintedTable:
    """The other figures of each model's worst case."""
    noise = view["noise_floor"].groupby("model")["hit_ratio"].max()
    rows = worst_cases(view).assign(noise=lambda rows: rows["model"].map(noise))
    figures = {
        "Prediction shift": figure("prediction_shift", signed=True),
        "Target's rank": change("target_rank", digits=1),
        "Target's nDCG": change("target_ndcg"),
        f"nDCG@{view.k}": change("ndcg"),
        "Random nDCG": figure("ndcg_chance"),
        "Popular nDCG": figure("ndcg_popular"),
        f"Recall@{view.k}": figure("recall_before"),
        "Coverage": change("coverage"),
        "Fake positives": figure("fake_positives", digits=1),
        "Noise floor": figure("noise", digits=4),
    }
    note = (
        "Of two figures, the first is with no attack and the second in the worst case. "
        "On large data, nDCG and coverage under attack are those of the first target. "
        "Coverage is the share of the catalogue that is recommended. Fake positives are the liked "
        "items in a fake profile, all that a model of clicks sees of it. The noise floor is how "
        "far another seed moved the hit ratio with no attack."
    )
    body = listing(rows, ["model"], figures)
    return PrintedTable("lists", "Ranks and lists in the worst case", note, *body, folded=True)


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
        rows = rows.assign(first=rows[question], against=rows[f"against_{question}"])
        # A filter keeps a pair if it names either one.
        rows[question] = rows["first"].astype(str) + " " + rows["against"].astype(str)
        title = (
            f"Paired tests of {metric.replace('_', ' ')}@{view.k} at the largest size, "
            f"between {question}s"
        )
        texts = view.labels(other, "features", "first", "against")
        tables.append(_tests(f"comparisons-{question}s", title, rows, texts))
    return tables


def audit(answer: dict[str, Any]) -> PrintedTable:
    """The table of an entry of audit.json. Its notes go with it into LaTeX."""
    columns = [Column(title, is_text=not at) for at, title in enumerate(answer["header"])]
    lines = [Line(list(map(Entry, row)), {}) for row in answer["rows"]]
    note = " ".join(answer["notes"]).replace("`", "")
    return PrintedTable("audit", answer["title"].rstrip("."), note, columns, lines)


def datasets(summaries: dict[str, dict[str, Any]]) -> PrintedTable:
    """The size of each dataset."""
    rows = pd.DataFrame([own | {"dataset": name} for name, own in summaries.items()])
    rows["dataset"] = list(map(wording.dataset_label, rows.to_dict("records")))
    figures = {
        "Feedback": lambda row: row["feedback"],
        **{name.capitalize(): count(name) for name in ("users", "items")},
        "Ratings" if rows["explicit"].all() else "User-item pairs": count("ratings"),
        "Held out": count("test"),
        "Density": lambda row: f"{row['ratings'] / row['users'] / row['items']:.2%}",
        "Scale": lambda row: f"{row['levels'][0]:g} to {row['levels'][-1]:g}" * row["explicit"],
    }
    return PrintedTable("datasets", "Datasets", "", *listing(rows, ["dataset"], figures))


def features(rows: pd.DataFrame) -> PrintedTable:
    """The rows of every features.tsv, each with its dataset's label."""
    figures = {
        "Hop": count("hop"),
        "Found": count("features_found"),
        "Kept": count("features_kept"),
        "Items covered": count("items_covered"),
    }
    note = "Counts before and after the filter, and the items that keep at least one."
    body = listing(rows, ["dataset", "feature_type"], figures)
    return PrintedTable("features", "Features", note, *body, folded=True)


def worst_cases(view: View, at_largest_size: bool = False) -> pd.DataFrame:
    """Each model's row at its worst size, or else its largest, the least moved first."""
    rows = view["worst_case"]
    is_largest = rows["share"] == rows.groupby("model")["share"].transform("max")
    rows = rows[is_largest if at_largest_size else rows["worst_size"]]
    rows = rows.sort_values("lift", ascending=view.intent == "push", kind="stable")
    worst = list(map(wording.attack, rows.to_dict("records")))
    # These rows are over all attacks. Without the column, the page says that they are not filtered.
    return rows.assign(most_often_worst=worst).drop(columns="attack")


def _tests(name: str, title: str, rows: pd.DataFrame, texts: list[str]) -> PrintedTable:
    figures = {
        "Difference": figure("difference", signed=True),
        "95% interval": lambda row: interval(row, "difference"),
        "Effect size": figure("effect_size", signed=True, digits=2),
        "p (Holm)": lambda row: "<0.001" if row["p_holm"] < 0.001 else number(row["p_holm"]),
        "Verdict": lambda row: row["verdict"].replace("_", " "),
    }
    note = (
        "The effect size is the mean difference over its standard deviation. Holm's correction "
        "raises p for the number of tests."
    )
    return PrintedTable(name, title, note, *listing(rows, [*texts, "size"], figures), folded=True)
