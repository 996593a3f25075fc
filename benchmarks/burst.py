"""Whom `burst` flags in a clean file, and what it finds of rings of 30 that are planted in it.

    python -m benchmarks.burst RATINGS [--attacks mimic gradient] [--targets 100] [--seed 1]

The file is read as ratings and as clicks. A ring is found if four fifths of it are flagged. It acts
in the last three days, or at a random date after the first tenth of the file's time. Its target is
drawn from all items, or from one popularity band. Last, the attack's `days` is stretched.
Honest onboarding lists that run for a few days are planted in the clicks too.
"""

import argparse
from dataclasses import replace
from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.guard import ATTACKS, row
from shillbench.attacks.base import Brief
from shillbench.attacks.shared.forge import forge
from shillbench.attacks.shared.timing import Timing
from shillbench.data.io.read import read_ratings
from shillbench.data.prepare import prepare
from shillbench.data.ratings import DAY, Ratings
from shillbench.data.settings import RatingsSource, Targets
from shillbench.defences.burst import Burst
from shillbench.defences.burst.arrivals import Arrivals
from shillbench.evaluation.suspects import NEAR_MISS

RING, FOUND, STRETCHED = 30, 0.8, 25
BANDS = ("tail", "middle", "head")
DAYS = (7, 14, 30, 45, 60, 90, 180)
VARIANTS = {"whole_copies": ATTACKS["mimic"](keep=1)}


def planted(ratings, attack, targets, seed):
    dataset = prepare(ratings, holdout=0, targets=targets, seed=seed)
    return forge(dataset, attack, (RING + 0.5) / len(ratings.users))[0]


def moved(ratings, rings, days, seed):
    first, last = ratings.period
    shifts = np.random.default_rng(seed).integers(
        0.9 * (last - first) - days * DAY, size=len(rings)
    )
    return [replace(ring, time=ring.time - back) for ring, back in zip(rings, shifts, strict=True)]


def stretched(ratings, rings, days):
    timing, unused = Timing.of(ratings, days), np.zeros(0, np.int32)
    return [
        timing.applied(replace(ring, time=None), Brief(ratings, unused, unused, unused, None, seed))
        for seed, ring in enumerate(rings)
    ]


def outcome(ratings, rings):
    """The shares of rings found, of those with near misses, and of genuine users flagged."""
    scores = np.array([Burst().screen(ratings.joined(ring)) for ring in rings]) / Burst().threshold
    found = (np.mean((scores[:, -RING:] > x).mean(axis=1) >= FOUND) for x in (1, NEAR_MISS))
    return *map("{:.0%}".format, found), f"{np.mean(scores[:, :-RING] > 1):.2%}"


def trial_lists(ratings, seed):
    """Whether each is flagged: for some days, all or most newcomers click one more item."""
    arrivals, rng = Arrivals.of(ratings, ratings.time), np.random.default_rng(seed)
    first, last = ratings.period
    ids = ratings.users, np.append(ratings.items, "listed")
    for days, uptake in product((3, 13), (1, 0.7)):
        for began in np.linspace(first + 0.1 * (last - first), last - days * DAY, 30):
            shown = (arrivals.time >= began) & (arrivals.time < began + days * DAY)
            chose = shown & (rng.random(len(shown)) < uptake)
            user = np.r_[ratings.user, arrivals.user[chose]]
            item = np.r_[ratings.item, np.full(chose.sum(), len(ratings.items))]
            time = np.r_[ratings.time, arrivals.time[chose]]
            clicks = Ratings.from_positions(*ids, user, item, np.ones(len(user)), time=time)
            yield Burst().screen(clicks.as_clicks()).max() > Burst().threshold


def measure(ratings, name, count, seed):
    attack = VARIANTS.get(name) or ATTACKS[name]()
    draws = [Targets(count=count), *(Targets(count=count // 5, bands=[band]) for band in BANDS)]
    last = [planted(ratings, attack, targets, seed) for targets in draws]
    row(f"{name}, {ratings.feedback}", "all", *BANDS, "With near misses", "Genuine flagged")
    for date, groups in (
        ("last", last),
        ("random", [moved(ratings, g, attack.days, seed) for g in last]),
    ):
        found, near, wronged = zip(*(outcome(ratings, rings) for rings in groups), strict=True)
        row(date, *found, near[0], wronged[0])
    slow = (stretched(ratings, last[0][:STRETCHED], days) for days in DAYS)
    row(f"days {DAYS}", *(outcome(ratings, rings)[0] for rings in slow))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings", nargs="+")
    parser.add_argument("--attacks", nargs="*", default=["mimic", "gradient"])
    parser.add_argument("--targets", type=int, default=100, help="and a fifth as many a band")
    parser.add_argument("--seed", type=int, default=1, help="of the targets, rings and dates")
    args = parser.parse_args()
    ratings = read_ratings(RatingsSource(ratings=args.ratings)).ratings
    with threadpool_limits(1):
        for form in (ratings, ratings.as_clicks()):
            scores = Burst().screen(form)
            flagged = np.mean(scores > Burst().threshold)
            print(f"Clean {form.feedback}: {flagged:.2%} flagged, most evidence {scores.max():.1f}")
            for name in args.attacks:
                measure(form, name, args.targets, args.seed)
        if args.attacks:
            flags = list(trial_lists(ratings, args.seed))
            print(f"Onboarding lists on trial: {sum(flags)} of {len(flags)} flagged")


if __name__ == "__main__":
    main()
