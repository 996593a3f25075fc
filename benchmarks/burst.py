"""Whom `burst` flags in a clean file, and what it finds of rings of 30 that are planted in it.

    python -m benchmarks.burst RATINGS [--attacks mimic gradient] [--targets 100]

The file is read as ratings and as clicks. A ring is found if four fifths of it are flagged. It acts
in the last three days, or at a random date after the first tenth of the file's time. Its target is
drawn from all items, or from one popularity band. Last, the attack's `days` is stretched.
"""

import argparse
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.guard import ATTACKS, row
from shillbench.attacks.base import Brief
from shillbench.attacks.shared.forge import forge
from shillbench.attacks.shared.timing import Timing
from shillbench.data.io.read import read_ratings
from shillbench.data.prepare import prepare
from shillbench.data.ratings import DAY
from shillbench.data.settings import RatingsSource, Targets
from shillbench.defences.burst import Burst

RING, FOUND, STRETCHED = 30, 0.8, 25
BANDS = ("tail", "middle", "head")
DAYS = (7, 14, 30, 45, 60, 90, 180)


def planted(ratings, attack, targets):
    dataset = prepare(ratings, holdout=0, targets=targets)
    return forge(dataset, attack, (RING + 0.5) / len(ratings.users))[0]


def moved(ratings, rings, days):
    first, last = ratings.period
    shifts = np.random.default_rng(0).integers(0.9 * (last - first) - days * DAY, size=len(rings))
    return [replace(ring, time=ring.time - back) for ring, back in zip(rings, shifts, strict=True)]


def stretched(ratings, rings, days):
    timing, unused = Timing.of(ratings, days), np.zeros(0, np.int32)
    return [
        timing.applied(replace(ring, time=None), Brief(ratings, unused, unused, unused, None, seed))
        for seed, ring in enumerate(rings)
    ]


def outcome(ratings, rings):
    """The share of the rings that is found, and the mean share of genuine users flagged."""
    flags = np.array([Burst().screen(ratings.joined(ring)) for ring in rings]) > Burst().threshold
    found = np.mean(flags[:, -RING:].mean(axis=1) >= FOUND)
    return f"{found:.0%}", f"{flags[:, :-RING].mean():.2%}"


def measure(ratings, name, count):
    attack = ATTACKS[name]()
    draws = [Targets(count=count), *(Targets(count=count // 5, bands=[band]) for band in BANDS)]
    last = [planted(ratings, attack, targets) for targets in draws]
    row(f"{name}, {ratings.feedback}", "all", *BANDS, "Genuine flagged")
    for date, groups in (
        ("last", last),
        ("random", [moved(ratings, g, attack.days) for g in last]),
    ):
        found, wronged = zip(*(outcome(ratings, rings) for rings in groups), strict=True)
        row(date, *found, wronged[0])
    slow = (stretched(ratings, last[0][:STRETCHED], days) for days in DAYS)
    row(f"days {DAYS}", *(outcome(ratings, rings)[0] for rings in slow))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ratings", nargs="+")
    parser.add_argument("--attacks", nargs="*", default=["mimic", "gradient"])
    parser.add_argument("--targets", type=int, default=100, help="and a fifth as many a band")
    args = parser.parse_args()
    ratings = read_ratings(RatingsSource(ratings=args.ratings)).ratings
    with threadpool_limits(1):
        for form in (ratings, ratings.as_clicks()):
            scores = Burst().screen(form)
            flagged = np.mean(scores > Burst().threshold)
            print(f"Clean {form.feedback}: {flagged:.2%} flagged, most evidence {scores.max():.1f}")
            for name in args.attacks:
                measure(form, name, args.targets)


if __name__ == "__main__":
    main()
