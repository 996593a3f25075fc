"""The tables on defences and detectors."""

from shillbench.report import wording
from shillbench.report.formats import figure, share, size
from shillbench.report.listings import worst_cases
from shillbench.report.printed import PrintedTable, listing
from shillbench.report.view import View

_DETECTION = ["auc", "recall", "false_positive_rate", "precision", "f1"]


def defences(view: View) -> PrintedTable:
    """Each defended cell."""
    rows = view["defences"].sort_values(["model", "attack"], kind="stable")
    figures = {
        **size(view),
        "Lift without": figure("lift_undefended", signed=True),
        "Lift with": figure("lift", signed=True),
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
    note += f" {wording.OVER_ALL_THE_LIFT}" * bool((rows["lift_removed"] > 1).any())
    note += " Below 0% the defence made it worse." * bool((rows["lift_removed"] < 0).any())
    body = listing(rows, view.labels("model", "attack", "features"), figures)
    return PrintedTable("defences", "What the defences removed and cost", note, *body, folded=True)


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
        **size(view),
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
    body = listing(rows, view.labels("detector", "attack", "features"), figures)
    return PrintedTable("detection", "What the detectors caught", note, *body, folded=True)


def exposure(view: View) -> PrintedTable:
    """What limits on exposure bound and cost, beside the other models. Empty if there is none."""
    rows = worst_cases(view)
    figures = {
        **size(view),
        "Worst case": figure("hit_ratio"),
        "Bound": figure("hit_ratio_bound"),
        f"nDCG@{view.k}": figure("ndcg_before", digits=4),
        "Coverage": share("coverage_before"),
        "Tail items": share("tail_exposure_before"),
        "New items": share("new_exposure_before"),
        "Filled": share("filled_before"),
    }
    note = (
        f"No profiles can take the mean hit ratio@{view.k} above the bound. It is loose for "
        "popular items, and does not bound a nuke. The other figures are with no attack: the last "
        "three are the shares of the lists' places that hold an item of the less rated half, an "
        "item with no positive, and any item."
    )
    body = listing(rows if rows["hit_ratio_bound"].notna().any() else rows[:0], ["model"], figures)
    return PrintedTable("exposure", "Limits on exposure: bound and costs", note, *body, folded=True)
