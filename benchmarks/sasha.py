"""The tables of docs/results/sasha.md, from a finished run. It computes no statistic of its own.

python benchmarks/sasha.py results/sasha_paths
"""

import argparse
from pathlib import Path

import pandas as pd

CELL = ["dataset", "model", "attack", "size"]
TEST = ["feature_type", "hop", "difference", "difference_low", "difference_high", "p_holm"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    results = parser.parse_args().results
    cells = pd.read_parquet(results / "pooled.parquet")
    tests = pd.read_parquet(results / "comparisons.parquet")
    tests = tests[
        (tests["metric"] == "hit_ratio") & tests["question"].isin(["semantic", "control", "hop"])
    ]
    decided = tests[tests["verdict"].isin(["higher", "lower"])]
    tables = {
        "Clean fits": cells.groupby(CELL[:2])[["ndcg_before", "hit_ratio_before"]].mean(),
        "Classic attacks": cells[cells["hop"] == 0].set_index(CELL)[
            ["hit_ratio", "hit_ratio_low", "hit_ratio_high", "hit_ratio_published"]
        ],
        "hit_ratio": cells.pivot(index=CELL, columns=["feature_type", "hop"], values="hit_ratio"),
        "Verdicts after Holm's correction": pd.crosstab(
            [tests[key] for key in ("dataset", "question", "feature_type")], tests["verdict"]
        ),
        "Cells that differ": decided.set_index(["question", *CELL])[TEST].sort_index(),
    }
    for title, table in tables.items():
        print(f"\n{title}\n{table.to_string(float_format='{:.3f}'.format)}")


if __name__ == "__main__":
    main()
