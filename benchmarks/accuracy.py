"""Each model's accuracy over five seeded 20% holdouts, beside Surprise's on the same splits.

    python -m benchmarks.accuracy RATINGS... [--models NAME...]

Every model has its defaults. Chiron's lambda is cross-validated on each split's training ratings.
"""

import argparse

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.oracle import SURPRISE_MODELS, surprise_algorithm, trainset
from shillbench.config.plan import Plan
from shillbench.config.recipe import assemble
from shillbench.data.io.read import read_ratings
from shillbench.data.prepare import prepare
from shillbench.data.settings import RatingsSource, Targets
from shillbench.evaluation.clean import measure_clean
from shillbench.evaluation.tuning import tune

MODELS = "baseline slope_one user_knn item_knn mf pmf nmf bpmf chiron als bpr most_popular"


def ours(recipe, dataset):
    tuning = tune(dataset, recipe["model"], recipe["tune"]) if recipe["tune"] else None
    table, _ = measure_clean(dataset, assemble(recipe, tuning), [10])
    return [table[name][0] for name in ("rmse", "ndcg", "recall")]


def surprise(name, dataset):
    if name not in SURPRISE_MODELS:
        return np.nan
    algorithm = surprise_algorithm(name, dataset.seed).fit(trainset(dataset.train))
    pairs = zip(dataset.test.user.tolist(), dataset.test.item.tolist(), strict=True)
    errors = [algorithm.predict(*pair).est for pair in pairs] - dataset.test.value
    return np.sqrt(np.mean(errors**2))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings", nargs="+")
    parser.add_argument("--models", nargs="+", default=MODELS.split())
    args = parser.parse_args()

    ratings = read_ratings(RatingsSource(ratings=args.ratings)).ratings
    datasets = [prepare(ratings, targets=Targets(count=1), seed=seed) for seed in range(5)]
    print("| Model | Surprise's RMSE | RMSE | nDCG@10 | Recall@10 |\n|---|---|---|---|---|")
    for name, recipe in Plan.of({"sweep": {"models": args.models}}).models.items():
        means = np.mean([[surprise(name, each), *ours(recipe, each)] for each in datasets], axis=0)
        cells = ["" if np.isnan(mean) else f"{mean:.4f}" for mean in means]
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
