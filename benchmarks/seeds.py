"""How often one of two copies of a model is named the more robust, and a real gap is found.

    python -m benchmarks.seeds CACHE RATINGS...

Each model is fitted on five repeats with six training seeds each. A run deals the seeds of a
repeat to two models at random, three each, and draws which targets are refitted.
"""

import numpy as np
import pandas as pd

from benchmarks.real_fits import arguments, cell
from shillbench.analysis.intervals import ALPHA
from shillbench.analysis.outline import REPORTED
from shillbench.analysis.statistics import Design
from shillbench.data.targets import refitted_targets

REPEATS, SEEDS, TARGETS = 5, 6, 30
BATCHES, RUNS = 10, 2000
"""20,000 runs measure a rate of 5% to within 0.3 points."""
CELLS = {
    "mf": ("average", 0.025),
    "nmf": ("average", 0.025),
    "als": ("bandwagon", 0.05),
    "mf_15": ("average", 0.025),
}
PAIRS = [("mf", "mf"), ("nmf", "nmf"), ("als", "als"), ("mf", "nmf"), ("mf", "mf_15")]


def runs(lifts, against, targets, repeats, count, rng):
    """The rows of `count` runs. Lifts are repeats x seeds x targets, ids repeats x targets."""
    _, seeds, size = lifts.shape
    chosen = rng.permuted(np.tile(np.arange(len(lifts)), (count, 1)), axis=1)[:, :repeats]
    dealt = rng.permuted(np.tile(np.arange(seeds), (count, repeats, 1)), axis=2)
    order = rng.permuted(np.tile(np.arange(size), (count, repeats, 1)), axis=2)
    parts = []
    for refit in (REPORTED, 0, 1, 2):
        shape = (count, repeats, size if refit == REPORTED else refitted_targets(size))
        run, place, nth = np.indices(shape).reshape(3, -1)
        repeat, target = chosen[run, place], order[run, place, nth]
        own, other = (dealt[run, place, first + max(refit, 0)] for first in (0, 3))
        keys = {"run": run, "seed": repeat, "refit": refit, "target": targets[repeat, target]}
        values = {"value": lifts[repeat, own, target], "against": against[repeat, other, target]}
        parts.append(pd.DataFrame(keys | values))
    return pd.concat(parts, ignore_index=True)


def winners(rows):
    """The share of runs whose test rejects, from the targets alone and with the seeds."""
    targets_alone = rows[rows["refit"] == REPORTED].assign(seed=0)
    tests = (Design(together=False).paired(own, ["run"]) for own in (targets_alone, rows))
    return [(own["p_value"] < ALPHA).mean() for own in tests]


def main():
    args, lifts = arguments(__doc__), {}
    for model, (attack, size) in CELLS.items():
        cells = [
            [cell(args, model, attack, size, TARGETS, repeat, seed) for seed in range(SEEDS)]
            for repeat in range(REPEATS)
        ]
        lifts[model] = np.array([[own["lift"] for own in repeat] for repeat in cells])
    targets = np.array([repeat[0]["target"] for repeat in cells])
    print("| Models | Mean lifts | One repeat: targets alone | With seeds | Five: alone | With |")
    for first, second in PAIRS:
        rng, pair = np.random.default_rng(0), (lifts[first], lifts[second])
        shares = []
        for repeats in (1, REPEATS):
            batches = [winners(runs(*pair, targets, repeats, RUNS, rng)) for _ in range(BATCHES)]
            shares += list(np.mean(batches, axis=0))
        means = ", ".join(f"{own.mean():.3f}" for own in pair)
        print(f"| `{first}`, `{second}` | {means} | {' | '.join(f'{s:.1%}' for s in shares)} |")


if __name__ == "__main__":
    main()
