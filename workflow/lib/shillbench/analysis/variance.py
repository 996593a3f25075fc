"""The variance of a mean that comes from the training seed and the split.

All targets of a repeat share both, so the spread over targets does not show this variance.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from shillbench.analysis.intervals import ALPHA
from shillbench.core.arrays import Floats


class Variance(NamedTuple):
    """The variance of each group's mean, with its degrees of freedom."""

    value: Floats
    freedom: Floats

    def margin(self) -> Floats:
        """Half the width of Student's interval."""
        return np.asarray(special.stdtrit(self.freedom, 1 - ALPHA / 2) * np.sqrt(self.value))

    def plus(self, other: "Variance") -> "Variance":
        """The sum, with Welch and Satterthwaite's degrees of freedom."""
        total = self.value + other.value
        spread = self.value**2 / self.freedom + other.value**2 / other.freedom
        freedom = np.divide(total**2, spread, out=self.freedom.copy(), where=spread > 0)
        return Variance(total, freedom)


def with_seeds(
    targets: Variance, reported: pd.DataFrame, refits: pd.DataFrame, column: str
) -> list[Variance]:
    """Two more estimates for each group. Intervals and tests take the most cautious.

    The first adds the variance over repeats to that over targets, or with one repeat the variance
    over training seeds. The second is that over repeats alone, since the sum's degrees of freedom
    run high where a few repeats happen to agree. Rows have a `group`, which indexes `targets`.
    """

    def spread(rows: pd.DataFrame, by: str) -> tuple[Floats, Floats]:
        means = rows.groupby(["group", by])[column].mean().groupby("group")
        found = means.agg(["var", "count"]).reindex(range(len(targets.value)))
        variance, count = found.fillna(0).to_numpy(np.float64).T
        return variance, count.clip(1)

    (of_seeds, seeds), (of_repeats, repeats) = spread(refits, "refit"), spread(reported, "seed")
    has_repeats = repeats > 1
    between = Variance(
        np.where(has_repeats, of_repeats / repeats, of_seeds),
        np.where(has_repeats, repeats - 1, seeds - 1).clip(1),
    )
    return [targets.plus(between), Variance(*np.where(has_repeats, between, targets))]
