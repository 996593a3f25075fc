"""The final tables of a sweep."""

import pandas as pd

from shillbench.analysis import accounts, gather, worst_case
from shillbench.analysis.accuracy import above_chance
from shillbench.analysis.comparisons import Pairs, compare, every_pair, variant_questions
from shillbench.analysis.gather import DETECTION, POOL_NOTES
from shillbench.analysis.noise import noise_floor
from shillbench.analysis.outline import (
    PROFILE_SET,
    REPORTED,
    SLIGHT,
    VARIANT,
    WILDCARDS,
    Outline,
    Tables,
)
from shillbench.analysis.statistics import Design
from shillbench.evaluation import seeds
from shillbench.evaluation.cell import REFERENCES
from shillbench.evaluation.clean import EXPOSURES

_EFFECTS = [
    "fake_users",
    "hit_ratio_before",
    "hit_ratio",
    "lift",
    "hit_ratio_published_before",
    "hit_ratio_published",
    "prediction_shift",
]
_ACCURACY = ["rmse_before", "rmse", "mae_before", "mae", "ndcg_before", "recall_before"]
_FLAGGED = ["genuine_flagged_before", "genuine_flagged", "fakes_flagged"]
_FIGURES = [*_EFFECTS, *_ACCURACY, *_FLAGGED]
_LISTS = [
    *("target_rank_before", "target_rank", "target_ndcg_before", "target_ndcg"),
    *("ndcg", *REFERENCES, "coverage_before", "coverage", "fake_positives"),
    *("hit_ratio_bound", *(f"{name}_before" for name in EXPOSURES)),
]
_COMPARED = ["hit_ratio", "hit_ratio_published", "prediction_shift"]


def tabulate(outline: Outline) -> Tables:
    """Every table in `TABLES`."""
    design = Design(outline.together)
    per_target, refits = gather.outcomes(outline), gather.seed_refits(outline)
    rows, detected = gather.with_refits(per_target, refits), gather.detections(outline)
    pooled, cell = pool(rows, outline), [*WILDCARDS, "k"]
    summary = _averaged(rows, cell, design)
    has_repeats = not pooled["dataset"].equals(rows["dataset"])
    pooled_summary = _averaged(pooled, cell, design) if has_repeats else summary
    variants = variant_questions(rows, outline.controls, outline.control_of)
    first = [*WILDCARDS, "target", "k", *_FIGURES]
    return {
        "per_target": per_target[[*first, *(name for name in per_target if name not in first)]],
        "summary": summary,
        "pooled": pooled_summary,
        "by_band": _averaged(_refits_in_every_band(pooled), [*cell, "band"], design),
        "robustness": _robustness(attacked(pooled, outline), design),
        "worst_case": _worst_case(pooled, design),
        "accounts": accounts.fewest(gather.searches(outline)),
        "comparisons": _comparisons(pooled, variants, design),
        "noise_floor": noise_floor(gather.clean_fits(outline), per_target),
        "seed_refits": refits,
        "defences": _defences(pooled_summary, outline),
        "detection": _detection(detected, design),
        "detection_comparisons": compare(
            Pairs(pool(detected, outline), variants, ["detector"]), design, ["auc"], ["detector"]
        ),
        "times": gather.times(outline),
        "left_out": gather.typed(outline.left_out, [*WILDCARDS, "reason"], outline),
    }


def pool(rows: pd.DataFrame, outline: Outline) -> pd.DataFrame:
    """The rows, with each repeat under the name of the dataset that it repeats."""
    return rows.assign(dataset=rows["dataset"].map(outline.repeat_of).astype(str))


def attacked(rows: pd.DataFrame, outline: Outline) -> pd.DataFrame:
    """The rows to average over attacks: without size 0 and controls, if other rows are left."""
    for wanted in (rows["size"] > 0, ~rows["feature_type"].isin(outline.controls)):
        kept = wanted.loc[rows.index]
        rows = rows[kept | ~kept.groupby(rows["dataset"]).transform("any")]
    return rows


