"""Processor time for one target against the whole catalogue, and how many items tie.

python benchmarks/relatedness.py benchmarks/configs/yahoo.yaml [--targets 20]
"""

import argparse
from itertools import product
from time import process_time

import numpy as np

from shillbench.attacks.shared.pools import DECIMALS
from shillbench.config.files import load_config
from shillbench.notebook import Bench

KINDS = ("categorical", "ontological", "factual", "all")


def report(bench: Bench, kind: str, hop: int, measure: str, count: int) -> str:
    """Over drawn targets and as many with the most edges. Ties are those of the drawn ones."""
    features = bench.features(kind, hop, measure)
    edges = features.edges
    busiest = np.argsort(-edges.degree[edges.node_of_item], kind="stable")[:count]
    drawn = bench.dataset.targets["push"][:count]
    seconds, by_chance = [], []
    for target in [*drawn, *busiest]:
        began = process_time()
        related = features.relatedness(np.array([target]))
        seconds.append(process_time() - began)
        quarter = len(related) // 4
        others = np.sort(np.round(np.delete(related, target), DECIMALS))[::-1]
        tied = others == others[quarter]
        by_chance.append(tied[:quarter].mean())
    return (
        f"{kind:12} hop {hop} {measure:12} {len(edges.triples):9,} edges  "
        f"mean {np.mean(seconds):.3f} s  worst {max(seconds):.3f} s  "
        f"pool drawn from a tie {np.mean(by_chance[: len(drawn)]):.0%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("--targets", type=int, default=20)
    args = parser.parse_args()
    config = load_config([args.config])
    for name in config["sweep"]["datasets"]:
        bench = Bench(name, **config)
        print(f"{name}: {len(bench.dataset.train.items):,} items")
        bench.features("all", 1, "katz").relatedness(np.array([0]))  # Compiles the search.
        kinds = [kind for kind in KINDS if kind not in bench.settings.lacks]
        for kind, hop, measure in product(kinds, (1, 2), ("cosine", "katz", "exclusivity")):
            print(report(bench, kind, hop, measure, args.targets), flush=True)


if __name__ == "__main__":
    main()
