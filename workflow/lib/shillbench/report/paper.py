"""The table for a paper: attacks under a no-attack row, and models and k across."""

from collections.abc import Iterator
from math import isnan

import pandas as pd

from shillbench.report import wording
from shillbench.report.latex_layout import DAGGER, STAR, TRIANGLES
from shillbench.report.printed import Entry, Line, PrintedTable, grid
from shillbench.report.view import View
from shillbench.report.wording import MISSING, Row, counted

_CELL = ["share", "attack", "features", "model", "k"]
_RIVALS = ["share", "features", "model", "k"]
_FIGURES = ["hit_ratio", "hit_ratio_before"]
_PAIRED = "paired t-test, Holm's correction, 5%"


def paper_tables(views: list[View]) -> Iterator[tuple[PrintedTable, str]]:
    """A table and its subject for each dataset, intent and size above 0."""
    studies: dict[tuple[str, str], list[View]] = {}
    for view in views:
        studies.setdefault((view.dataset, view.intent), []).append(view)
    for (dataset, intent), own in studies.items():
        cells = pd.concat(map(_cells, own), ignore_index=True)
        for _, rows in cells[cells["share"] > 0].groupby("share"):
            size = wording.exact_percent(rows["share"].iloc[0])
            name = f"{dataset}-{intent}-paper-{size.replace('%', 'pct')}"
            yield _table(name, rows, intent), f"{own[0].label}, {intent} attacks, size {size}"


def _cells(view: View) -> pd.DataFrame:
    """The pooled cells, with their figures over the repeats and the grounds for their marks."""
    tests = view["comparisons"]
    tests = tests[tests["metric"] == "hit_ratio"]
    semantic = tests.loc[tests["question"] == "semantic", [*_CELL, "verdict"]]
    rows = view["pooled"].join(_over_repeats(view), _CELL).merge(semantic, "left", _CELL)
    for name in _FIGURES:
        rows[name] = rows[f"{name}_mean"].where(rows[f"{name}_sd"].notna(), rows[name])
    rows = rows.join(_wins(tests[tests["question"] == "attack"], view.intent), _CELL)
    rivals = rows.groupby(_RIVALS)["attack"].transform("size") - 1
    accuracy = view["worst_case"]
    return rows.assign(
        verdict=rows["verdict"].fillna(""),
        is_partial=view.dataset in set(view.tables["left_out"]["dataset"]),
        has_rivals=rivals > 0,
        beats_rivals=(rivals > 0) & (rows["wins"] == rivals),
        at_chance=rows["model"].isin(accuracy.loc[~accuracy["above_chance"].fillna(True), "model"]),
    ).dropna(subset="hit_ratio")


def _over_repeats(view: View) -> pd.DataFrame:
    """Each cell's mean and sd over its repeats' means. Two datasets with one seed count once."""
    rows = view["summary"].drop(columns=["dataset", "repeats"])
    rows = rows.merge(view["pooled"][[*_CELL, "repeats"]])
    has_copies = rows.groupby(_CELL)["repeats"].transform("size") > rows["repeats"]
    repeats = rows[~(has_copies & rows.duplicated())].groupby(_CELL)[_FIGURES]
    return repeats.mean().add_suffix("_mean").join(repeats.std().add_suffix("_sd"))


def _wins(tests: pd.DataFrame, intent: str) -> "pd.Series[int]":
    """How many attacks each one is significantly stronger than. A pair is tested only once."""
    tests = tests[tests["verdict"].isin(list(TRIANGLES))]
    first_wins = tests["verdict"] == ("lower" if intent == "nuke" else "higher")
    winners = tests.assign(attack=tests["attack"].where(first_wins, tests["against_attack"]))
    return winners.groupby(_CELL).size().rename("wins")


def _table(name: str, rows: pd.DataFrame, intent: str) -> PrintedTable:
    models, top_k = list(rows["model"].unique()), sorted(rows["k"].unique())
    labels = ["Attack", "Features"] if rows["hop"].any() else ["Attack"]
    records = rows.assign(best=_best(rows, intent)).to_dict("records")
    entries = {(r["attack"], r["features"], r["model"], r["k"]): _entry(r) for r in records}
    clean = {(r["model"], r["k"]): Entry(_figure(r, "hit_ratio_before")) for r in records}
    columns, lines, spans = grid(rows, entries, labels, models, {k: f"k = {k}" for k in top_k})
    if len(labels) == 1:  # With a line each, the attacks are one group.
        lines = [line._replace(starts_group=not at) for at, line in enumerate(lines)]
    first = [Entry("No attack"), Entry("")][: len(labels)]
    first += [clean.get((model, k), Entry(MISSING)) for model in models for k in top_k]
    lines.insert(0, Line(first, {}, starts_group=True))
    note = [*_method(rows), *_key(rows, [e for line in lines for e in line.entries], intent)]
    return PrintedTable(name, "Hit ratio@k", " ".join(note), columns, lines, spans)