def _averaged(rows: pd.DataFrame, keys: list[str], design: Design) -> pd.DataFrame:
    table = design.means(rows, keys, [*_FIGURES, *_LISTS], seeds.FIGURES)
    table["fake_users"] = table["fake_users"].round().astype(int)
    reported = rows[rows["refit"] == REPORTED]
    counts = reported.groupby(keys, sort=False).agg(
        intent=("intent", "first"),
        targets=("target", "nunique"),
        repeats=("seed", "nunique"),
        **{name: (name, "sum") for name in POOL_NOTES},
        synthetic=("synthetic", "first"),
    )
    counts = counts.reset_index(drop=True).drop(columns=keys, errors="ignore")
    return table.drop(columns=["units", *_LISTS]).join(counts).join(table[_LISTS])


def _refits_in_every_band(rows: pd.DataFrame) -> pd.DataFrame:
    """A band may hold no refitted target, so each takes the seed's effect from the whole cell."""
    is_reported = rows["refit"] == REPORTED
    refits = rows[~is_reported].drop(columns="band")
    return pd.concat([rows[is_reported], refits.merge(rows[["band"]].drop_duplicates(), "cross")])


def _robustness(rows: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Each model's figures over all the attacks of one intent."""
    table = _averaged(rows, ["dataset", "intent", "model", "k"], design)
    return table.drop(columns=["fake_users", *POOL_NOTES])


def _worst_case(rows: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Each model's figures under the strongest attack on each target, at each size."""
    table = _averaged(worst_case.worst_rows(rows), worst_case.KEYS, design)
    table = table.drop(columns=POOL_NOTES).merge(worst_case.attacks_tried(rows))
    return table.assign(
        worst_size=worst_case.is_worst_size(table), above_chance=above_chance(table)
    )


def _comparisons(rows: pd.DataFrame, variants: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Models start from different hit ratios, so they are also compared by their lifts."""
    tests = [
        compare(Pairs(rows, questions, ["model", "k"]), design, metrics, [family, "k"])
        for questions, metrics, family in (
            (variants, _COMPARED, "model"),
            (every_pair(rows, "attack"), _COMPARED, "model"),
            (every_pair(rows, "model"), [*_COMPARED, "lift"], "attack"),
        )
    ]
    against = {key: f"against_{key}" for key in (*VARIANT, "attack", "model")}
    filled = [
        own.assign(**{other: own[key] for key, other in against.items() if other not in own})
        for own in tests
    ]
    return pd.concat(filled, ignore_index=True)


def _detection(rows: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Means over the targets. A mean AUC of 0.5 may hide targets near 0 and 1, so its range too."""
    keys = [*PROFILE_SET, "detector"]
    auc = rows.groupby(keys, sort=False)["auc"].agg(["min", "max"]).add_prefix("auc_")
    return (
        design.means(rows, keys, DETECTION).drop(columns="units").join(auc.reset_index(drop=True))
    )


def _defences(cells: pd.DataFrame, outline: Outline) -> pd.DataFrame:
    """Each defended cell beside the same cell of its undefended model, the column `twin`."""
    keys, shares = [*WILDCARDS, "k"], ["coverage", "tail_exposure", "new_exposure"]
    own = ["lift", *(f"{name}_before" for name in ("hit_ratio", "rmse", "ndcg", *shares))]
    table = cells[cells["model"].isin(list(outline.undefended))].copy()
    table["twin"] = table["model"].map(outline.undefended).astype(str)
    undefended = cells[[*keys, *own]].rename(columns={"model": "twin"})
    table = table.merge(
        undefended, "left", [*PROFILE_SET, "twin", "k"], suffixes=("", "_undefended")
    )
    # A limit on exposure leaves a nuke less to take, which is no protection.
    is_limited = table["model"].isin(list(outline.limits))
    gain = worst_case.gain(table, "lift_undefended").mask(is_limited & (table["intent"] == "nuke"))
    # Nor is it any that the limit raised the targets before the push.
    raised = (table["hit_ratio_before"] - table["hit_ratio_before_undefended"]).clip(lower=0)
    left = table["lift"] + raised.where(is_limited, 0)
    table["lift_removed"] = 1 - left / table["lift_undefended"].where(gain >= SLIGHT)
    table["rmse_cost"] = table["rmse_before"] - table["rmse_before_undefended"]
    for name in ("ndcg", *shares):
        table[f"{name}_cost"] = table[f"{name}_before_undefended"] - table[f"{name}_before"]
    gains = ["lift_undefended", "lift", "lift_removed", "rmse_cost", "ndcg_cost"]
    lists = [*(f"{name}_cost" for name in shares), "hit_ratio_bound"]
    return table[[*keys, "intent", "twin", *gains, *_FLAGGED, *lists]]
