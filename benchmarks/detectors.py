"""Each detector on real spam labels, and its time and memory on generated data.

python -m benchmarks.detectors labelled FOLDER    # SDLib's profiles.txt and labels.txt
python -m benchmarks.detectors scale USERS ITEMS RATINGS
"""

import argparse
import resource
import tempfile
from pathlib import Path
from time import process_time

import numpy as np
from threadpoolctl import threadpool_limits

from shillbench.attacks.average import Average
from shillbench.attacks.shared.forge import forge
from shillbench.core.components import built_in
from shillbench.data.io.read import read_ratings
from shillbench.data.prepare import prepare
from shillbench.data.settings import RatingsSource, Targets
from shillbench.data.synthetic.demo import Demo
from shillbench.defences.base import Detector
from shillbench.evaluation.detection import Quality
from shillbench.graph.extract import extract
from shillbench.graph.read import read_graph
from shillbench.graph.settings import FeatureRules, GraphSource

SIZES = ("users", "items", "ratings")


def table(ratings, is_fake, features=None):
    print("| Detector | AUC | Average precision | Recall | False-positive rate | Seconds |")
    for name, kind in built_in(Detector).items():
        if (features is not None or not kind.needs_graph) and (
            ratings.period or not kind.needs_times
        ):
            detector = kind()
            detector.screen(ratings.where(ratings.user < 200), features)  # Imports and compiles.
            began = process_time()
            scores = detector.screen(ratings, features)
            figures = *Quality.of(scores, is_fake, detector.threshold), process_time() - began
            print("|", " | ".join([name, *map("{:.3f}".format, figures)]), "|", flush=True)


def labelled(args):
    ratings = read_ratings(RatingsSource(ratings=str(args.folder / "profiles.txt"))).ratings
    labels = dict(np.loadtxt(args.folder / "labels.txt", dtype=str).tolist())
    is_spammer = np.array([labels[user] == "1" for user in ratings.users.tolist()])
    print(f"{len(ratings):,} ratings, {len(is_spammer):,} users, {is_spammer.sum():,} spammers")
    table(ratings, is_spammer)


def scale(args):
    with tempfile.TemporaryDirectory() as folder:
        sizes = {name: getattr(args, name) for name in SIZES}
        Demo(**sizes, top_item=0.3, top_user=0.1).write(folder)
        ratings = read_ratings(RatingsSource(ratings=f"{folder}/ratings.csv")).ratings
        dataset = prepare(ratings, holdout=0, targets=Targets(count=1))
        source = GraphSource(mapping=f"{folder}/mapping.tsv", graph=f"{folder}/graph.nt")
        graph = read_graph(source, ratings.items)
        features = extract(graph, dataset.train.items, FeatureRules(), "all", 1)
    attacked = ratings.joined(forge(dataset, Average(), 0.01)[0][0])
    table(attacked, np.arange(len(attacked.users)) >= len(ratings.users), features)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GiB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(required=True)
    real = parts.add_parser("labelled")
    real.add_argument("folder", type=Path)
    real.set_defaults(run=labelled)
    generated = parts.add_parser("scale")
    generated.set_defaults(run=scale)
    for name in SIZES:
        generated.add_argument(name, type=int)
    args = parser.parse_args()
    with threadpool_limits(1):
        args.run(args)


if __name__ == "__main__":
    main()
