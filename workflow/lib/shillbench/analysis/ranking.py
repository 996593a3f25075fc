"""Rank models, attacks or feature types, and test the first against each of the others."""

from typing import NamedTuple

import pandas as pd

from shillbench.analysis.comparisons import verdicts
from shillbench.analysis.statistics import Design


class Ranking(NamedTuple):
    """The name with the highest mean, and whether it is significantly above the others."""

    first: str
    unresolved: dict[str, str]
    """The names that it is not significantly above, best first, each with the test's verdict."""
    second: str
    """The name that it is hardest to tell from."""
    p_value: float
    """Of the test against that one."""


def rank(rows: pd.DataFrame, by: str, metric: str, design: Design) -> Ranking:
    """Rank two or more values of the column `by` by their mean `metric`.

    The first is named only if every test rejects, so the tests need no multiplicity correction.
    """
    means = design.means(rows, [by], [metric])
    first, *others = means.sort_values(metric, ascending=False, kind="stable")[by]
    scores = rows.groupby([by, "seed", "refit", "target"])[metric].mean()
    own = scores.loc[first].rename("value").reset_index()
    pairs = scores.drop(first).rename("against").reset_index().merge(own)
    tests = design.paired(pairs, [by]).set_index(by).loc[others]
    found = verdicts(tests, tests["p_value"])
    unresolved = {str(name): verdict for name, verdict in found.items() if verdict != "higher"}
    second = str(tests["p_value"].fillna(1).idxmax())
    return Ranking(first, unresolved, second, float(tests["p_value"][second]))