def _best(rows: pd.DataFrame, intent: str) -> "pd.Series[bool]":
    """The strongest in each column as printed, unless all tie or it does not beat no attack."""
    sign = -1 if intent == "nuke" else 1
    strength, clean = (
        sign * rows[n].map(wording.rounded) for n in ("hit_ratio", "hit_ratio_before")
    )
    column = strength.groupby([rows["model"], rows["k"]])
    is_ahead = (strength > column.transform("min")) & (strength > clean)
    return is_ahead & (strength == column.transform("max"))


def _entry(row: Row) -> Entry:
    marks = STAR * (row["lift_low"] > 0 or row["lift_high"] < 0) + DAGGER * row["beats_rivals"]
    verdict = row["verdict"] if row["verdict"] in TRIANGLES else ""
    return Entry(_figure(row, "hit_ratio") + marks, best=row["best"], verdict=verdict)


def _figure(row: Row, name: str) -> str:
    """With its spread over the repeats, or else with its interval if it has one."""
    figure = wording.number(row[name])
    if not isnan(row[f"{name}_sd"]):
        return f"{figure} ± {wording.number(row[f'{name}_sd'])}"
    ends = wording.interval(row, name) if f"{name}_low" in row else ""
    return figure + (ends and f" ({ends})")


def _method(rows: pd.DataFrame) -> Iterator[str]:
    """What the size, a figure and its spread are."""
    yield (
        f"The size is {_counted(rows['fake_users'], 'fake user')} as a share of the genuine users. "
        "A figure is the share of genuine users who have a target item in their top k, among those "
        f"with no training rating of it, as a mean over {_counted(rows['targets'], 'target')} in "
        f"{_counted(rows['repeats'], 'repeat')}."
    )
    if rows["hit_ratio_sd"].notna().any():
        yield (
            "It is the mean of the repeats' means, and after ± is their sample standard deviation. "
            "Intervals and tests pool the repeats, and count a target that several drew once."
        )
    elif rows["hit_ratio_low"].notna().any():
        yield "Under an attack's figure is its 95% interval."


def _key(rows: pd.DataFrame, entries: list[Entry], intent: str) -> Iterator[str]:
    """What bold and each mark mean. A mark that was tested for is explained even if none has it."""
    most, more = ("lowest", "lower") if intent == "nuke" else ("highest", "higher")
    has_variants = bool(rows["hop"].any())
    if has_variants:
        yield (
            "A classic attack uses no features. The others choose the items in a fake profile by "
            "the named type of feature, at that many hops in the graph."
        )
    if any(entry.best for entry in entries):
        yield (
            f"Bold: the strongest attack in its column ({most} as printed), unless all tie or none "
            f"is {more} than with no attack. Bold is not a test."
        )
    if rows["lift_low"].isna().all():
        yield "There are too few independent injections for an interval or a test."
    else:
        yield (
            f"{STAR}: the 95% interval of the change from no attack excludes 0 (not corrected for "
            "the number of cells)."
        )
        if rows["has_rivals"].any():
            same = " with the same features" * has_variants
            yield f"{DAGGER}: {more} than every other attack{same} in its column ({_PAIRED})."
        if rows["verdict"].ne("").any():
            yield (
                f"{TRIANGLES['higher']}, {TRIANGLES['lower']}: higher, lower than the classic form "
                f"of the same attack ({_PAIRED})."
            )
        yield "The lack of a mark does not show that there is no difference."
    if rows["is_partial"].any():
        yield "Attacks, features or models that cannot apply to this dataset are left out."
    if any(entry.text == MISSING for entry in entries):
        yield "A dash stands where nothing was measured."
    at_chance = [
        f"{model} at k = {wording.listed(map(str, sorted(own.unique())))}"
        for model, own in rows[rows["at_chance"]].groupby("model", sort=False)["k"]
    ]
    if at_chance:
        yield (
            f"The lists of {', and of '.join(at_chance)} are no better than chance, so a small "
            "change there does not show robustness."
        )


def _counted(counts: "pd.Series[int]", thing: str) -> str:
    """5 targets, or 5 to 8 targets where the cells differ."""
    least, most = int(counts.min()), int(counts.max())
    return f"{least:,} to " * (least < most) + counted(most, thing)
