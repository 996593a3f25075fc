"""Paired tests between feature types: the same targets, attack and size, with other pools."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from shillbench.analysis.statistics import ALPHA, Design, holm

VARIANT = ["feature_type", "hop"]
AGAINST = ["against_feature_type", "against_hop"]


def questions(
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
    types = dict(zip(["question", *VARIANT, *AGAINST], [str, str, int, str, int], strict=True))
    return pd.DataFrame(wanted, columns=list(types)).astype(types)


def pair_up(
    rows: pd.DataFrame, wanted: pd.DataFrame, shared: list[str], metric: str
) -> pd.DataFrame:
    """Each row's `value` beside that of the row it is tested `against`, where both were run."""
    same = ["dataset", "attack", "size", *shared, "seed", "target"]
    # Two datasets with the same settings and seed hold the same rows.
    own = rows[[*same, *VARIANT, metric]].drop_duplicates([*same, *VARIANT])
    other = own.rename(columns={**dict(zip(VARIANT, AGAINST, strict=True)), metric: "against"})
    pairs = wanted.merge(own, on=VARIANT).merge(other, on=[*same, *AGAINST])
    return pairs.rename(columns={metric: "value"})


def compare(
    rows: pd.DataFrame, wanted: pd.DataFrame, design: Design, within: list[str], metrics: list[str]
) -> pd.DataFrame:
    """One test for each metric and pair of cells.

    A family for Holm's correction is one dataset, metric, question and value of each of `within`.
    """
    keys = ["dataset", "question", *within, "attack", "intent", "size", *VARIANT, *AGAINST]
    tests = []
    for metric in metrics:
        tests.append(design.paired(pair_up(rows, wanted, [*within, "intent"], metric), keys))
        tests[-1].insert(2, "metric", pd.Series(metric, tests[-1].index, dtype=str))
    table = pd.concat(tests, ignore_index=True)
    families = table.groupby(["dataset", "question", "metric", *within])["p_value"]
    table["p_holm"] = families.transform(lambda family: holm(family.to_numpy()))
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
