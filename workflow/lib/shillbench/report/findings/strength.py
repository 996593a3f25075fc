"""The strongest attack, and the fewest fake accounts needed."""

from collections.abc import Iterator

import pandas as pd

from shillbench.analysis.comparisons import VARIANT
from shillbench.analysis.ranking import rank
from shillbench.report import wording
from shillbench.report.findings.study import CANNOT_TELL, Conclusion, Study, winner
from shillbench.report.wording import counted, estimate, percent


def attacks(study: Study) -> Iterator[Conclusion]:
    """The strongest attack, on the feature types that all of them were run with."""
    rows = study.attack_rows[~study.attack_rows["model"].isin(study.unranked)]
    count = rows["attack"].nunique()
    rows = rows[rows.groupby(VARIANT)["attack"].transform("nunique") == count]
    if count > 1 and len(rows):
        result = rank(rows, "attack", "gain", study.design)
        yield Conclusion(
            "Which attack is the strongest?",
            winner(result),
            f"Over {wording.named(rows['model'].unique())}, at all sizes, "
            f"{study.strongest(result.first)}: a mean lift of "
            f"{mean_lift(study, rows[rows['attack'] == result.first])}. "
            f"{study.significance(result)}{_mean_ranks(study, rows) if result.unresolved else ''}",
            study.basis(rows),
        )


def accounts(study: Study) -> Iterator[Conclusion]:
    """The fewest fake accounts that took the average target to the share of users asked for."""
    if study.intent != "push":
        return
    reach, cells = study.outline.reach, study.part("worst_case").dropna(subset="hit_ratio")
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
        if not (cells["hit_ratio_high"] < reach).all():
            answer = f"{CANNOT_TELL} No mean got there, but the intervals allow it."
    yield Conclusion(
        f"How many fake accounts put a target in the top {study.outline.k} "
        f"for {wording.exact_percent(reach)} of users?",
        answer,
        "For the average target under its worst attack, among the sizes tried:",
        study.basis(study.all_rows),
        points,
    )


def mean_lift(study: Study, rows: pd.DataFrame) -> str:
    """The mean lift of some rows, with its interval."""
    (row,) = study.design.means(rows, ["dataset"], ["lift"], ["lift"]).to_dict("records")
    return estimate(row, "lift")


def _mean_ranks(study: Study, rows: pd.DataFrame) -> str:
    """Ranks still differ where every hit ratio is 0."""
    means = study.design.means(rows, ["attack"], ["target_rank"]).dropna()
    ranks = [f"{own:,.1f} under `{name}`" for name, own in means[["attack", "target_rank"]].values]
    return f" The target's mean rank was {wording.listed(ranks)}." if ranks else ""


def _smallest_attack(cells: pd.DataFrame, reach: float) -> str:
    """A model's smallest cell that reached the share, or else its highest hit ratio."""
    best = cells.sort_values("hit_ratio", ascending=False, kind="stable")
    reached = best[best["reached"]].sort_values("fake_users", kind="stable")
    row = (reached if len(reached) else best).head(1).to_dict("records")[0]
    if row["hit_ratio_before"] >= reach:
        return f"`{row['model']}`: {percent(row['hit_ratio_before'])} of users with no attack."
    result = f"{counted(row['fake_users'], 'account')} reached {percent(row['hit_ratio'])}"
    if not len(reached):
        high = row["hit_ratio_high"]
        result = f"at best, {result}" + f" (by its interval, up to {percent(high)})" * (high >= 0)
    return f"`{row['model']}`: {result}, most often by {wording.attack(row)}."
