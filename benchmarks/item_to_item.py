"""`ease` and `item_cosine` beside their peers, with every rating a click: accuracy, then speed.

    python -m benchmarks.item_to_item RATINGS... --peers PYTHON [--splits N] [--min-item-ratings N]

Our models have their defaults. A peer gets the best nDCG@10 of a grid of settings, picked on the
holdouts themselves. Times are processor time on one thread, for a fit and the ranking of all users.
Ours is the mean over a cell of 50 targets under `bandwagon` at 2.5%, shared work included.
"""

import argparse
import subprocess
import tempfile
import warnings
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from time import process_time

import numpy as np
from implicit.nearest_neighbours import BM25Recommender, CosineRecommender
from scipy import sparse
from threadpoolctl import threadpool_limits

from benchmarks.refit import ours as refit_seconds
from shillbench.evaluation.lists import judge_lists
from shillbench.evaluation.metrics import evaluation_set
from shillbench.models.base import Fit, Injection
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


def peer_ease(python, peer, dataset):
    """The lists for each regularisation, and the seconds that one takes."""
    with tempfile.TemporaryDirectory() as folder:
        source, destination = Path(folder, "clicks.npz"), Path(folder, "lists.npz")
        sparse.save_npz(source, positives(dataset.train).astype(float))
        script = Path(__file__).with_name("item_to_item_peers.py")
        values = map(str, REGULARISATIONS)
        subprocess.run([python, script, peer, source, destination, *values], check=True)
        with np.load(destination) as saved:
            return saved["lists"], float(saved["seconds"])


def implicit_lists(model, ratings):
    clicks = positives(ratings).astype(float)
    model.fit(clicks, show_progress=False)
    return model.recommend(np.arange(clicks.shape[0]), clicks, 10)[0]


def plain_ease(ratings):
    clicks = positives(ratings).astype(float)
    identity = np.eye(clicks.shape[1])
    inverse = np.linalg.inv((clicks.T @ clicks).toarray() + Ease().regularisation * identity)
    return np.argpartition(-(clicks @ (identity - inverse / np.diag(inverse))), 10)


def seconds(function, *arguments):
    times = []
    for _ in range(3):
        began = process_time()
        function(*arguments)
        times.append(process_time() - began)
    return np.median(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings", nargs="+")
    parser.add_argument("--peers", required=True, help="a Python that has benchmarks/peers.txt")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--min-item-ratings", type=int, default=1)
    args = parser.parse_args()

    source = {"ratings": args.ratings, "columns": {"rating": "none"}}
    source["min_item_ratings"] = args.min_item_ratings
    benches = [Bench(source, seed=seed, targets={"count": 50}) for seed in range(args.splits)]
    datasets = [bench.dataset for bench in benches]
    first, default = datasets[0], ItemCosine()
    fakes = benches[0].forge("bandwagon", 0.025).profiles
    injections = list(map(Injection, fakes, first.target_groups("push")))
    attacked = first.train.joined(fakes[0])

    def row(model, peer, grid, peer_seconds):
        """`grid` has the peer's lists for each split and setting."""
        accuracy = np.mean([ndcg(each, model.fit(each.train, 0)) for each in datasets])
        pairs = zip(datasets, grid, strict=False)
        scores = [[ndcg(each, lists) for lists in own] for each, own in pairs]
        best = np.mean(scores, axis=0).max() if scores else np.nan
        refit_seconds(model, first, injections[:1])  # Compiles or loads the kernels.
        fast = refit_seconds(model, first, injections)
        print(
            f"| {model!r} | {accuracy:.4f} | {peer} | {best:.4f} | {accuracy / best:.1%} "
            f"| {fast * 1e3:.1f} ms | {peer_seconds * 1e3:.0f} ms | {peer_seconds / fast:.0f}x |",
            flush=True,
        )

    def implicit_grid(models):
        return [[implicit_lists(model, each.train) for model in models] for each in datasets]

    print(f"| Model | nDCG@10 | Peer | Its best | Share | Refit | Peer's | Ratio |\n{'|---' * 8}|")
    row(Ease(), "the plain closed form", [], seconds(plain_ease, attacked))
    for peer in ("irspack", "Cornac"):
        grid, times = zip(*(peer_ease(args.peers, peer, each) for each in datasets), strict=True)
        row(Ease(), peer, grid, np.median(times))
    bm25 = [BM25Recommender(k, k1, num_threads=1) for k, k1 in product(NEIGHBOURS, SATURATIONS)]
    alike = BM25Recommender(default.k, default.k1, default.b, num_threads=1)
    row(default, "implicit, BM25", implicit_grid(bm25), seconds(implicit_lists, alike, attacked))
    cosine = [CosineRecommender(k, num_threads=1) for k in NEIGHBOURS]
    slow = seconds(implicit_lists, cosine[0], attacked)
    row(ItemCosine(k=10, weighting="cosine"), "implicit, cosine", implicit_grid(cosine), slow)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Method expects CSR input")
    with threadpool_limits(1):
        main()
