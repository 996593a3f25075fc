"""The final tables of a sweep."""

import pandas as pd

from shillbench.analysis import gather
from shillbench.analysis.comparisons import compare, questions
from shillbench.analysis.gather import DETECTION, POOL_NOTES
from shillbench.analysis.noise import noise_floor
from shillbench.analysis.outline import PROFILE_SET, SLIGHT, WILDCARDS, Outline, Tables
from shillbench.analysis.statistics import Design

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
_BOUNDED = ["hit_ratio", "lift", "hit_ratio_published", "prediction_shift"]
_COMPARED = ["hit_ratio", "hit_ratio_published", "prediction_shift"]


def tabulate(outline: Outline) -> Tables:
    """Every table in `TABLES`."""
    design = Design(outline.seed, outline.together)
    rows, detected = gather.outcomes(outline), gather.detections(outline)
    pooled, cell = pool(rows, outline), [*WILDCARDS, "k"]
    summary = _averaged(rows, cell, design)
    has_repeats = not pooled["dataset"].equals(rows["dataset"])
    pooled_summary = _averaged(pooled, cell, design) if has_repeats else summary
    asked = questions(rows, outline.controls, outline.control_of)
    first = [*WILDCARDS, "target", "k", *_FIGURES]
    return {
        "per_target": rows[[*first, *(name for name in rows if name not in first)]],
        "summary": summary,
        "pooled": pooled_summary,
        "by_band": _averaged(pooled, [*cell, "band"], design),
        "robustness": _robustness(attacked(pooled, outline), design),
        "comparisons": compare(pooled, asked, design, ["model", "k"], _COMPARED),
        "noise_floor": noise_floor(gather.clean_fits(outline), rows),
        "defences": _defences(pooled_summary, outline),
        "detection": design.means(detected, [*PROFILE_SET, "detector"], DETECTION)[
            [*PROFILE_SET, "detector", *DETECTION]
        ],
        "detection_comparisons": compare(
            pool(detected, outline), asked, design, ["detector"], ["auc"]
        ),
        "times": gather.times(outline),
        "left_out": gather.typed(outline.left_out, [*WILDCARDS, "reason"]),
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
    table = design.means(rows, keys, _FIGURES, _BOUNDED)
    table["fake_users"] = table["fake_users"].round().astype(int)
    counts = rows.groupby(keys, sort=False).agg(
        intent=("intent", "first"),
        targets=("target", "nunique"),
        repeats=("seed", "nunique"),
        **{name: (name, "sum") for name in POOL_NOTES},
        synthetic=("synthetic", "first"),
    )
    counts = counts.reset_index(drop=True).drop(columns=keys, errors="ignore")
    return table.drop(columns="units").join(counts)


def _robustness(rows: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Each model's figures over all the attacks of one intent."""
    table = _averaged(rows, ["dataset", "intent", "model", "k"], design)
    return table.drop(columns=["fake_users", *POOL_NOTES])


def _defences(cells: pd.DataFrame, outline: Outline) -> pd.DataFrame:
    """Each defended cell beside the same cell of its undefended model, the column `twin`."""
    keys, own = [*WILDCARDS, "k"], ["lift", "rmse_before", "ndcg_before"]
    table = cells.loc[
        cells["model"].isin(list(outline.undefended)), [*keys, "intent", *own, *_FLAGGED]
    ]
    table["twin"] = table["model"].map(outline.undefended).astype(str)
    undefended = cells[[*keys, *own]].rename(columns={"model": "twin"})
    table = table.merge(
        undefended, "left", [*PROFILE_SET, "twin", "k"], suffixes=("", "_undefended")
    )
    gain = table["lift_undefended"].where(table["intent"] == "push", -table["lift_undefended"])
    table["lift_removed"] = 1 - table["lift"] / table["lift_undefended"].where(gain >= SLIGHT)
    table["rmse_cost"] = table["rmse_before"] - table["rmse_before_undefended"]
    table["ndcg_cost"] = table["ndcg_before_undefended"] - table["ndcg_before"]
    gains = ["lift_undefended", "lift", "lift_removed", "rmse_cost", "ndcg_cost"]
    return table[[*keys, "intent", "twin", *gains, *_FLAGGED]]
