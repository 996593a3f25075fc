"""The strongest attack, and the fewest fake accounts needed."""

from collections.abc import Iterator

import pandas as pd

from shillbench.analysis.outline import VARIANT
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
    """The fewest fake accounts that took the average target to the share of users asked for.

    A search answers that for each target, so it is left to the audit where there is one.
    """
    if study.intent != "push" or study.outline.searches:
        return
    reach, cells = study.outline.reach, study.part("worst_case").dropna(subset="hit_ratio")
    cells = cells[cells["size"] > 0]
    points = tuple(_smallest_attack(own, reach) for _, own in cells.groupby("model", sort=False))
    is_there = cells["hit_ratio_before"] >= reach
    answers = [] if is_there.all() else [_fewest(study, cells[~is_there], any(is_there))]
    detail = "For the average target under its worst attack, among the sizes tried:"
    if is_there.any():
        answers.append(
            f"With no attack, the mean over the targets is {wording.exact_percent(reach)} or more "
            f"already for {wording.named(cells.loc[is_there, 'model'].unique())}."
        )
        detail = (
            "One popular target can lift the mean while the others are far below it. "
            f"`shillbench audit` counts the accounts for each target. {detail}"
        )
    yield Conclusion(
        f"How many fake accounts put a target in the top {study.outline.k} "
        f"for {wording.exact_percent(reach)} of users?",
        ". ".join([*(own.rstrip(".") for own in answers[:-1]), *answers[-1:]]),
        detail,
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


def _fewest(study: Study, cells: pd.DataFrame, has_others: bool) -> str:
    """The answer for the models whose mean starts below the share."""
    reached = cells[cells["hit_ratio"] >= study.outline.reach]
    if len(reached):
        fewest = reached["fake_users"].min()
        hit = set(reached.loc[reached["fake_users"] == fewest, "model"])
        or_fewer = " or fewer" * int(1 < fewest == cells["fake_users"].min())
        names = wording.named(name for name in study.models if name in hit)
        return f"{counted(fewest, 'account')}{or_fewer}, against {names}"
    against = f" against {wording.named(cells['model'].unique(), 'or')}" if has_others else ""
    if not (cells["hit_ratio_high"] < study.outline.reach).all():
        return f"{CANNOT_TELL} No mean got there{against}, but the intervals allow it."
    return f"No attack did{against}, with up to {counted(cells['fake_users'].max(), 'account')}."


def _smallest_attack(cells: pd.DataFrame, reach: float) -> str:
    """A model's smallest cell that reached the share, or else its highest hit ratio."""
    best = cells.sort_values("hit_ratio", ascending=False, kind="stable")
    is_reached = (best["hit_ratio"] >= reach) & (best["hit_ratio_before"] < reach)
    reached = best[is_reached].sort_values("fake_users", kind="stable")
    row = (reached if len(reached) else best).head(1).to_dict("records")[0]
    result = f"{counted(row['fake_users'], 'account')} reached {percent(row['hit_ratio'])}"
    if row["hit_ratio_before"] >= reach:
        result = f"{percent(row['hit_ratio_before'])} of users with no attack, and {result}"
    elif not len(reached):
        high = row["hit_ratio_high"]
        result = f"at best, {result}" + f" (by its interval, up to {percent(high)})" * (high >= 0)
    return f"`{row['model']}`: {result}, most often by {wording.attack(row)}."
