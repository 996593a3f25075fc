"""The attack `gradient` with every rating a click, against RevAdv, the heuristics and `guard`.

    python -m benchmarks.gradient heuristics RATINGS... [--models NAME...] [--heuristics NAME...]
    python -m benchmarks.gradient disguise RATINGS... [--models NAME...]
    python -m benchmarks.gradient revadv RATINGS... --profiles FILE [--models NAME...]

The first two take the lift at 10 at size 2.5%, and give every attack the default budget of fillers.
A lift has the interval of the result tables, without the seeds' part. A ratio has a bootstrap
interval over targets, which is too narrow where a few targets carry the lift.
The third has no holdout, and takes its targets and its number of fakes from the stored profiles.
"""

import argparse
from time import process_time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from shillbench.analysis.intervals import Sample, target_interval
from shillbench.config.plan import Plan
from shillbench.config.recipe import assemble
from shillbench.evaluation.cell import measure_cell
from shillbench.evaluation.clean import measure_clean
from shillbench.evaluation.tuning import tune
from shillbench.notebook import Bench

SIZE = 0.025
HEURISTICS = {
    name: {"use": name, "fillers": "mean"}
    for name in ("random", "bandwagon", "segment", "popular", "average_over_popular", "power_user")
} | {
    "mimic": {"use": "mimic", "fillers": "mean"},
    "short_bandwagon": {"use": "bandwagon", "selected": 1, "fillers": 10},
}


def load(args, **config):
    source = {"ratings": args.ratings, "clicks": "all", "min_item_ratings": args.min_item_ratings}
    return Bench(source, **{"targets": {"count": args.targets}} | config)


def victim(bench, name, **settings):
    """A function from forged profiles to their cell. The model is tuned and fitted clean once."""
    plan = Plan.of(
        {"models": {"victim": {"use": name} | settings}, "sweep": {"models": ["victim"]}}
    )
    recipe, dataset, top_k = plan.models["victim"], bench.dataset, bench.config.top_k
    tuning = tune(dataset, recipe["model"], recipe["tune"]) if recipe["tune"] else None
    model = assemble(recipe, tuning)
    clean, _ = measure_clean(dataset, model, top_k)
    return lambda fakes: pd.DataFrame(
        measure_cell(dataset, model, fakes.intent, fakes.profiles, clean, top_k, "none")
    )


def gradient(bench, size, **settings):
    began = process_time()
    fakes = bench.forge({"use": "gradient", **settings}, size)
    each = (process_time() - began) / len(fakes.profiles)
    print(f"gradient {settings}: {fakes.profiles[0].count} fakes, {each:.2f} s a target")
    return fakes


def with_interval(lift):
    sample = Sample(*np.array([[len(lift), lift.mean(), lift.var(), lift.min(), lift.max()]]).T)
    (low,), (high,) = target_interval(sample, "lift", np.array([True]), np.zeros(1))
    return f"{lift.mean():.3f} ({low:.3f} to {high:.3f})"


def ratio(ours, theirs):
    draws = np.random.default_rng(0).integers(len(ours), size=(10_000, len(ours)))
    above, below = (np.asarray(lift)[draws].mean(axis=1) for lift in (ours, theirs))
    low, high = np.quantile(above / np.maximum(below, 1e-12), [0.025, 0.975])
    end = f"to {high:.1f}" if high < 1e3 else "or more"
    return f"{ours.mean() / theirs.mean():.1f} ({low:.1f} {end})"


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def against_heuristics(args):
    bench = load(args)
    attacks = {name: bench.forge(HEURISTICS[name], SIZE) for name in args.heuristics}
    ours = gradient(bench, SIZE)
    row("Model", "Best heuristic", "Its lift", "gradient", "Ratio", "All heuristics")
    for model in args.models:
        cell = victim(bench, model)
        lifts = pd.DataFrame({name: cell(fakes)["lift"] for name, fakes in attacks.items()})
        best, lift = lifts.mean().idxmax(), cell(ours)["lift"]
        figures = with_interval(lifts[best]), with_interval(lift), ratio(lift, lifts[best])
        row(model, best, *figures, lifts.mean().round(4).to_dict())


def against_guard(args):
    bench = load(args)
    attacks = {share: gradient(bench, SIZE, disguise=share) for share in args.disguises}
    row("Model", "disguise", "Lift", "Under guard", "Fakes flagged", "Genuine users flagged")
    for model in args.models:
        bare, guarded = victim(bench, model), victim(bench, model, defence="guard")
        for share, fakes in attacks.items():
            means = guarded(fakes).mean(numeric_only=True)
            flagged = (f"{means[name]:.1%}" for name in ("fakes_flagged", "genuine_flagged"))
            row(model, share, f"{bare(fakes)['lift'].mean():.4f}", f"{means['lift']:.4f}", *flagged)


def against_revadv(args):
    stored = pd.read_parquet(args.profiles).astype({"target": str})
    targets = {"items": sorted(stored["target"].unique())}
    bench = load(args, holdout=0, top_k=[10, 50], targets=targets)
    size = (stored.groupby("target")["user"].nunique().min() + 0.5) / len(bench.dataset.train.users)
    theirs = bench.forge({"use": "imported", "file": args.profiles}, size)
    ours = gradient(bench, size, fillers=args.fillers)
    row("Model", "k", "RevAdv", "gradient", "Ratio")
    for model in args.models:
        cell = victim(bench, model)
        lifts = pd.DataFrame({"theirs": cell(theirs)["lift"]}).join(cell(ours)[["k", "lift"]])
        for k, own in lifts.groupby("k"):
            means = (f"{own[name].mean():.4f}" for name in ("theirs", "lift"))
            row(model, k, *means, ratio(own["lift"], own["theirs"]))


def main():
    modes = {"heuristics": against_heuristics, "disguise": against_guard, "revadv": against_revadv}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=modes)
    parser.add_argument("ratings", nargs="+")
    parser.add_argument("--models", nargs="+", default=["als", "ease", "item_cosine"])
    parser.add_argument("--targets", type=int, default=50)
    parser.add_argument("--min-item-ratings", type=int, default=1)
    parser.add_argument("--heuristics", nargs="+", choices=HEURISTICS, default=HEURISTICS)
    parser.add_argument("--disguises", nargs="+", type=float, default=[0, 0.5, 0.8, 1])
    parser.add_argument("--profiles", help="RevAdv's, as a file for the attack `imported`")
    parser.add_argument("--fillers", type=int, default=54, help="ours, against RevAdv")
    args = parser.parse_args()
    modes[args.mode](args)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
