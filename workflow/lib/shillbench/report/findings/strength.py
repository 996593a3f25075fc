"""The most robust model, the strongest attack, and the fewest fake accounts needed."""

from collections.abc import Iterator
from math import isnan

import pandas as pd

from shillbench.analysis.comparisons import VARIANT
from shillbench.analysis.ranking import rank
from shillbench.report import wording
from shillbench.report.findings.study import CANNOT_TELL, Conclusion, Study, winner
from shillbench.report.wording import Row, counted, estimate, number, percent


def models(study: Study) -> Iterator[Conclusion]:
    """The most and the least robust model."""
    rows = study.ranked_rows
    names = list(rows["model"].unique())
    if not names:
        why = "In no model did the targets have room to move."
        yield Conclusion("Which model is the most robust?", CANNOT_TELL, why)
    elif len(names) == 1:
        row = study.models[names[0]]
        moved = "For {} of users, against {} with no attack".format(
            percent(row["hit_ratio"]), percent(row["hit_ratio_before"])
        )
        question = f"How often did `{names[0]}` put a target in the top {row['k']}?"
        yield Conclusion(question, moved, f"The mean lift is {_lift_and_accuracy(row)}.")
    else:
        for end, sign, moved in (("most", -1, "least"), ("least", 1, "most")):
            result = rank(rows.assign(gain=sign * rows["gain"]), "model", "gain", study.design)
            figures = _lift_and_accuracy(study.models[result.first])
            yield Conclusion(
                f"Which model is the {end} robust?",
                winner(result),
                f"The attacks gained {moved} against `{result.first}`: "
                f"a mean lift of {figures}. {study.significance(result)}",
            )


def attacks(study: Study) -> Iterator[Conclusion]:
    """The strongest attack, on the feature types that all of them were run with."""
    rows = study.ranked_rows
    count = rows["attack"].nunique()
    rows = rows[rows.groupby(VARIANT)["attack"].transform("nunique") == count]
    if count > 1 and len(rows):
        result = rank(rows, "attack", "gain", study.design)
        yield Conclusion(
            "Which attack is the strongest?",
            winner(result),
            f"Over the ranked models and all sizes, `{result.first}` gained most: a mean lift of "
            f"{mean_lift(study, rows[rows['attack'] == result.first])}. "
            f"{study.significance(result)}",
        )


def accounts(study: Study) -> Iterator[Conclusion]:
    """The fewest fake accounts that took the average target to the share of users asked for."""
    if study.intent != "push":
        return
    reach, cells = study.outline.reach, study.part("pooled").dropna(subset="hit_ratio")
    cells = cells[cells["size"] > 0].assign(
        reached=lambda cells: (cells["hit_ratio"] >= reach) & (cells["hit_ratio_before"] < reach)
    )
    points = tuple(_smallest_attack(own, reach) for _, own in cells.groupby("model", sort=False))
    if cells["reached"].any():
        fewest = cells.loc[cells["reached"], "fake_users"].min()
        hit = cells.loc[cells["reached"] & (cells["fake_users"] == fewest), "model"].unique()
        count = counted(fewest, "account") + " or fewer" * int(
            1 < fewest == cells["fake_users"].min()
        )
        answer = f"{count}, against {wording.named(name for name in study.models if name in hit)}"
    elif (cells["hit_ratio_before"] >= reach).all():
        answer = "None: the targets were there already."
    else:
        answer = f"No attack did, with up to {counted(cells['fake_users'].max(), 'account')}."
    yield Conclusion(
        f"How many fake accounts put a target in the top {study.outline.k} "
        f"for {wording.exact_percent(reach)} of users?",
        answer,
        "For the average target, among the sizes tried:",
        points,
    )


def noise(study: Study) -> Iterator[Conclusion]:
    """Whether each model's lift is more than a change of seed would give."""
    floors = study.part("noise_floor").groupby("model", sort=False)["hit_ratio"].max().dropna()
    if floors.empty:
        return
    within = [
        str(name) for name, floor in floors.items() if abs(study.models[str(name)]["lift"]) <= floor
    ]
    moved = (
        f"moved a model's mean hit ratio by at most {number(floors.max(), digits=4)} "
        f"(`{floors.idxmax()}`)"
        if floors.max() > 0
        else "left every hit ratio as it was"
    )
    yield Conclusion(
        "Is the lift more than a model's own noise?",
        f"Not for {wording.named(within, 'or')}" if within else "Yes",
        f"Refitting with another seed and no attack {moved}.",
    )


def mean_lift(study: Study, rows: pd.DataFrame) -> str:
    """The mean lift of some rows, with its interval."""
    (row,) = study.design.means(rows, ["dataset"], ["lift"], ["lift"]).to_dict("records")
    return estimate(row, "lift")


def _lift_and_accuracy(row: Row) -> str:
    measures = {"RMSE": row["rmse_before"], f"nDCG@{row['k']}": row["ndcg_before"]}
    known = [f"{name} {number(value)}" for name, value in measures.items() if not isnan(value)]
    accuracy = f"at {wording.listed(known)}" if known else "with no holdout to measure accuracy"
    return f"{estimate(row, 'lift')}, {accuracy}"


def _smallest_attack(cells: pd.DataFrame, reach: float) -> str:
    """A model's smallest cell that reached the share, or else its highest hit ratio."""
    best = cells.sort_values("hit_ratio", ascending=False, kind="stable")
    reached = best[best["reached"]].sort_values("fake_users", kind="stable")
    row = (reached if len(reached) else best).head(1).to_dict("records")[0]
    if row["hit_ratio_before"] >= reach:
        return f"`{row['model']}`: {percent(row['hit_ratio_before'])} of users with no attack."
    attack = f"{row['attack']}, {wording.variant(row['feature_type'], row['hop'])}"
    result = f"{counted(row['fake_users'], 'account')} reached {percent(row['hit_ratio'])}"
    return f"`{row['model']}`: {'' if len(reached) else 'not met. At best, '}{result} ({attack})."
