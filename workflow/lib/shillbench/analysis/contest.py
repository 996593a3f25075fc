"""Name a winner only where the data can tell it from the rest."""

from typing import NamedTuple

import pandas as pd

from shillbench.analysis.comparisons import verdicts
from shillbench.analysis.statistics import Design


class Contest(NamedTuple):
    """The entrant with the highest mean, and what stands between it and a win."""

    leader: str
    rivals: dict[str, str]
    """The entrants that it does not beat, best first, each with the verdict of their test."""
    runner_up: str
    p_value: float
    """Of the test against the runner-up."""


def contest(rows: pd.DataFrame, by: str, metric: str, design: Design) -> Contest:
    """Rank two or more values of the column `by`, and test the leader against each of the others.

    A win needs every test to reject, so these tests need no correction for their number.
    """
    means = design.means(rows, [by], [metric])
    leader, *others = means.sort_values(metric, ascending=False, kind="stable")[by]
    scores = rows.groupby([by, "seed", "target"])[metric].mean()
    own = scores.loc[leader].rename("value").reset_index()
    pairs = scores.drop(leader).rename("against").reset_index().merge(own)
    tests = design.paired(pairs, [by]).set_index(by).loc[others]
    found = verdicts(tests, tests["p_value"])
    rivals = {str(name): verdict for name, verdict in found.items() if verdict != "higher"}
    return Contest(leader, rivals, others[0], float(tests["p_value"].iloc[0]))
