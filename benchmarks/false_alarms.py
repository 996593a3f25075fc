"""How often the paired tests find an effect, and the intervals miss, where the truth is known.

    python -m benchmarks.false_alarms [RESULTS_FOLDER]

With a folder, samples are also drawn from the hit ratios of that sweep's own cells.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from shillbench.analysis.comparisons import compare, questions
from shillbench.analysis.statistics import ALPHA, Design
from shillbench.core.arrays import Floats

VARIANTS = 6
"""As in SAShA's grid: three types of feature at two hops, all set against one classic attack."""

Population = Callable[[np.random.Generator, int], tuple[Floats, float]]
"""Hit ratios (targets x attacks, the classic one first) that differ by chance, and their mean."""


def skewed(rng: np.random.Generator, targets: int) -> tuple[Floats, float]:
    """Targets differ widely, and most stay near 0."""
    ease = rng.beta(0.5, 1.5, (targets, 1)).clip(1e-6, 1 - 1e-6)
    return rng.beta(20 * ease, 20 * (1 - ease), (targets, 1 + VARIANTS)), 0.25


def shuffled(results: Path) -> Population:
    """A sweep's own figures, with each target's dealt to the feature types at random."""
    rows = pd.read_parquet(results / "per_target.parquet")
    cells = rows.groupby(["dataset", "model", "attack", "size", "k"])
    blocks = [
        own.pivot(index="target", columns=["feature_type", "hop"], values="hit_ratio").to_numpy()
        for _, own in cells
    ]

    def population(rng: np.random.Generator, targets: int) -> tuple[Floats, float]:
        block = blocks[rng.integers(len(blocks))]
        return rng.permuted(rng.choice(block, targets), axis=1), float(block.mean())

    return population


def false_alarms(
    population: Population, targets: int, families: int, seed: int
) -> dict[str, float]:
    """The shares of wrong answers, from the code that makes comparisons.tsv and summary.tsv."""
    rng, design = np.random.default_rng(seed), Design(seed, together=False)
    samples, truths = zip(*(population(rng, targets) for _ in range(families)), strict=True)
    family, target, variant = np.indices(np.shape(samples)).reshape(3, -1)
    rows = pd.DataFrame({"model": family, "target": target, "hit_ratio": np.ravel(samples)})
    rows["feature_type"] = np.where(variant > 0, variant.astype(str), "none")
    rows = rows.assign(hop=np.sign(variant), dataset="", attack="", intent="", size=0, seed=0)
    tests = compare(rows, questions(rows, [], {}), design, ["model"], ["hit_ratio"])
    cells = design.means(rows[rows["hop"] == 0], ["model"], ["hit_ratio"], ["hit_ratio"])
    missed = ~pd.Series(truths).between(cells["hit_ratio_low"], cells["hit_ratio_high"])
    return {
        "single tests": (tests["p_value"] < ALPHA).mean(),
        "families": (tests.groupby("model")["p_holm"].min() < ALPHA).mean(),
        "intervals that miss": missed.mean(),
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
