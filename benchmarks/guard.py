"""What `guard` leaves of each attack, what it costs genuine users, and how long it takes.

    python -m benchmarks.guard {clean,lift,time,robust} RATINGS... [--clicks] [--models mf ...]
        [--attacks mimic ...] [--targets 50]
        [--mapping FILE --graph FILE --features none categorical ...]

clean: users flagged and RMSE lost with no attack, over five splits and in the whole file.
lift: each attack's mean lift over the targets at size 2.5%, without and with the defence.
time: the processor time of a defended mf cell against an undefended one.
robust: robust_mf beside mf, with no detector.
"""

import argparse
from time import process_time

import numpy as np
from threadpoolctl import threadpool_limits

from shillbench.attacks.base import Attack
from shillbench.attacks.shared.forge import forge
from shillbench.core.components import built_in
from shillbench.data.io.read import read_ratings
from shillbench.data.prepare import prepare
from shillbench.data.settings import RatingsSource, Targets
from shillbench.defences.guard import Guard
from shillbench.defences.shared.defended import defend
from shillbench.evaluation.cell import measure_cell
from shillbench.evaluation.clean import measure_clean
from shillbench.graph.extract import extract
from shillbench.graph.read import read_graph
from shillbench.graph.settings import FeatureRules, GraphSource
from shillbench.models.base import Model

SIZE, TOP_K = 0.025, [10]
ATTACKS, MODELS = built_in(Attack), built_in(Model)
PLAIN = ("random", "average", "love_hate", "bandwagon")
HARD = {
    "average_over_popular": ATTACKS["average_over_popular"](),
    "average, target_shift 0.5": ATTACKS["average"](target_shift=0.5),
    "optimized": ATTACKS["optimized"](),
    "gradient": ATTACKS["gradient"](),
    "power_user": ATTACKS["power_user"](),
    "average_over_popular, fillers genuine": ATTACKS["average_over_popular"](fillers="genuine"),
    "power_user, noise 0.5": ATTACKS["power_user"](noise=0.5),
    "mimic": ATTACKS["mimic"](),
    "mimic, noise 0.5": ATTACKS["mimic"](noise=0.5),
}
SCREENED = {}


class RememberingGuard(Guard):
    """All models meet the same injections, which are screened only once."""

    def screen(self, ratings, features=None):
        key = hash((ratings.item.tobytes(), ratings.value.tobytes()))
        if key not in SCREENED:
            SCREENED[key] = super().screen(ratings)
        return SCREENED[key]


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def clean_costs(split, features, args):
    def flagged(dataset):
        return f"{np.mean(Guard().screen(dataset.train) > Guard().threshold):.2%}"

    row("Seed", "Users flagged", *(f"RMSE lost, {name}" for name in args.models))
    for seed in range(5):
        dataset, lost = split(seed), []
        for model in (MODELS[name]() for name in args.models):
            plain, guarded = (
                measure_clean(dataset, each, TOP_K)[0] for each in (model, defend(model, Guard()))
            )
            lost.append(f"{guarded['rmse'][0] - plain['rmse'][0]:.4f}")
        row(str(seed), flagged(dataset), *lost)
    row("No holdout", flagged(split(0, holdout=0)))


def lifts(split, features, args):
    dataset = split(0)
    pairs = [(MODELS[name](), defend(MODELS[name](), RememberingGuard())) for name in args.models]
    pairs = [[(model, measure_clean(dataset, model, TOP_K)[0]) for model in pair] for pair in pairs]
    cases = [(name, ATTACKS[name](), kind) for kind in features for name in PLAIN]
    cases += [(name, attack, "none") for name, attack in HARD.items() if "none" in features]
    cases = [case for case in cases if case[0] in (args.attacks or case[:1])]
    row("Attack", "Features", *args.models, "Fakes flagged", "Genuine flagged", "At most")
    for name, attack, kind in cases:
        fakes, cells = forge(dataset, attack, SIZE, features[kind])[0], []
        for pair in pairs:
            plain, guarded = (
                measure_cell(dataset, model, "push", fakes, clean, TOP_K) for model, clean in pair
            )
            before, after = plain["lift"].mean(), guarded["lift"].mean()
            removed = f" ({1 - after / before:.0%})" if before >= 0.05 else ""
            cells.append(f"{before:z.3f} → {after:z.3f}{removed}")
        caught, wronged = guarded["fakes_flagged"], guarded["genuine_flagged"]
        row(
            name,
            kind,
            *cells,
            *map("{:.2%}".format, (caught.mean(), wronged.mean(), wronged.max())),
        )


def times(split, features, args):
    dataset, plain = split(0), MODELS["mf"]()
    fakes, _ = forge(dataset, ATTACKS["average"](), SIZE)
    pair = [plain, defend(plain, Guard())]
    cleans = [measure_clean(dataset, model, TOP_K)[0] for model in pair]
    seconds = np.zeros((3, 2))
    for repeat, which in np.ndindex(seconds.shape):
        began = process_time()
        measure_cell(dataset, pair[which], "push", fakes, cleans[which], TOP_K)
        seconds[repeat, which] = process_time() - began
    undefended, defended = np.median(seconds, axis=0)
    print(f"Undefended {undefended:.2f} s, defended {defended:.2f} s: {defended / undefended:.2f}x")


def bounded(split, features, args):
    dataset = split(0)
    attacks = [forge(dataset, ATTACKS[name](), SIZE)[0] for name in ("average", "love_hate")]
    row("Model", "RMSE with no attack", "Lift, average", "Lift, love_hate")
    for name in ("mf", "robust_mf"):
        model = MODELS[name]()
        clean = measure_clean(dataset, model, TOP_K)[0]
        cells = [measure_cell(dataset, model, "push", fakes, clean, TOP_K) for fakes in attacks]
        row(name, f"{clean['rmse'][0]:.3f}", *(f"{cell['lift'].mean():.3f}" for cell in cells))


def main():
    parts = {"clean": clean_costs, "lift": lifts, "time": times, "robust": bounded}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("ratings", nargs="+")
    parser.add_argument("--clicks", action="store_true", help="take every rating as a click")
    parser.add_argument("--models", nargs="*", default=["mf", "user_knn", "item_knn"])
    parser.add_argument("--attacks", nargs="+", help="only these rows of `lift`")
    parser.add_argument("--targets", type=int, default=50)
    parser.add_argument("--mapping")
    parser.add_argument("--graph")
    parser.add_argument("--features", nargs="+", default=["none"], help="the feature types")
    args = parser.parse_args()

    ratings = read_ratings(RatingsSource(ratings=args.ratings)).ratings
    ratings = ratings.as_clicks() if args.clicks else ratings
    described, features = None, dict.fromkeys(args.features)
    if args.graph:
        source = GraphSource(mapping=args.mapping, graph=args.graph)
        graph = read_graph(source, ratings.items, "downloads")
        described = graph.described()
        for kind in features.keys() - {"none"}:
            features[kind] = extract(graph, ratings.items, FeatureRules(), kind, 1)

    def split(seed, **options):
        targets = Targets(count=args.targets)
        return prepare(ratings, described=described, targets=targets, seed=seed, **options)

    with threadpool_limits(1):
        parts[args.part](split, features, args)


if __name__ == "__main__":
    main()
