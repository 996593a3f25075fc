"""Semantic pools, their popularity control, and the notes on them."""

import numpy as np
import pytest

from shillbench.attacks.shared.forge import forge
from tests.attacks.cases import HEURISTICS, dataset_of, features_of, forged, random_features, sample
from tests.samples import random_ratings


def pool(dataset, name, features, control=None, injection=0):
    """With `fillers: all`, a profile is its whole pool."""
    attack = HEURISTICS[name](fillers="all")
    target = dataset.targets["push"][injection]
    return sorted(forged(dataset, attack, 1e-9, features, control)[injection][0].keys() - {target})


@pytest.mark.parametrize("seed", range(3))
def test_the_similar_quarter_and_the_rest(seed):
    held = np.random.default_rng(seed).random((80, 30)) < 0.3
    cosine = held @ held[3].astype(float) / np.sqrt(held.sum(axis=1) * held[3].sum())
    similar, rest = (pool(sample(), name, features_of(held)) for name in ("random", "love_hate"))
    assert len(similar) == 20
    assert sorted([3, *similar, *rest]) == list(range(80))
    assert cosine[similar].min() >= cosine[rest].max() - 1e-12


@pytest.mark.parametrize("name", sorted(HEURISTICS.keys() - {"love_hate"}))
def test_fillers_come_from_the_declared_pool(name):
    kind, features = HEURISTICS[name], random_features()
    attack = kind(**{"selected": 0} if "selected" in kind.names() else {})
    used = {item for profile in forged(sample(), attack, 1, features)[0] for item in profile} - {3}
    assert used
    assert used <= set(pool(sample(), "love_hate" if name == "segment" else "random", features))


def test_a_draw_breaks_ties_and_featureless_targets_are_noted():
    held = np.ones((80, 1), bool)
    held[3] = False
    first, second = (pool(sample(), "random", features_of(held), None, n) for n in (0, 1))
    assert len(set(first) & set(second)) < 12
    assert max(first) > 40
    notes = forge(sample(), HEURISTICS["random"](), 0.1, features_of(held))[1]
    assert notes == {
        "i00003": {"short_pool": False, "no_features": True},
        "i00011": {"short_pool": False, "no_features": False},
    }


@pytest.mark.parametrize(
    ("name", "fillers", "short"),
    [
        ("random", 20, False),
        ("random", 21, True),
        ("random", "all", False),
        ("love_hate", 21, False),
        ("bandwagon", 22, False),
        ("average_over_popular", 5, True),
    ],
)
def test_a_short_pool_is_used_whole_and_noted(name, fillers, short):
    fakes, notes = forge(sample(), HEURISTICS[name](fillers=fillers), 0.1, random_features())
    assert notes["i00003"]["short_pool"] is short
    if fillers != "all":
        assert (len(fakes[0].item) < 10 * (fillers + 1)) is short


def test_the_control_is_as_popular_as_the_pool_and_has_lost_its_meaning():
    ratings, rng = random_ratings(0, 300, 800, 0.1), np.random.default_rng(0)
    dataset, count = dataset_of(ratings), ratings.item_count
    # One genre, which the target has, and which leans towards unpopular items.
    genre = rng.random(800) < np.where(count < np.median(count), 0.4, 0.1)
    genre[3] = True
    features = features_of(genre[:, None])
    own, control = (pool(dataset, "random", features, each) for each in (None, "popularity"))
    assert count[own].mean() < 0.8 * count.mean()
    assert len(control) == len(own)
    assert count[control].mean() == pytest.approx(count[own].mean(), rel=0.04)
    assert genre[own].mean() > 0.9
    assert genre[control].mean() < 0.45
    rest = pool(dataset, "love_hate", features, "popularity")
    assert sorted([3, *control, *rest]) == list(range(800))
    segment = HEURISTICS["segment"](fillers=100, selected=1)
    assert forged(dataset, segment, 1e-9, features, "popularity")[0][0].keys() - {3} <= set(control)
