"""The optimised `answer` and `refit` against full scoring, on data that strains their bounds."""

from dataclasses import replace

import numpy as np
import pytest

from shillbench.core.arrays import positions
from shillbench.data.profiles import Profiles
from shillbench.models.base import EvaluationSet, Fit, Injection
from shillbench.models.item_knn import ItemKnn
from shillbench.models.mf import Mf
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
    for target in rng.choice(items, 4).astype(np.int32):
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
