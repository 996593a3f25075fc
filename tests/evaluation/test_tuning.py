from dataclasses import dataclass, replace

import numpy as np
import pytest

from shillbench.config.plan import Plan
from shillbench.core.components import describe
from shillbench.core.errors import InputError
from shillbench.data.prepare import prepare
from shillbench.data.settings import Targets
from shillbench.evaluation.tuning import tune
from shillbench.models.base import Fit, Model
from tests.samples import random_ratings

FITTED = []


@dataclass
class Same(Fit):
    row: np.ndarray

    def scores(self, users):
        return np.tile(self.row, (len(users), 1))


class Constant(Model):
    rating: float = 0
    unused: int = 0

    def fit(self, ratings, seed):
        FITTED.append(set(zip(ratings.user.tolist(), ratings.item.tolist(), strict=True)))
        return Same(np.full(len(ratings.items), self.rating))


class Popular(Model):
    predicts_ratings = False

    sign: int = 1

    def fit(self, ratings, seed):
        return Same(self.sign * ratings.liked().item_count)


@pytest.fixture
def dataset():
    return prepare(random_ratings(0, density=0.6), targets=Targets(count=2))


def tuned(dataset, model, **grid):
    component = describe(model, f"{__name__}:{type(model).__name__}", model.model_dump())
    return tune(dataset, component, grid)


def test_the_lowest_error_wins_and_then_the_earliest(dataset):
    found = tuned(dataset, Constant(), rating=[1, 3.5, 5], unused=[2, 1])
    assert (found["chosen"], found["metric"]) == ({"rating": 3.5, "unused": 2}, "rmse")
    assert len(found["candidates"]) == 6
    for candidate in found["candidates"]:
        errors = dataset.train.value - candidate["settings"]["rating"]
        assert candidate["score"] == pytest.approx(np.mean(errors**2) ** 0.5, abs=0.02)


def test_a_model_that_only_ranks_is_judged_by_ndcg(dataset):
    found = tuned(dataset, Popular(), sign=[-1, 1, 0])
    assert (found["chosen"], found["metric"]) == ({"sign": 1}, "ndcg@10")


def test_each_training_rating_is_left_out_once_and_the_holdout_is_never_seen(dataset):
    FITTED.clear()
    found = tuned(dataset, Constant(), rating=[3])
    train = set(zip(dataset.train.user.tolist(), dataset.train.item.tolist(), strict=True))
    assert set().union(*FITTED) == train
    assert sorted(pair for seen in FITTED for pair in train - seen) == sorted(train)
    assert tuned(replace(dataset, test=None), Constant(), rating=[3]) == found


def test_too_few_ratings_are_refused(dataset):
    disliked = replace(dataset, train=dataset.train.where(dataset.train.value < 3))
    with pytest.raises(InputError, match="too few training ratings to pick sign"):
        tuned(disliked, Popular(), sign=[1, -1])


def test_chiron_tunes_lambda_unless_it_is_given(dataset):
    sweep = {"models": ["chiron", "given"]}
    models = Plan.of({"models": {"given": {"use": "chiron", "lambda": 0.2}}, "sweep": sweep}).models
    assert models["given"]["tune"] == {}
    found = tune(dataset, models["chiron"]["model"], models["chiron"]["tune"])
    assert len({candidate["score"] for candidate in found["candidates"]}) == 5
