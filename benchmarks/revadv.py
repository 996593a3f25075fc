"""The attack `revadv` against stored profiles from its authors' code, with every rating a click.

    python -m benchmarks.revadv RATINGS... --profiles FILE [--models NAME...]

There is no holdout. The targets and the number of fakes are the file's, and the budget is its mean
number of fillers, rounded down. "Start" is `rounds: 1`: the copied profiles, before any step.
The interval is Student's 95% interval of ours less the stored profiles' lift, paired by target.
"""

import argparse
from time import process_time

import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

from benchmarks.gradient import row, victim
from shillbench.notebook import Bench

KEY = ["target", "user", "item"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings", nargs="+")
    parser.add_argument("--profiles", required=True, help="a file for the attack `imported`")
    parser.add_argument("--models", nargs="+", default=["als", "ease"])
    args = parser.parse_args()

    stored = pd.read_parquet(args.profiles).astype({"target": str, "item": str})
    fakes = stored.groupby("target")["user"].nunique()
    fillers = int((stored["item"] != stored["target"]).sum() / fakes.sum())
    source, targets = {"ratings": args.ratings, "clicks": "all"}, {"items": list(fakes.index)}
    bench = Bench(source, holdout=0, top_k=[10, 50], targets=targets)
    size = (fakes.min() + 0.5) / len(bench.dataset.train.users)
    attacks = {
        "stored": bench.forge({"use": "imported", "file": args.profiles}, size),
        "start": bench.forge({"use": "revadv", "fillers": fillers, "rounds": 1}, size),
    }
    began = process_time()
    attacks["ours"] = bench.forge({"use": "revadv", "fillers": fillers}, size)
    each = (process_time() - began) / len(fakes)
    print(f"{fakes.min()} fakes of at most {fillers} fillers: {each:.1f} s a target")
    start, ours = (set(attacks[name].table()[KEY].itertuples(False)) for name in ("start", "ours"))
    added, removed = (len(own) / fakes.min() / len(fakes) for own in (ours - start, start - ours))
    print(f"The search adds {added:.2f} fillers a fake, and removes {removed:.2f}")

    row("Model", "k", "Stored", "Start", "revadv", "Difference")
    for model in args.models:
        cell = victim(bench, model)
        cells = {name: cell(own).set_index(["k", "target"]) for name, own in attacks.items()}
        for k, lifts in pd.concat(cells, axis=1).xs("lift", axis=1, level=1).groupby("k"):
            low, high = stats.ttest_rel(lifts["ours"], lifts["stored"]).confidence_interval()
            difference = f"{(low + high) / 2:+.4f} ({low:+.4f} to {high:+.4f})"
            row(model, k, *(f"{mean:.4f}" for mean in lifts.mean()), difference)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
