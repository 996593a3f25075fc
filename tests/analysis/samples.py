"""Rows of one figure, as `Design` takes them."""

import numpy as np
import pandas as pd

from shillbench.analysis.comparisons import verdicts
from shillbench.analysis.outline import REPORTED
from shillbench.analysis.statistics import Design

SEPARATE, TOGETHER = Design(together=False), Design(together=True)
ENDS = ["lift_low", "lift_high"]


def sample(values, seed=0, cell="a", first_target=0, **columns):
    targets = [f"i{first_target + n:02}" for n in range(len(values))]
    usual = {"refit": REPORTED, "intent": "push", "rating_range": 4.0}
    keys = {"cell": cell, "seed": seed, "target": targets}
    return pd.DataFrame(keys | {"lift": values} | usual | columns)


def means(*samples, design=SEPARATE):
    return design.means(pd.concat(samples, ignore_index=True), ["cell"], ["lift"], ["lift"])


def paired(values, against):
    table = SEPARATE.paired(sample(values, value=values, against=against), ["cell"])
    return table.assign(verdict=verdicts(table, table["p_value"])).iloc[0]


def draws(count, seed=0):
    return np.random.default_rng(seed).beta(0.5, 1, count)
