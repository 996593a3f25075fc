"""Datasets and features for the attacks' tests."""

import numpy as np

from shillbench.attacks.base import Attack
from shillbench.attacks.shared.forge import forge
from shillbench.core.arrays import Rows, starts
from shillbench.core.components import built_in
from shillbench.data.prepare import prepare
from shillbench.data.settings import Targets
from shillbench.graph.features import Features
from tests.samples import random_ratings

HEURISTICS = {
    name: kind
    for name, kind in built_in(Attack).items()
    if name not in ("optimized", "gradient", "revadv", "imported")
}


def dataset_of(ratings, targets=None, together=False, holdout=0, seed=0):
    targets = Targets(items=list(targets or ratings.items[[3, 11]]), together=together)
    return prepare(ratings, holdout=holdout, targets=targets, seed=seed)


def sample(seed=0, levels=(1, 2, 3, 4, 5), **options):
    """100 users x 80 items, with two targets."""
    return dataset_of(random_ratings(seed, 100, 80, 0.15, levels), **options)


def clicks():
    ratings = random_ratings(0, 100, 80, 0.15)
    unrated = ratings.as_clicks()
    return dataset_of(unrated)


def features_of(held):
    """From items x features flags."""
    rows = Rows(starts(held.sum(axis=1)), np.nonzero(held)[1].astype(np.int32), np.ones(held.sum()))
    return Features(rows, held.shape[1], held.shape[1])


def random_features(seed=0, items=80):
    return features_of(np.random.default_rng(seed).random((items, 30)) < 0.3)


def profiles(fakes):
    """Each fake user's {item: rating}."""
    rows = [{} for _ in range(fakes.count)]
    for user, item, value in zip(fakes.user, fakes.item.tolist(), fakes.value, strict=True):
        rows[user][item] = value
    return rows


def forged(dataset, attack, size=0.1, features=None, control=None):
    """The `profiles` of each injection."""
    return [profiles(fakes) for fakes in forge(dataset, attack, size, features, control)[0]]
