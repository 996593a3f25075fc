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
    """More estimates for each group, of which intervals and tests take the most cautious.

    A few repeats may happen to agree, so the refits count beside them, and so do the repeats alone
    with their few degrees of freedom. Rows have a `group`, which indexes `targets`.
    """
    means = reported.groupby(["group", "seed"])[column].mean().groupby("group")
    variance, count = np.array([means.var().fillna(0), means.count()], np.float64)
    repeats = Variance(variance / count.clip(1), (count - 1).clip(1))
    return [
        targets.plus(_of_training_seeds(refits, column, count)),
        targets.plus(repeats),
        repeats,
    ]


def _of_training_seeds(refits: pd.DataFrame, column: str, repeats: Floats) -> Variance:
    """From each seed's deviations d_1..d_m on the m refitted targets of a repeat.

    The mean of d_i d_j over i != j estimates the variance that the targets share. With one repeat
    nothing backs that noisy estimate up, so i = j is included, which errs high.
    """
    values = refits.groupby(["group", "seed", "refit", "target"])[column].mean().dropna()
    deviations = values - values.groupby(["group", "seed", "target"]).transform("mean")
    powers = pd.DataFrame({"count": 1.0, "sum": deviations, "squares": deviations**2})
    fits = powers.groupby(["group", "seed", "refit"]).sum()
    count, summed, squares = fits.to_numpy(np.float64).T
    left_out = (repeats[fits.index.get_level_values("group")] > 1) & (count > 1)
    products = (summed**2 - left_out * squares) / count / (count - left_out)
    by_repeat = pd.Series(products, fits.index).groupby(["group", "seed"])
    sums = pd.DataFrame({"total": by_repeat.sum(), "freedom": by_repeat.size() - 1})
    found = sums.groupby("group").sum().reindex(range(len(repeats)), fill_value=0)
    total, freedom = found.to_numpy(np.float64).T
    return Variance(total.clip(0) / freedom.clip(1) / repeats.clip(1), freedom.clip(1))
