"""The fewest accounts that any attack needed, from the searches of the single attacks."""

import pandas as pd

from shillbench.analysis.outline import VARIANT

_TARGET = ["dataset", "model", "target"]
COLUMNS = [
    *(*_TARGET, "accounts", "attack", "reached", *VARIANT, "k", "band", "target_ratings"),
    *("hit_ratio_before", "hit_ratio", "steady", "guaranteed", "noticed_by", "attacks", "refits"),
]


def fewest(searches: pd.DataFrame) -> pd.DataFrame:
    """Each target's row of the attack that needed fewest. Where none got there, of the nearest.

    Of two that needed as many, one that no detector noticed comes first.
    """
    if searches.empty:
        return pd.DataFrame(columns=COLUMNS)
    rows = searches.astype({"reached": bool, "steady": bool})
    each = rows.groupby(_TARGET, sort=False)
    rows = rows.assign(
        order=each.ngroup(),
        needed=rows["accounts"].where(rows["reached"]),
        noticed=rows["noticed_by"] != "",
        accounts=rows["accounts"].where(rows["reached"], each["accounts"].transform("max")),
        steady=each["steady"].transform("all"),
        refits=each["refits"].transform("sum"),
        attacks=each["attack"].transform(lambda own: ", ".join(own.unique())),
    )
    keys = {"order": True, "needed": True, "noticed": True, "hit_ratio": False}
    best = rows.sort_values(list(keys), ascending=list(keys.values()), kind="stable")
    best = best.drop_duplicates(_TARGET).reset_index(drop=True)
    best["attack"] = best["attack"].where(best["hit_ratio"] > best["hit_ratio_before"], "")
    return best[COLUMNS]


def median_target(rows: pd.DataFrame) -> "pd.Series":
    """The row of the median count, the lower of two. "More than N" is above every count."""
    ordered = rows.sort_values(["reached", "accounts"], ascending=[False, True], kind="stable")
    return ordered.iloc[(len(rows) - 1) // 2]
