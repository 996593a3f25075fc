"""`ease` and `item_cosine` beside their peers, with every rating a click: their accuracy.

    python -m benchmarks.item_to_item RATINGS... --peers PYTHON [--splits N] [--min-item-ratings N]

Our models have their defaults. A peer gets the best nDCG@10 of a grid of settings, picked on the
holdouts themselves.
"""

import argparse
import subprocess
import tempfile
import warnings
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from implicit.nearest_neighbours import BM25Recommender, CosineRecommender
from scipy import sparse
from threadpoolctl import threadpool_limits

from shillbench.evaluation.lists import judge_lists
from shillbench.evaluation.metrics import evaluation_set
from shillbench.models.base import Fit
from shillbench.models.ease import Ease
from shillbench.models.item_cosine import ItemCosine
from shillbench.models.shared.positives import positives
from shillbench.notebook import Bench

REGULARISATIONS = [25, 50, 100, 200, 400, 800]
NEIGHBOURS = [10, 20, 50, 200, 1000]
SATURATIONS = [0.1, 0.3, 0.6, 1.2]


@dataclass
class Lists(Fit):
    """A peer's lists, as scores. A short list is padded with -1."""

    lists: np.ndarray
    items: int

    def scores(self, users):
        scores = np.zeros((len(users), self.items + 1))
        np.put_along_axis(scores, self.lists[users], np.arange(10, 0, -1), 1)
        return scores[:, :-1]


def ndcg(dataset, fit):
    fit = fit if isinstance(fit, Fit) else Lists(fit, len(dataset.train.items))
    figures = judge_lists(fit, evaluation_set(dataset, [10]), dataset.targets["push"][:1], [10])
    return figures[1]["ndcg"][0]


def peer_ease(python, peer, ratings):
    """The lists for each regularisation, and the seconds that one takes."""
    with tempfile.TemporaryDirectory() as folder:
        source, destination = Path(folder, "clicks.npz"), Path(folder, "lists.npz")
        sparse.save_npz(source, positives(ratings).astype(float))
        script = Path(__file__).with_name("item_to_item_peers.py")
        values = map(str, REGULARISATIONS)
        subprocess.run([python, script, peer, source, destination, *values], check=True)
        with np.load(destination) as saved:
            return saved["lists"], float(saved["seconds"])


def implicit_lists(model, ratings):
    clicks = positives(ratings).astype(float)
    model.fit(clicks, show_progress=False)
    return model.recommend(np.arange(clicks.shape[0]), clicks, 10)[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings", nargs="+")
    parser.add_argument("--peers", required=True, help="a Python that has benchmarks/peers.txt")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--min-item-ratings", type=int, default=1)
    args = parser.parse_args()

    source = {"ratings": args.ratings, "columns": {"rating": "none"}}
    source["min_item_ratings"] = args.min_item_ratings
    datasets = [Bench(source, seed=seed).dataset for seed in range(args.splits)]

    def row(model, peer, grid):
        """`grid` has the peer's lists for each split and setting."""
        accuracy = np.mean([ndcg(each, model.fit(each.train, 0)) for each in datasets])
        pairs = zip(datasets, grid, strict=True)
        best = np.mean([[ndcg(each, lists) for lists in own] for each, own in pairs], axis=0).max()
        print(f"| {model!r} | {accuracy:.4f} | {peer} | {best:.4f} | {accuracy / best:.1%} |")

    def implicit_grid(models):
        return [[implicit_lists(model, each.train) for model in models] for each in datasets]

    print(f"| Model | nDCG@10 | Peer | Its best | Share |\n{'|---' * 5}|")
    for peer in ("irspack", "Cornac"):
        row(Ease(), peer, [peer_ease(args.peers, peer, each.train)[0] for each in datasets])
    bm25 = [BM25Recommender(k, k1, num_threads=1) for k, k1 in product(NEIGHBOURS, SATURATIONS)]
    row(ItemCosine(), "implicit, BM25", implicit_grid(bm25))
    cosine = [CosineRecommender(k, num_threads=1) for k in NEIGHBOURS]
    row(ItemCosine(k=10, weighting="cosine"), "implicit, cosine", implicit_grid(cosine))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Method expects CSR input")
    with threadpool_limits(1):
        main()
