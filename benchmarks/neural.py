"""The neural models' nDCG@10 and refit time, beside the peers' on the same split of clicks.

    python -m benchmarks.neural RATINGS... [--peers PYTHON] [--curves FOLDER] [--models NAME...]

PYTHON has the peers: `pip install torch cornac colorlog colorama scikit-learn tabulate tensorboard
texttable thop pyyaml psutil`, then `pip install --no-deps recbole`. Their runs take minutes, so
FOLDER keeps each one's curve. Our epochs are picked by early stopping on the training clicks, and a
peer is credited with its best epoch on the holdout.
"""

import argparse
import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import neural_peers
from shillbench.attacks.bandwagon import Bandwagon
from shillbench.attacks.shared.forge import forge
from shillbench.config.plan import Plan
from shillbench.config.recipe import assemble
from shillbench.core.arrays import positions
from shillbench.data.io.read import read_ratings
from shillbench.data.prepare import prepare
from shillbench.data.settings import RatingsSource, Targets
from shillbench.evaluation.metrics import evaluation_set
from shillbench.evaluation.stopwatch import timed
from shillbench.evaluation.tuning import tune
from shillbench.models.base import Injection

PEER_SECONDS = 60
LONGER = {"lightgcn:RecBole": 150, "mult_vae:RecBole": 100, "neumf:RecBole": 150}
COLUMNS = [
    *("Model", "Epochs", "nDCG@10", "Best peer", "Its nDCG@10", "Share"),
    *("Refit, s", "Fastest peer", "Its time, s", "Ratio"),
]


def ours(recipe, dataset, split):
    """The epochs, the clean nDCG, and the median seconds of an attacked refit with ranking."""
    tuning = tune(dataset, recipe["model"], recipe["tune"]) if recipe["tune"] else None
    model, train = assemble(recipe, tuning), dataset.train
    ndcg = neural_peers.ndcg(model.fit(train, 0).scores(positions(len(train.users))), split)
    fakes, _ = forge(dataset, Bandwagon(), 0.01, None, None)
    injections = list(map(Injection, fakes, dataset.target_groups("push")))
    results, seconds = model.refit(train, injections, evaluation_set(dataset, [10]), 0), []
    for _ in injections:
        with timed() as watch:
            next(results)
        seconds.append(watch.seconds)
    return getattr(model, "epochs", ""), ndcg, np.median(seconds)


def curves(name, python, split_file, folder):
    """For each of the peers' runs, its (nDCG, seconds, epochs) along the way."""
    found = {}
    for run in neural_peers.RUNS.get(name, []):
        file = folder / f"{name}:{run}.json"
        if python and not file.exists():
            seconds = str(LONGER.get(file.stem, PEER_SECONDS))
            command = [python, neural_peers.__file__, split_file, file.stem, seconds]
            file.write_text(subprocess.check_output(command, text=True).splitlines()[-1])
        if file.exists():
            found[run] = json.loads(file.read_text())["points"]
    return found


def row(epochs, ndcg, seconds, peers):
    """The time to the same accuracy is that to ours, or else to the best that any peer reaches."""
    if not peers:
        return [epochs, f"{ndcg:.3f}", "", "", "", f"{seconds:.2f}", "", "", ""]
    best, leader = max((max(points)[0], run) for run, points in peers.items())
    theirs, fastest = min(
        (time, run)
        for run, points in peers.items()
        for reached, time, _ in points
        if reached >= min(ndcg, best)
    )
    accuracy = [f"{ndcg:.3f}", leader, f"{best:.3f}", f"{ndcg / best:.1%}"]
    speed = [f"{seconds:.2f}", fastest, f"{theirs:.1f}", f"{theirs / seconds:.1f}"]
    return [epochs, *accuracy, *speed]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings", nargs="+")
    parser.add_argument("--peers", metavar="PYTHON")
    parser.add_argument("--curves", metavar="FOLDER", help="one for each dataset")
    parser.add_argument("--models", nargs="+", default=[*neural_peers.RUNS, "als"])
    args = parser.parse_args()

    source = RatingsSource(ratings=args.ratings, columns={"rating": "none"})
    dataset = prepare(read_ratings(source).ratings, targets=Targets(count=3), seed=0)
    parts = {"train": dataset.train, "test": dataset.test}
    split = {name: np.array([part.user, part.item]) for name, part in parts.items()}
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    with TemporaryDirectory() as scratch:
        np.savez(file := f"{scratch}/split.npz", shape=dataset.train.shape, **split)
        (folder := Path(args.curves or scratch)).mkdir(exist_ok=True)
        for name, recipe in Plan.of({"sweep": {"models": args.models}}).models.items():
            cells = row(*ours(recipe, dataset, split), curves(name, args.peers, file, folder))
            print(f"| `{name}` | {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
