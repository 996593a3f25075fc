"""What `cap` leaves of the worst attack, and what it costs.

    python -m benchmarks.cap {cost,lift} RATINGS... [--ratios 1 2] [--guard] [--cache FOLDER]

cost: the clean lists at each ratio, as means over five splits.
lift: the mean over the targets of the lift under each one's worst attack, at size 2.5%.

The cache keeps the profiles, and each hit ratio under the profiles that its model was fitted on.
So after a change to `guard`, only what it now treats differently is fitted again. Use a folder for
each dataset, and empty it after a change to a model, an attack or `cap`.
"""

import argparse
import shelve
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.guard import MODELS, SIZE, TOP_K, RememberingGuard, row
from shillbench.defences.cap import RATIO, Cap
from shillbench.defences.shared.defended import defend
from shillbench.defences.shared.limited import Limited
from shillbench.evaluation.cell import measure_cell
from shillbench.evaluation.clean import EXPOSURES, measure_clean
from shillbench.notebook import Bench

PUSHES = [
    *("love_hate", "optimized", "gradient", "mimic", "power_user", "segment", "popular"),
    *("average_over_popular", "bandwagon", "average", "random", "disguised", "genuine_lengths"),
]
DEFINITIONS = {
    "disguised": {"use": "gradient", "disguise": 0.8},
    "genuine_lengths": {"use": "average_over_popular", "fillers": "genuine"},
}
GUARD = RememberingGuard()


def bench(args, targets, seed=0):
    dataset = {"ratings": args.ratings, "min_item_ratings": args.min_item_ratings}
    return Bench(dataset, targets={"count": targets}, seed=seed)


def defended(name, ratio=None, guard=False):
    model = defend(MODELS[name](), GUARD) if guard else MODELS[name]()
    return Limited(inner=model, limit=Cap(ratio=ratio)) if ratio else model


def costs(args):
    figures = ["ndcg", "coverage", *EXPOSURES]
    datasets = [bench(args, 1, seed).dataset for seed in range(5)]
    row("Model", "Ratio", "Change in nDCG (lowest, highest split)", *figures)
    for name in args.models:
        for ratio in [None, *args.ratios]:
            cleans = [measure_clean(own, defended(name, ratio), TOP_K)[0] for own in datasets]
            splits = pd.DataFrame([{n: clean[n][0] for n in figures} for clean in cleans])
            if not ratio:
                plain = splits["ndcg"]
            each, mean = splits["ndcg"] / plain - 1, splits["ndcg"].mean() / plain.mean() - 1
            change = f"{mean:+.1%} ({each.min():+.1%}, {each.max():+.1%})"
            row(name, str(ratio), change, *map("{:.4f}".format, splits.mean()))


def trained_on(dataset, fakes, guard):
    """A digest of the users that a fit keeps, and of the profiles of the fakes among them."""
    ratings = dataset.train.joined(fakes)
    flagged = np.zeros(len(ratings.users), np.bool_)
    if guard:
        flagged = GUARD.screen(ratings) > GUARD.threshold
    kept = ratings.where(~flagged[ratings.user])
    return sha256(b"".join(own.tobytes() for own in (kept.user, kept.item, kept.value))).hexdigest()


def worst_case(dataset, attacks, cache, name, ratio, guard):
    """Each target's highest lift, the attack that first reached it, and its bound."""
    model, targets = defended(name, ratio, guard), dataset.targets["push"]
    clean, _ = measure_clean(dataset, model, TOP_K)
    worst = [{"hit_ratio": -1, "hit_ratio_bound": np.nan} for _ in targets]
    for attack, profiles in attacks.items():
        # No attack can do more to a target that is at its bound.
        keys = {
            at: f"{name} {ratio} {targets[at]} {trained_on(dataset, profiles[at], guard)}"
            for at, own in enumerate(worst)
            if own["hit_ratio"] != own["hit_ratio_bound"]
        }
        if new := [at for at, key in keys.items() if key not in cache]:
            few = replace(dataset, targets={"push": targets[new]})
            fakes = [profiles[at] for at in new]
            cell = measure_cell(few, model, "push", fakes, clean, TOP_K, "none")
            for at, figures in zip(new, pd.DataFrame(cell).to_dict("records"), strict=True):
                cache[keys[at]] = {n: figures[n] for n in ("hit_ratio", "hit_ratio_bound")}
        for at, key in keys.items():
            if cache[key]["hit_ratio"] > worst[at]["hit_ratio"]:
                worst[at] = cache[key] | {"attack": attack}
    before = pd.Series(clean["hit_ratio"], clean["target"])[dataset.train.items[targets]]
    return pd.DataFrame(worst).assign(lift=lambda rows: rows["hit_ratio"] - before.to_numpy())


def lifts(args):
    own = bench(args, args.targets)
    args.cache.mkdir(parents=True, exist_ok=True)
    with shelve.open(args.cache / "lifts") as cache:
        names = {attack: f"{attack} {args.targets}" for attack in args.attacks}
        for attack, name in names.items():
            if name not in cache:
                cache[name] = own.forge(DEFINITIONS.get(attack, attack), SIZE).profiles
        attacks = {attack: cache[name] for attack, name in names.items()}
        row("Model", "Defence", "Worst-case lift", "Removed", "Bound", "Most often worst")
        for model in args.models:
            for guard in [False, True][: 1 + args.guard]:
                for ratio in [None, *args.ratios]:
                    rows = worst_case(own.dataset, attacks, cache, model, ratio, guard)
                    lift, bound = rows["lift"].mean(), rows["hit_ratio_bound"].mean()
                    if not (guard or ratio):
                        plain = lift
                    label = " + ".join(["guard"] * guard + [f"cap {ratio}"] * bool(ratio))
                    figures = f"{lift:.3f}", f"{1 - lift / plain:.1%}", f"{bound:.3f}"
                    row(model, label or "none", *figures, rows["attack"].mode()[0])


def main():
    parts = {"cost": costs, "lift": lifts}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("ratings", nargs="+")
    parser.add_argument("--min-item-ratings", type=int, default=1)
    parser.add_argument(
        "--models", nargs="+", default=["mf", "user_knn", "item_knn", "als", "ease"]
    )
    parser.add_argument("--attacks", nargs="+", default=PUSHES)
    parser.add_argument("--ratios", nargs="*", type=float, default=[RATIO])
    parser.add_argument("--targets", type=int, default=20)
    parser.add_argument("--guard", action="store_true", help="also with guard, and with both")
    parser.add_argument("--cache", type=Path, default=Path("cap-cache"))
    args = parser.parse_args()
    with threadpool_limits(1):
        parts[args.part](args)


if __name__ == "__main__":
    main()
