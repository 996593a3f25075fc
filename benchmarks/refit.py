"""Time one refit with ranking of all users, beside Surprise and the fastest peers, on one thread.

    python -m benchmarks.refit RATINGS... [--models NAME...] [--peers PYTHON]

The attack is `average` at 2.5%, on 50 targets, with no holdout. "In a cell" is the mean over those
50 refits, shared work included; "alone" is a cell of one target. Surprise fits in full, but its
predict-all and sort are timed on a seeded sample of users and extrapolated.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path
from time import process_time

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.oracle import SURPRISE_MODELS, surprise_algorithm, trainset
from shillbench.attacks.average import Average
from shillbench.attacks.shared.forge import forge
from shillbench.core.components import built_in
from shillbench.data.io.read import read_ratings
from shillbench.data.prepare import prepare
from shillbench.data.settings import RatingsSource, Targets
from shillbench.evaluation.metrics import evaluation_set, metrics
from shillbench.models.base import Injection, Model

PEERS = {"user_knn": "LensKit", "item_knn": "LensKit", "mf": "Cornac"}
ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "LK_NUM_THREADS")


def ours(model, dataset, injections):
    eval_set, began = evaluation_set(dataset, [10]), process_time()
    answers = model.refit(dataset.train, injections, eval_set, dataset.seed)
    for injection, answer in zip(injections, answers, strict=True):
        metrics(dataset, eval_set, injection.targets, answer, [10], model.predicts_ratings)
    return (process_time() - began) / len(injections)


def surprise(name, ratings, genuine, sample):
    data, began = trainset(ratings), process_time()
    algorithm = surprise_algorithm(name).fit(data)
    fitted = process_time()
    for user in np.random.default_rng(0).choice(genuine, sample, replace=False).tolist():
        unrated = np.setdiff1d(np.arange(len(ratings.items)), ratings.item[ratings.user == user])
        pairs = [(user, item, 0.0) for item in unrated.tolist()]
        sorted(algorithm.test(pairs), key=lambda prediction: prediction.est, reverse=True)
    return fitted - began + (process_time() - fitted) * genuine / sample


def peer(python, name, ratings):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "ratings.npz")
        np.savez(file, user_id=ratings.user, item_id=ratings.item, rating=ratings.value)
        command = [python, Path(__file__).with_name("peers.py"), name, file]
        environment = os.environ | dict.fromkeys(ONE_THREAD, "1")
        return float(subprocess.check_output(command, env=environment).split()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings", nargs="+")
    parser.add_argument("--models", nargs="+", choices=SURPRISE_MODELS, default=SURPRISE_MODELS)
    parser.add_argument("--peers", help="the Python of an environment with benchmarks/peers.txt")
    parser.add_argument("--sample", type=int, default=200, help="users that Surprise predicts for")
    args = parser.parse_args()

    ratings = read_ratings(RatingsSource(ratings=args.ratings)).ratings
    dataset = prepare(ratings, holdout=0, targets=Targets(count=50))
    fakes, _ = forge(dataset, Average(), 0.025)
    injections = list(map(Injection, fakes, dataset.target_groups("push")))
    attacked = dataset.train.joined(fakes[0])
    print("| Model | In a cell | Alone | Surprise | Ratio | Fastest peer | Ratio |")
    print("|---|---|---|---|---|---|---|")
    for name in args.models:
        model = built_in(Model)[name]()
        ours(model, dataset, injections[:1])  # Compiles or loads the kernels.
        alone = np.median([ours(model, dataset, [injection]) for injection in injections[:5]])
        seconds = ours(model, dataset, injections)
        slow = surprise(name, attacked, len(ratings.users), args.sample)
        row = [name, f"{seconds * 1e3:.0f} ms", f"{alone * 1e3:.0f} ms", f"{slow:.0f} s"]
        row += [f"{slow / seconds:,.0f}x", "", ""]
        if args.peers and name in PEERS:
            fast = peer(args.peers, name, attacked)
            row[-2:] = f"{PEERS[name]}, {fast:.2f} s", f"{fast / seconds:.1f}x"
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
