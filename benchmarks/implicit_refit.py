"""A refit of `als` and `bpr` beside implicit's own fit and `recommend`, on one thread.

    python -m benchmarks.implicit_refit RATINGS... [--targets N]

Both sides get the same settings and the same attacked ratings (`average` at 2.5%), and take turns.
Times are means over a cell's targets. The nDCG@10 is that of the clean fit, over three seeds.
"""

import argparse
from time import process_time

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from implicit.cpu.bpr import BayesianPersonalizedRanking
from threadpoolctl import threadpool_limits

from benchmarks.item_to_item import ndcg
from benchmarks.refit import ours as refit_seconds
from shillbench.models.als import Als
from shillbench.models.base import Injection
from shillbench.models.bpr import Bpr
from shillbench.models.shared.positives import positives
from shillbench.notebook import Bench


def theirs(model, ratings, seed):
    """implicit's lists, and the seconds of its fit and of `recommend`."""
    clicks = positives(ratings)
    settings = {"factors": model.factors, "iterations": model.epochs, "random_state": seed}
    settings |= {"regularization": model.regularisation, "num_threads": 1}
    if isinstance(model, Als):
        peer = AlternatingLeastSquares(alpha=model.confidence, **settings)
    else:
        peer = BayesianPersonalizedRanking(learning_rate=model.rate, **settings)
    began = process_time()
    peer.fit(clicks, show_progress=False)
    fitted = process_time()
    lists = peer.recommend(np.arange(clicks.shape[0]), clicks, 10)[0]
    return lists, fitted - began, process_time() - fitted


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings", nargs="+")
    parser.add_argument("--targets", type=int, default=50)
    args = parser.parse_args()

    bench = Bench({"ratings": args.ratings}, targets={"count": args.targets})
    dataset, fakes = bench.dataset, bench.forge("average", 0.025).profiles
    train, injections = dataset.train, list(map(Injection, fakes, dataset.target_groups("push")))
    print("| Model | nDCG@10 | implicit's | Refit | Its fit | Its `recommend` | Ratio | At most |")
    print(f"{'|---' * 8}|")
    for model in (Als(), Bpr()):
        accuracy = np.mean([ndcg(dataset, model.fit(train, seed)) for seed in range(3)])
        peer = np.mean([ndcg(dataset, theirs(model, train, seed)[0]) for seed in range(3)])
        refit_seconds(model, dataset, injections[:1])  # Compiles or loads the kernels.
        times = [
            [refit_seconds(model, dataset, [own]), *theirs(model, train.joined(own.fakes), 0)[1:]]
            for own in injections
        ]
        refit, fit, recommend = np.mean(times, axis=0) * 1e3
        print(
            f"| `{type(model).__name__.lower()}` | {accuracy:.4f} | {peer:.4f} | {refit:.0f} ms "
            f"| {fit:.0f} ms | {recommend:.0f} ms | {(fit + recommend) / refit:.2f}x "
            f"| {(fit + recommend) / fit:.2f}x |",
            flush=True,
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
