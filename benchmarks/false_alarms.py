"""How often the paired tests find an effect where there is none.

    python -m benchmarks.false_alarms [RESULTS_FOLDER]

With a folder, samples are also drawn from the hit ratios of that sweep's own cells.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from shillbench.analysis.comparisons import Pairs, compare, variant_questions
from shillbench.analysis.intervals import ALPHA
from shillbench.analysis.outline import REPORTED
from shillbench.analysis.statistics import Design
from shillbench.core.arrays import Floats

VARIANTS = 6
"""As in SAShA's grid: three types of feature at two hops, all set against one classic attack."""

Population = Callable[[np.random.Generator, int], Floats]
"""Hit ratios (targets x attacks, the classic one first) that differ by chance."""


def skewed(rng: np.random.Generator, targets: int) -> Floats:
    """Targets differ widely, and most stay near 0."""
    ease = rng.beta(0.5, 1.5, (targets, 1)).clip(1e-6, 1 - 1e-6)
    return rng.beta(20 * ease, 20 * (1 - ease), (targets, 1 + VARIANTS))


def shuffled(results: Path) -> Population:
    """A sweep's own figures, with each target's dealt to the feature types at random."""
    rows = pd.read_parquet(results / "per_target.parquet")
    cells = rows.groupby(["dataset", "model", "attack", "size", "k"])
    blocks = [
        own.pivot(index="target", columns=["feature_type", "hop"], values="hit_ratio").to_numpy()
        for _, own in cells
    ]

    def population(rng: np.random.Generator, targets: int) -> Floats:
        block = blocks[rng.integers(len(blocks))]
        return rng.permuted(rng.choice(block, targets), axis=1)

    return population


def false_alarms(
    population: Population, targets: int, families: int, seed: int
) -> dict[str, float]:
    """The shares of wrong answers, from the code that makes comparisons.tsv."""
    rng, design = np.random.default_rng(seed), Design(together=False)
    samples = [population(rng, targets) for _ in range(families)]
    family, target, variant = np.indices(np.shape(samples)).reshape(3, -1)
    rows = pd.DataFrame({"model": family, "target": target, "hit_ratio": np.ravel(samples)})
    rows["feature_type"] = np.where(variant > 0, variant.astype(str), "none")
    rows = rows.assign(hop=np.sign(variant), dataset="", attack="", intent="", size=0, seed=0)
    pairs = Pairs(rows.assign(refit=REPORTED), variant_questions(rows, [], {}), ["model"])
    tests = compare(pairs, design, ["hit_ratio"], ["model"])
    return {
        "single tests": (tests["p_value"] < ALPHA).mean(),
        "families": (tests.groupby("model")["p_holm"].min() < ALPHA).mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="?", type=Path)
    results = parser.parse_args().results
    populations = {"simulated": skewed} | ({"shuffled": shuffled(results)} if results else {})
    for name, population in populations.items():
        for targets in (5, 10, 20, 50):
            rates = false_alarms(population, targets, families=4000, seed=0)
            shares = ", ".join(f"{kind} {rate:.1%}" for kind, rate in rates.items())
            print(f"{name}, {targets} targets: {shares}")


if __name__ == "__main__":
    main()
