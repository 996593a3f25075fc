"""Per-target figures from real fits, for the benchmarks of intervals and of seeds.

Each cell is kept as a file in a cache folder, so a benchmark's second run makes no fit.
"""

import argparse
from dataclasses import replace
from functools import cache
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from shillbench.notebook import Bench

DEFINED = {
    "attacks": {"nuke": {"use": "average", "intent": "nuke"}},
    "models": {
        "guarded": {"use": "baseline", "defence": "guard"},
        "mf_15": {"use": "mf", "epochs": 15},
    },
}


def arguments(description: str) -> argparse.Namespace:
    """The command line of both benchmarks."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("cache", type=Path, help="a folder for this dataset's fits")
    parser.add_argument("ratings", nargs="+")
    return parser.parse_args()


def cell(
    args: argparse.Namespace,
    model: str,
    attack: str,
    size: float,
    targets: int,
    repeat: int = 0,
    training: int = 0,
) -> pd.DataFrame:
    """One cell's outcome. `repeat` keys the split, targets and profiles, `training` the fits."""
    path = args.cache / f"{model}-{attack}-{size}-{targets}-{repeat}-{training}.parquet"
    if not path.exists():
        bench = _bench(tuple(args.ratings), targets, repeat)
        bench.dataset = replace(bench.dataset, seed=repeat)
        fakes = bench.forge(attack, size)
        bench.dataset = replace(bench.dataset, seed=repeat + 1000 * training)
        with threadpool_limits(1):
            rows = bench.evaluate(model, replace(fakes, dataset=bench.dataset))
        levels = bench.dataset.train.levels
        args.cache.mkdir(parents=True, exist_ok=True)
        rows.assign(rating_range=levels[-1] - levels[0]).to_parquet(path)
    return pd.read_parquet(path).assign(model=model, attack=attack, size=size, seed=repeat)


@cache
def _bench(ratings: tuple[str, ...], targets: int, seed: int) -> Bench:
    return Bench({"ratings": list(ratings)}, seed=seed, targets={"count": targets}, **DEFINED)
