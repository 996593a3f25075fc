"""Whether a model has learned to rank at all."""

import pandas as pd
from scipy import special

from shillbench.analysis.intervals import ALPHA


def above_chance(table: pd.DataFrame) -> "pd.Series[bool]":
    """Whether the clean nDCG is above that of random lists, by more than users or luck explain.

    It is missing where there is no nDCG. Repeats have the same users, so they do not narrow it.
    """
    lowest = table["ndcg_before"] - special.ndtri(1 - ALPHA / 2) * table["ndcg_se"]
    is_known = table["ndcg_before"].notna() & table["ndcg_chance"].notna()
    is_above = (lowest > table["ndcg_chance"]) & (table["ndcg_before"] > table["ndcg_chance_high"])
    return is_above.astype("boolean").where(is_known)
