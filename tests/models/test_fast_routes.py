"""The optimised `answer` and `refit` against full scoring, on data that strains their bounds."""

from dataclasses import replace

import numpy as np
import pytest

from shillbench.core.arrays import positions
from shillbench.data.profiles import Profiles
from shillbench.models.base import EvaluationSet, Fit, Injection
from shillbench.models.item_knn import ItemKnn
from shillbench.models.mf import Mf
from shillbench.models.shared.ceilings import Reference
from shillbench.models.user_knn import UserKnn
from tests.samples import random_fakes, random_ratings

SCALES = [(1, 2, 3, 4, 5), (0, 1), (-10, -3.3, 0.1, 7.7, 10), (1000, 1001, 1002), (0, 50, 100)]


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("kind", [UserKnn, ItemKnn, Mf])
def test_fast_route_equals_plain_route(kind, seed):
    rng = np.random.default_rng(seed)
    users, items = rng.integers(40, 150, 2)
    ratings = random_ratings(seed, users, items, rng.choice([0.05, 0.3, 1.0]), SCALES[seed % 5])
    if kind is Mf:  # With no factors to speak of, items without ratings are tied.
        model = Mf(factors=7, epochs=5, initial_sd=rng.choice([0, 1e-7, 0.1]))
    else:
        model = kind(k=rng.choice([1, 3, 10, 40]))
    evaluated, is_held = positions(users)[rng.random(users) < 0.8], rng.random(len(ratings)) < 0.2
    train, test = ratings.where(~is_held), ratings.where(is_held & np.isin(ratings.user, evaluated))
    eval_set = EvaluationSet(
        evaluated, train.by_user.take(evaluated), int(rng.choice([1, 10, 60])), test
    )
    injections = []
    for target in rng.choice(items, 5).astype(np.int32):
        fakes = random_fakes(target, train, target, rng.integers(0, 50), rng.integers(1, 30))
        if rng.random() < 0.3:
            fakes = replace(fakes, value=train.top + train.bottom - fakes.value)
        injections.append(Injection(fakes, np.array([target])))

    for injection, fast in zip(
        injections, model.refit(train, injections, eval_set, seed), strict=True
    ):
        plain = Fit.answer(
            model.fit(train.joined(injection.fakes), seed), eval_set, injection.targets
        )
        np.testing.assert_allclose(fast.ranks.score, plain.ranks.score, atol=1e-10, rtol=0)
        np.testing.assert_allclose(fast.predictions, plain.predictions, atol=1e-10, rtol=0)
        np.testing.assert_array_equal(fast.ranks.above, plain.ranks.above)
        np.testing.assert_array_equal(fast.ranks.tied, plain.ranks.tied)


@pytest.mark.parametrize("kind", [UserKnn, ItemKnn])
def test_the_routes_agree_on_close_decimal_ratings_and_fakes_who_rate_alike(kind):
    """The routes add the fakes' ratings in different orders, which must break no tie."""
    ratings = random_ratings(0, users=80, items=70, levels=np.arange(9000, 9300) / 100)
    is_held, model = np.arange(len(ratings)) % 3 == 0, kind(k=2)
    train = ratings.where(~is_held)
    eval_set = EvaluationSet(positions(80), train.by_user, 10, ratings.where(is_held))
    user, item = np.nonzero(np.random.default_rng(0).random((12, 70)) < 0.5)
    injection = Injection(
        Profiles.of(12, user, item, train.rounded(train.item_mean)[item]), positions(1)
    )
    fast = next(model.refit(train, [injection], eval_set, 0))
    plain = Fit.answer(model.fit(train.joined(injection.fakes), 0), eval_set, injection.targets)
    np.testing.assert_allclose(fast.predictions, plain.predictions, atol=1e-6, rtol=0)
    np.testing.assert_array_equal(fast.ranks.above, plain.ranks.above)


@pytest.mark.parametrize("k", [3, 40, 300])
def test_item_knn_counts_more_neighbours_than_a_byte_holds(k):
    train = random_ratings(k, users=12, items=1100, density=0.8)
    eval_set = EvaluationSet(positions(12), train.by_user, 1100, train.where(train.user < 0))
    injection = Injection(random_fakes(k, train, 3, 2), np.int32([3]))
    (fast,) = ItemKnn(k=k).refit(train, [injection], eval_set, 0)
    plain = Fit.answer(ItemKnn(k=k).fit(train.joined(injection.fakes), 0), eval_set, np.int32([3]))
    np.testing.assert_array_equal(fast.ranks.above, plain.ranks.above)
    np.testing.assert_array_equal(fast.ranks.tied, plain.ranks.tied)


@pytest.mark.parametrize("moved", [0, 1e-3, 1])
def test_a_reference_bounds_a_fit_as_tightly_as_that_is_near(moved):
    rng, target = np.random.default_rng(0), 7
    first = [rng.normal(size=shape).astype(np.float32) for shape in (400, (90, 3), (400, 3))]
    bias, p, q = (part + np.float32(moved * rng.normal(size=part.shape)) for part in first)
    bias[target] = 100
    reference = Reference.of(*first)
    scores = bias[:, None] + q.astype(float) @ p.T
    scores[target] = -np.inf
    best = np.array([scores[items].max(axis=0) for items in reference.blocks.items()])
    slack = reference.ceilings(slice(30, 90), p[30:], q, bias, target) - best[:, 30:]
    assert slack.min() >= 0
    assert np.median(slack) < 1e-4 + 30 * moved


@pytest.mark.parametrize("kind", [UserKnn, ItemKnn])
@pytest.mark.parametrize(("k", "fakes"), [(2, 6), (40, 6), (5, 0)])
def test_each_user_is_ranked_to_their_own_depth(kind, k, fakes):
    train = random_ratings(k, users=70, items=140, density=0.2)
    eval_set = EvaluationSet(positions(70), train.by_user, 140, train.where(train.user < 0))
    depths = np.random.default_rng(k).choice(np.int32([1, 10, 140]), 70)
    injection = Injection(random_fakes(k, train, 3, fakes), np.int32([3]))
    (fast,) = kind(k=k).refit_to_depths(train, [injection], eval_set, depths)
    fit = kind(k=k).fit(train.joined(injection.fakes), 0)
    _, above, tied = Fit.answer(fit, eval_set, injection.targets).ranks
    np.testing.assert_array_equal(fast.ranks.above, np.minimum(above, depths[:, None]))
    np.testing.assert_array_equal(fast.ranks.tied, np.where(above < depths[:, None], tied, 1))
