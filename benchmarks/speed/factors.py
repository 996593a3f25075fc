"""A refit of `als` and `bpr` beside implicit's own fit and `recommend`, on one thread.

Both sides get the same settings and the same attacked ratings (`average` at 2.5%), and take turns.
Times are means over a cell's targets. The nDCG@10 is that of the clean fit, over three seeds.
"""

from time import process_time

import numpy as np
import pandas as pd
from implicit.cpu.als import AlternatingLeastSquares
from implicit.cpu.bpr import BayesianPersonalizedRanking

from benchmarks.item_to_item import ndcg
from benchmarks.speed.refits import in_a_cell
from shillbench.models.als import Als
from shillbench.models.base import Injection
from shillbench.models.bpr import Bpr
from shillbench.models.shared.positives import positives
from shillbench.notebook import Bench


def theirs(model, ratings, seed):
    """implicit's lists, and the seconds of its fit and of `recommend`."""
    clicks, rated = positives(ratings), positives(ratings.as_clicks())
    settings = {"factors": model.factors, "iterations": model.epochs, "random_state": seed}
    settings |= {"regularization": model.regularisation, "num_threads": 1}
    if isinstance(model, Als):
        peer = AlternatingLeastSquares(alpha=model.confidence, **settings)
    else:
        peer = BayesianPersonalizedRanking(learning_rate=model.rate, **settings)
    began = process_time()
    peer.fit(clicks, show_progress=False)
    fitted = process_time()
    lists = peer.recommend(np.arange(clicks.shape[0]), rated, 10)[0]
    return lists, fitted - began, process_time() - fitted


def rows(args):
    files = [str(args.data / "yahoo_23MB" / name) for name in ("trainingset.tsv", "testset.tsv")]
    bench = Bench({"ratings": files}, targets={"count": 50})
    dataset, fakes = bench.dataset, bench.forge("average", 0.025).profiles
    train, injections = dataset.train, list(map(Injection, fakes, dataset.target_groups("push")))
    for model in (Als(), Bpr()):
        accuracy = np.mean([ndcg(dataset, model.fit(train, seed)) for seed in range(3)])
        peer = np.mean([ndcg(dataset, theirs(model, train, seed)[0]) for seed in range(3)])
        in_a_cell(model, dataset, injections[:1])  # Compiles or loads the kernels.
        times = [
            [in_a_cell(model, dataset, [own]), *theirs(model, train.joined(own.fakes), 0)[1:]]
            for own in injections
        ]
        refit, fit, recommend = np.mean(times, axis=0) * 1e3
        yield {
            "Model": type(model).__name__.lower(),
            "nDCG@10, ours and implicit's": f"{accuracy:.3f}, {peer:.3f}",
            "Our refit": f"{refit:.0f} ms",
            "Its fit": f"{fit:.0f} ms",
            "Its `recommend`": f"{recommend:.0f} ms",
            "Ratio": f"{(fit + recommend) / refit:.2f}x",
            "With its fit alone": f"{(fit + recommend) / fit:.2f}x",
        }


def table(args):
    return pd.DataFrame(rows(args))
