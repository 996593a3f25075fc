"""The tables on defences and detectors."""

import pandas as pd

from shillbench.analysis.outline import SAME
from shillbench.report import wording
from shillbench.report.formats import accounts, figure, share, size
from shillbench.report.listings import worst_cases
from shillbench.report.printed import PrintedTable, listing
from shillbench.report.view import View

_DETECTION = ["auc", "recall", "false_positive_rate", "precision", "f1"]


def defences(view: View) -> PrintedTable:
    """Each defended cell."""
    rows = view["defences"].sort_values(["model", "attack"], kind="stable")
    rows = rows.assign(raised=raised_by_limit)
    figures = {
        **accounts(view),
        "Lift without": figure("lift_undefended", signed=True),
        "Lift with": figure("lift", signed=True),
        "Raised by limit": figure("raised", signed=True),
        "Removed": share("lift_removed"),
        "Fakes flagged": share("fakes_flagged"),
        "Genuine flagged": share("genuine_flagged"),
        "RMSE added": figure("rmse_cost", signed=True, digits=4),
        "nDCG lost": figure("ndcg_cost", signed=True, digits=4),
    }
    note = (
        "Each defended model against the same model with no defence. The share removed holds for "
        "that attack and size alone, and is left empty where there was next to no lift to remove."
    )
    if rows["raised"].notna().any():
        note += (
            f" {wording.RAISED_BY_LIMIT} So removed is 1 {wording.MINUS} (lift with + raised by "
            "limit) / lift without."
        )
    if view.intent == "nuke" and rows["hit_ratio_bound"].notna().any():
        note += " It is also empty under a limit on exposure, which leaves a nuke less to take."
    note += f" {wording.OVER_ALL_THE_LIFT}" * bool((rows["lift_removed"] > 1).any())
    note += " Below 0% the defence made it worse." * bool((rows["lift_removed"] < 0).any())
    body = listing(rows, view.labels("model", "attack", "features", "size"), figures)
    return PrintedTable("defences", "What the defences removed and cost", note, *body, folded=True)


def raised_by_limit(rows: pd.DataFrame) -> "pd.Series[float]":
    """What `lift_removed` counts as left beside the lift, in rows of `defences` that have any."""
    raised = (1 - rows["lift_removed"]) * rows["lift_undefended"] - rows["lift"]
    return raised.where(raised > SAME)


def detection(view: View) -> PrintedTable:
    """How well each detector ranks the fake users, beside what it flags at its threshold."""
    cell = ["detector", "attack", "features", "size"]
    rows = (
        view["detection"]
        .groupby(cell, sort=False)
        .agg({**dict.fromkeys(_DETECTION, "mean"), "auc_min": "min", "auc_max": "max"})
        .rename(columns={"auc_min": "auc_low", "auc_max": "auc_high"})
        .reset_index()
        .sort_values("detector", kind="stable")
    )
    figures = {
        **accounts(view),
        "AUC": figure("auc"),
        "Range of AUC": lambda row: wording.interval(row, "auc", 2),
        "Recall": share("recall"),
        "Genuine flagged": share("false_positive_rate"),
        "Precision": share("precision"),
        "F1": figure("f1"),
    }
    note = (
        "AUC is the chance that a fake user is more suspect than a genuine one: guessing gives "
        "0.5. Its range is over the targets. A high AUC need not catch anyone: recall is the share "
        "of fake users that the detector flags at its threshold, and precision the share of "
        "flagged users that are fake. F1 is their harmonic mean."
    )
    body = listing(rows, view.labels("detector", "attack", "features", "size"), figures)
    return PrintedTable("detection", "What the detectors caught", note, *body, folded=True)


def exposure(view: View) -> PrintedTable:
    """What limits on exposure bound and cost, beside the other models. Empty if there is none."""
    is_push = view.intent == "push"
    rows = worst_cases(view, at_largest_size=is_push)
    figures = {
        **size(view),
        "Worst case": figure("hit_ratio"),
        **({"Bound": figure("hit_ratio_bound")} if is_push else {}),
        f"nDCG@{view.k}": figure("ndcg_before", digits=4),
        "Coverage": share("coverage_before"),
        "Tail items": share("tail_exposure_before"),
        "New items": share("new_exposure_before"),
        "Filled": share("filled_before"),
    }
    note = (
        f"At the largest size tried, no profiles can take the mean hit ratio@{view.k} above the "
        f"bound. It is loose for popular items. {wording.SCOPE_OF_BOUND}"
        if is_push
        else "A limit on exposure does not bound a nuke."
    )
    note += (
        " Accuracy and the shares are with no attack. The last three are the shares of the lists' "
        "places that hold an item of the less rated half, an item with no positive, and any item."
    )
    title = f"Limits on exposure: {'bound and ' * is_push}costs"
    body = listing(rows if rows["hit_ratio_bound"].notna().any() else rows[:0], ["model"], figures)
    return PrintedTable("exposure", title, note, *body, folded=True)
