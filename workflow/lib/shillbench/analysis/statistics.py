"""Means, intervals and paired tests whose unit is the injection, never the user.

The users of one target share one refit, so they are not independent of each other.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats

from shillbench.core.arrays import Counts, Floats
from shillbench.core.randomness import stream

ALPHA = 0.05
RESAMPLES = 2000
SAME = 1e-12
"""Figures that differ by no more than this differ by rounding alone."""
_BLOCK = 1 << 22
"""How many resampled means are held at once."""
_RANGES = {"hit_ratio": (0, 1), "hit_ratio_published": (0, 1), "lift": (-1, 1)}
_TESTED = ["difference_low", "difference_high", "effect_size", "t", "p_value"]


@dataclass(frozen=True)
class Design:
    """How a sweep's rows are analysed. Rows have a `target`, and their repeat's `seed`.

    Rows of one group that share a unit are averaged first, so a target that two repeats drew
    counts once.
    """

    seed: int
    together: bool

    @property
    def unit(self) -> str:
        """Targets that share one injection compete, which leaves only the repeats independent."""
        return "seed" if self.together else "target"

    @property
    def fewest(self) -> int:
        """With fewer units there is no interval and no test."""
        return 3 if self.together else 5

    def means(
        self, rows: pd.DataFrame, keys: list[str], columns: list[str], bounded: Sequence[str] = ()
    ) -> pd.DataFrame:
        """Each group's keys, `units` and means, with `_low` and `_high` for bounded columns."""
        table, units = self._grouped(rows, keys, columns)
        for name in bounded:
            ends = np.full((len(table), 2), np.nan)
            for groups, samples in self._samples(units[name]):
                ends[groups] = _student(samples) if self.together else bootstrap(samples, self.seed)
            table[[f"{name}_low", f"{name}_high"]] = ends.clip(*_RANGES.get(name, (None, None)))
        return table

    def paired(self, pairs: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
        """For each group, a two-sided paired t-test of the column `value` against `against`."""
        pairs = pairs.assign(difference=pairs["value"] - pairs["against"])
        pairs = pairs.dropna(subset="difference")
        pairs["gap"] = pairs["difference"].abs()
        table, units = self._grouped(pairs, keys, ["value", "against", "difference", "gap"])
        tested = np.full((len(table), len(_TESTED)), np.nan)
        for groups, samples in self._samples(units["difference"]):
            tested[groups] = _t_test(samples)
        table["identical"] = table.pop("gap") <= SAME
        tested[table["identical"].to_numpy()] = [0, 0, 0, 0, 1]
        table[_TESTED] = tested
        return table

    def _grouped(
        self, rows: pd.DataFrame, keys: list[str], columns: list[str]
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """A row for each group, in order of appearance, and one for each of its sorted units."""
        group = rows.groupby(keys, sort=False).ngroup().rename("group")
        units = rows[columns].groupby([group, rows[self.unit]]).mean()
        table = rows.loc[~group.duplicated(), keys].reset_index(drop=True)
        table["units"] = units.groupby("group").size().to_numpy()
        table[columns] = units.groupby("group").mean().to_numpy(np.float64)
        return table, units

    def _samples(self, units: "pd.Series[float]") -> Iterator[tuple[Counts, Floats]]:
        """The groups that have enough units, those of one length at a time, as groups x units."""
        units = units.dropna()
        group = units.index.get_level_values("group").to_numpy(np.int64)
        length = np.bincount(group)[group]
        for count in np.unique(length[length >= self.fewest]):
            chosen = length == count
            yield group[chosen][::count], units.to_numpy()[chosen].reshape(-1, count)


def bootstrap(samples: Floats, seed: int) -> Floats:
    """The ends of each row's percentile interval for its mean. No row depends on another."""
    count, step = samples.shape[1], _BLOCK // RESAMPLES

    def ends(block: Floats) -> Floats:
        def means(drawn: Any, axis: int) -> Floats:
            # All rows share the draws. A sparse product, unlike BLAS, sums in one fixed order.
            starts = np.arange(0, drawn.size + 1, count)
            picks = sparse.csr_array((np.ones(drawn.size), drawn.ravel(), starts), drawn.shape)
            return np.ascontiguousarray((picks @ block.T).T / count)

        result = stats.bootstrap(
            (np.arange(count),),
            means,
            n_resamples=RESAMPLES,
            vectorized=True,
            confidence_level=1 - ALPHA,
            method="percentile",
            rng=stream(seed, "bootstrap", count),
        )
        return np.column_stack(result.confidence_interval)

    return np.concatenate([ends(samples[at : at + step]) for at in range(0, len(samples), step)])


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjustment of one family. NaN is no test, and stays NaN."""
    count = int(np.sum(~np.isnan(p_values)))
    order = np.argsort(p_values, kind="stable")[:count]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(count, 0, -1)).clip(max=1)
    return adjusted


def _student(samples: Floats) -> Floats:
    """Student's interval. A bootstrap interval cannot exceed the range of the few repeats."""
    count = samples.shape[1]
    margin = stats.t.ppf(1 - ALPHA / 2, count - 1) * samples.std(axis=1, ddof=1) / np.sqrt(count)
    return np.asarray(samples.mean(axis=1)[:, None] + margin[:, None] * [-1, 1])


def _t_test(differences: Floats) -> Floats:
    """The columns `_TESTED`. A constant difference gives t = 0 or infinity."""
    mean = differences.mean(axis=1)
    varies, is_zero = np.ptp(differences, axis=1) > SAME, np.abs(mean) <= SAME
    t, p_value = np.where(is_zero, 0, np.copysign(np.inf, mean)), is_zero.astype(np.float64)
    if varies.any():
        result = stats.ttest_1samp(differences[varies], 0, axis=1)
        t[varies], p_value[varies] = result.statistic, result.pvalue
    return np.column_stack([_student(differences), t / np.sqrt(differences.shape[1]), t, p_value])
