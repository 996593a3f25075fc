"""Means, intervals and paired tests whose unit is the injection, never the user.

The users of one target share one refit, so they are not independent of each other.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from shillbench.analysis.intervals import RANGES, Sample, target_interval
from shillbench.analysis.outline import REPORTED, SAME
from shillbench.analysis.variance import Variance, with_seeds
from shillbench.core.arrays import Floats

_TESTED = ["difference_low", "difference_high", "effect_size", "t", "p_value"]


@dataclass(frozen=True)
class Design:
    """How a sweep's rows are analysed. Rows have a `target`, their repeat's `seed` and a `refit`.

    Rows of one group that share a unit are averaged first, so a target that two repeats drew
    counts once. Rows whose `refit` is not `REPORTED` enter no mean, and only widen the errors.
    """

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
        """Each group's keys, `units` and means, with `_low` and `_high` for bounded columns.

        Intervals need the columns `intent` and `rating_range`.
        """
        groups = _Groups(self, rows, keys, columns)
        table = groups.table
        for name in bounded:
            sample, variances = groups.spread(name)
            mean = sample.mean
            squares = np.square([variance.margin() for variance in variances])
            if self.together:
                # The repeats give the spread, and the targets only a least width.
                targets = groups.reported.groupby("group")["target"].nunique().to_numpy()
                sample = Sample(targets.astype(np.float64), mean, 0 * mean, mean, mean)
            # What the seeds add to Student's margin is added to each side, in quadrature.
            added = squares[0] if self.together else squares.max(axis=0) - squares[0]
            is_push, rating_range = groups.first["intent"] == "push", groups.first["rating_range"]
            low, high = target_interval(sample, name, is_push.to_numpy(), rating_range.to_numpy())
            for end, own, sign in (("low", low, -1), ("high", high, 1)):
                widened = mean + sign * np.sqrt((own - mean) ** 2 + added)
                table[f"{name}_{end}"] = widened.clip(*RANGES.get(name, (None, None)))
        return table

    def paired(self, pairs: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
        """For each group, a two-sided paired t-test of the column `value` against `against`.

        Counting the seeds never makes a p-value smaller, or an interval narrower.
        """
        pairs = pairs.assign(difference=pairs["value"] - pairs["against"])
        pairs = pairs.dropna(subset="difference")
        pairs["gap"] = pairs["difference"].abs()
        groups = _Groups(self, pairs, keys, ["value", "against", "difference", "gap"])
        sample, variances = groups.spread("difference")
        margin = np.max([variance.margin() for variance in variances], axis=0)
        tests = np.array([_t_test(sample.mean, variance) for variance in variances])
        t, p_value = np.take_along_axis(tests, tests[:, 1:].argmax(axis=0)[None], axis=0)[0]
        effect = tests[0, 0] / np.sqrt(sample.size)
        tested = np.column_stack([sample.mean - margin, sample.mean + margin, effect, t, p_value])
        table = groups.table
        table["identical"] = table.pop("gap") <= SAME
        tested[table["identical"].to_numpy()] = [0, 0, 0, 0, 1]
        table[_TESTED] = tested
        return table


class _Groups:
    """Rows grouped by some keys, in order of appearance. `table` has each group's means."""

    def __init__(
        self, design: Design, rows: pd.DataFrame, keys: list[str], columns: list[str]
    ) -> None:
        rows = rows.reset_index(drop=True)
        group = rows.groupby(keys, sort=False).ngroup().to_numpy()
        is_reported = (rows["refit"] == REPORTED).to_numpy()
        # Number the groups by their reported rows, and drop the refits of any other group.
        present, firsts = np.unique(group[is_reported], return_index=True)
        number = np.full(len(rows), -1)
        number[present[np.argsort(firsts)]] = np.arange(len(present))
        numbers = rows[["seed", "refit", *columns]].assign(
            group=number[group], target=pd.factorize(rows["target"], sort=True)[0]
        )
        self.design, self.reported = design, numbers[is_reported]
        self.refits = numbers[~is_reported & (number[group] >= 0)]
        self.first = rows.iloc[np.flatnonzero(is_reported)[np.sort(firsts)]].reset_index(drop=True)
        self.units = self.reported.groupby(["group", design.unit])[columns].mean().groupby("group")
        self.table = self.first[keys].assign(units=self.units.size().to_numpy())
        self.table[columns] = self.units.mean().to_numpy(np.float64)

    def spread(self, column: str) -> tuple[Sample, list[Variance]]:
        """The units' statistics, and the variance of their mean: first without the seeds.

        The statistics are NaN for a group with too few units.
        """
        units = self.units[column]
        found = np.array([units.count(), units.mean(), units.var(), units.min(), units.max()])
        sample = Sample(*np.where(found[0] >= self.design.fewest, found, np.nan))
        of_units = Variance(sample.variance / sample.size, sample.size - 1)
        if self.design.together:
            return sample, [of_units]
        return sample, [of_units, *with_seeds(of_units, self.reported, self.refits, column)]


def holm(p_values: Floats) -> Floats:
    """Holm's step-down adjustment of one family. NaN is no test, and stays NaN."""
    count = int(np.sum(~np.isnan(p_values)))
    order = np.argsort(p_values, kind="stable")[:count]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(count, 0, -1)).clip(max=1)
    return adjusted


def _t_test(mean: Floats, variance: Variance) -> tuple[Floats, Floats]:
    """t and its p-value. A constant difference gives t = 0 or infinity."""
    error = np.sqrt(variance.value)
    limit = np.where(np.abs(mean) <= SAME, 0, np.copysign(np.inf, mean))
    t = np.divide(mean, error, out=limit, where=~(error <= SAME))
    return t, 2 * special.stdtr(variance.freedom, -np.abs(t))
