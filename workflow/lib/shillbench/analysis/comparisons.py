"""Paired tests between cells that differ in one thing: feature type, hop, attack or model."""

from collections.abc import Collection, Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from shillbench.analysis.intervals import ALPHA
from shillbench.analysis.outline import VARIANT
from shillbench.analysis.statistics import Design, holm

_AGAINST = ["against_feature_type", "against_hop"]
_OBSERVATION = ["seed", "refit", "target"]


def variant_questions(
    rows: pd.DataFrame, controls: Collection[str], control_of: Mapping[str, str]
) -> pd.DataFrame:
    """What each semantic variant is compared with: the classic attack, hop 1, and its control."""
    variants = rows[VARIANT].drop_duplicates().itertuples(index=False)
    semantic = [(name, hop) for name, hop in variants if hop and name not in controls]
    wanted = [
        *(("semantic", name, hop, "none", 0) for name, hop in semantic),
        *(("hop", name, hop, name, 1) for name, hop in semantic if hop == 2),
        *(("control", n, hop, control_of[n], hop) for n, hop in semantic if n in control_of),
    ]
    types = dict(zip(["question", *VARIANT, *_AGAINST], [str, str, int, str, int], strict=True))
    return pd.DataFrame(wanted, columns=list(types)).astype(types)


def every_pair(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """Each attack, or each model, against each later one of the sweep."""
    wanted = [(column, *pair) for pair in combinations(rows[column].unique(), 2)]
    return pd.DataFrame(wanted, columns=["question", column, f"against_{column}"]).astype(str)


class Pairs:
    """The pairs of cells that some questions name, where both were run.

    `questions` has a column `x` and a column `against_x` for each key in which the two differ.
    """

    def __init__(self, rows: pd.DataFrame, questions: pd.DataFrame, within: list[str]) -> None:
        keys = ["dataset", *within, "attack", "intent", "size", *VARIANT]
        against = {key: f"against_{key}" for key in keys if f"against_{key}" in questions}
        numbered = pd.DataFrame(
            {
                "cell": rows.groupby(keys, sort=False).ngroup().to_numpy(),
                **{name: rows[name].to_numpy() for name in ("seed", "refit")},
                "target": pd.factorize(rows["target"], sort=True)[0],
                "row": np.arange(len(rows)),
            }
        )
        # Two datasets with the same settings and seed hold the same rows.
        numbered = numbered.drop_duplicates(["cell", *_OBSERVATION])
        firsts = numbered.drop_duplicates("cell")
        cells = rows[keys].iloc[firsts["row"]].assign(cell=firsts["cell"].to_numpy())
        others = cells.rename(columns={**against, "cell": "against_cell"})
        pairs = questions.merge(cells).merge(others)
        self.cells = pairs[["dataset", "question", *keys[1:], *against.values()]]
        """A row for each pair."""
        own = pairs[["cell", "against_cell"]].reset_index(names="pair").merge(numbered)
        self._matched = own.merge(numbered.rename(columns={"cell": "against_cell", "row": "other"}))
        self._rows = rows

    def test(self, design: Design, metric: str, by: list[str]) -> pd.DataFrame:
        """One test for each value of the columns `by` of `cells`, of the mean over its pairs."""
        values, matched = self._rows[metric].to_numpy(np.float64), self._matched
        group = self.cells.groupby(by, sort=False).ngroup()
        pairs = matched[_OBSERVATION].assign(
            test=group.to_numpy()[matched["pair"]],
            value=values[matched["row"]],
            against=values[matched["other"]],
        )
        tests = design.paired(pairs, ["test"])
        names = self.cells.loc[~group.duplicated(), by].iloc[tests.pop("test")]
        return names.reset_index(drop=True).join(tests)


def compare(pairs: Pairs, design: Design, metrics: list[str], family: list[str]) -> pd.DataFrame:
    """One test for each metric and pair of cells.

    A family for Holm's correction is one dataset, metric, question and value of each of `family`.
    """
    tests = []
    for metric in metrics:
        tests.append(pairs.test(design, metric, list(pairs.cells.columns)))
        tests[-1].insert(2, "metric", pd.Series(metric, tests[-1].index, dtype=str))
    table = pd.concat(tests, ignore_index=True)
    families = table.groupby(["dataset", "question", "metric", *family])["p_value"]
    table["p_holm"] = families.transform(lambda own: holm(own.to_numpy()))
    table["verdict"] = verdicts(table, table["p_holm"])
    return table.drop(columns="identical")


def verdicts(tests: pd.DataFrame, p_values: "pd.Series[float]") -> "pd.Series[str]":
    """identical, too_few, unclear, higher or lower, for each row of `Design.paired`."""
    cases = {
        "identical": tests["identical"],
        "too_few": p_values.isna(),
        "unclear": p_values >= ALPHA,
        "higher": tests["difference"] > 0,
    }
    found = np.select([case.to_numpy(bool) for case in cases.values()], list(cases), "lower")
    return pd.Series(found, tests.index, dtype=str)
