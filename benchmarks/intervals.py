"""How often each method's 95% interval misses the mean of 150 targets, and how wide it is.

    python -m benchmarks.intervals CACHE RATINGS...

Samples of 10, 20 and 50 targets are drawn with replacement from each cell's 150.
"""

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.real_fits import arguments, cell
from shillbench.analysis.intervals import Sample, dirichlet, limits_of
from shillbench.analysis.outline import REPORTED, SAME
from shillbench.analysis.statistics import Design

TARGETS, DRAWS = 150, 4000
ATTACKS = [("random", 0.01), ("average", 0.05), ("love_hate", 0.025), ("nuke", 0.025)]
CELLS = [
    *((m, *a) for m in ("user_knn", "item_knn", "mf", "baseline", "guarded") for a in ATTACKS),
    *(("baseline", "average", size) for size in (0.001, 0.0025, 0.005)),
    ("als", "bandwagon", 0.05),
    ("als", "nuke", 0.025),
]
"""`baseline` gives all users one ranking, so its hit ratios are nearly all 0 or 1."""
WEIGHTS = {
    "Dirichlet, 1": (1, 1),
    "Dirichlet, 1/4": (1 / 4, 1 / 4),
    "Dirichlet, 1/2 and 1/8": (1 / 2, 1 / 8),
}
"""Of the added value: in the attack's direction, and against it. Hit ratios take the first."""


def shipped(values, figure, intent, rating_range):
    """The intervals of summary.tsv, for samples x targets."""
    draw, target = np.indices(values.shape).reshape(2, -1)
    rows = pd.DataFrame({"draw": draw, "target": target, figure: values.ravel()})
    rows = rows.assign(seed=0, refit=REPORTED, intent=intent, rating_range=rating_range)
    table = Design(together=False).means(rows, ["draw"], [figure], [figure])
    return table[f"{figure}_low"].to_numpy(), table[f"{figure}_high"].to_numpy()


def candidates(values, figure, intent, rating_range, rng):
    """Each method's lower and upper ends."""
    size, mean, variance = values.shape[1], values.mean(axis=1), values.var(axis=1, ddof=1)
    resampled = values @ rng.multinomial(size, np.full(size, 1 / size), 1000).T / size
    margin = stats.t.ppf(0.975, size - 1) * np.sqrt(variance / size)
    ends = {
        "Percentile bootstrap": np.quantile(resampled, [0.025, 0.975], axis=1),
        "Student": (mean - margin, mean + margin),
    }
    sample = Sample(size, mean, variance, values.min(axis=1), values.max(axis=1))
    limits = limits_of(figure, mean, rating_range)
    for name, (along, against) in WEIGHTS.items():
        weights = (along if figure == "hit_ratio" else against, along)
        ends[name] = dirichlet(sample, limits, weights if intent == "push" else weights[::-1])
    return ends | {"Shipped": shipped(values, figure, intent, rating_range)}


def main():
    args, rng, found = arguments(__doc__), np.random.default_rng(0), []
    for names in CELLS:
        rows = cell(args, *names, TARGETS)
        intent, rating_range = rows["intent"][0], rows["rating_range"][0]
        for figure in ("hit_ratio", "lift", "prediction_shift"):
            population = rows[figure].dropna().to_numpy()
            for size in (10, 20, 50) if len(population) else ():
                values, truth = rng.choice(population, (DRAWS, size)), population.mean()
                methods = candidates(values, figure, intent, rating_range, rng)
                for method, (low, high) in methods.items():
                    missed = np.mean((low > truth + SAME) | (high < truth - SAME))
                    found.append((figure, method, size, names, missed, np.mean(high - low)))
    table = pd.DataFrame(found, columns=["figure", "method", "size", "cell", "missed", "width"])
    print("Misses of the worst cell, and the mean width, at 10, 20 and 50 targets")
    for (figure, method), own in table.groupby(["figure", "method"], sort=False):
        sizes = own.groupby("size").agg({"missed": "max", "width": "mean"})
        figures = [f"{missed:.1%}; {width:.2f}" for missed, width in sizes.to_numpy()]
        worst = own.loc[own["missed"].idxmax(), "cell"]
        print(f"| `{figure}` | {method} | {' | '.join(figures)} | {worst}")


if __name__ == "__main__":
    main()
