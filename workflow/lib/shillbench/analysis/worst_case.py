"""The worst case: for each target, the strongest attack tried at a size.

An attacker picks the best attack, so adding a weak one to a sweep must not lower a model's lift.
"""

import numpy as np
import pandas as pd

from shillbench.analysis.outline import REPORTED, SAME, VARIANT

KEYS = ["dataset", "intent", "size", "model", "k"]
_TARGET = [*KEYS, "seed", "refit", "target"]
_ATTACK = ["attack", *VARIANT]


def gain(rows: pd.DataFrame, column: str = "lift") -> "pd.Series[float]":
    """A figure with the sign that makes more of it better for the attacker."""
    return rows[column].where(rows["intent"] == "push", -rows[column])


def worst_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Each target's row of the attack that gained most. Ties go by the shift, then by the rank."""
    strength = [-gain(rows, "target_rank"), gain(rows, "prediction_shift"), gain(rows)]
    strongest_first = np.lexsort([-own.to_numpy(np.float64) for own in strength])
    target = rows.groupby(_TARGET, sort=False).ngroup().to_numpy()
    _, chosen = np.unique(target[strongest_first], return_index=True)
    return rows.iloc[strongest_first[chosen]]


def attacks_tried(rows: pd.DataFrame) -> pd.DataFrame:
    """For each of `KEYS`, the attack that was most often worst, and the `attacks` tried.

    Attacks that tie on a target all count, and the mean lift, shift and rank break a tie in counts.
    """
    rows = rows[rows["refit"] == REPORTED]
    strength = pd.DataFrame({"lift": gain(rows), "shift": gain(rows, "prediction_shift")})
    strength["rank"] = -gain(rows, "target_rank")
    most = strength["lift"].groupby([rows[key] for key in _TARGET]).transform("max")
    strength.insert(0, "worst_share", strength["lift"] >= most - SAME)
    attacks = strength.groupby([rows[key] for key in (*KEYS, *_ATTACK)], sort=False).mean()
    ranked = attacks.sort_values(
        list(strength.columns), ascending=False, kind="stable"
    ).reset_index()
    names = attacks.reset_index().groupby(KEYS)["attack"].agg(lambda own: ", ".join(own.unique()))
    worst = ranked.drop_duplicates(KEYS)[[*KEYS, *_ATTACK, "worst_share"]]
    return worst.merge(names.rename("attacks").reset_index())


def is_worst_size(table: pd.DataFrame) -> "pd.Series[bool]":
    """Mark each model's row of highest gain, and of those the largest size. Size 0 comes last.

    That need not be the largest tried: a detector may catch only large attacks.
    """
    ranked = table.assign(attacked=table["size"] > 0, gain=gain(table))
    ranked = ranked.sort_values(["attacked", "gain", "size"], ascending=False)
    return ~ranked.duplicated([key for key in KEYS if key != "size"]).loc[table.index]
