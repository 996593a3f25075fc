from dataclasses import replace

import numpy as np
import pytest

from shillbench.core.components import describe
from shillbench.data.prepare import prepare
from shillbench.data.settings import Targets
from shillbench.evaluation.tuning import tune
from shillbench.models.base import Iterative
from shillbench.models.shared.factors import FactorFit
from tests.samples import random_ratings

RUNS = []


class Scripted(Iterative):
    """After n epochs it predicts the mean rating plus errors[n - 1] plus `offset`."""

    epochs: int = 1
    errors: list[float]
    offset: float = 0

    def checkpoints(self, ratings, seed, epochs):
        RUNS.append(ratings)
        users, items = map(np.zeros, ratings.shape)
        for count in epochs:
            bias = items + ratings.mean + self.errors[count - 1] + self.offset
            yield FactorFit(users, bias, users[:, None], items[:, None])


@pytest.fixture
def dataset():
    return prepare(random_ratings(0, users=200, density=0.6), targets=Targets(count=2))


def tuned(dataset, errors, first=1, **grid):
    RUNS.clear()
    model = Scripted(errors=errors)
    component = describe(model, f"{__name__}:Scripted", model.model_dump())
    return tune(dataset, component, {"epochs": [first, *range(1, len(errors) + 1)], **grid})


def epochs_tried(found):
    return [candidate["settings"]["epochs"] for candidate in found["candidates"]]


def test_one_run_stops_after_three_counts_without_a_gain(dataset):
    found = tuned(dataset, [1.5, 0.5, 1, 1, 1, 0, 0])
    assert found["chosen"] == {"epochs": 2}
    assert epochs_tried(found) == [1, 2, 3, 4, 5]
    assert len(RUNS) == found["folds"] == 1


def test_a_plateau_before_the_first_listed_count_does_not_stop_it(dataset):
    errors = [1, 1, 1, 1, 1, 0]
    assert tuned(dataset, errors)["chosen"] == {"epochs": 1}
    assert tuned(dataset, errors, first=6)["chosen"] == {"epochs": 6}


def test_each_combination_of_other_settings_has_its_own_run(dataset):
    found = tuned(dataset, [1.5, 1, 1.5], offset=[0, -1, 0.5])
    assert found["chosen"] == {"epochs": 2, "offset": -1}
    assert len(RUNS) == 3


def test_it_validates_on_a_sixth_of_the_training_ratings_and_never_on_the_holdout(dataset):
    found = tuned(replace(dataset, test=None), [0])
    (fitted,) = RUNS
    pairs = [each.user * 1000 + each.item for each in (dataset.train, fitted)]
    rest = dataset.train.value[~np.isin(*pairs)]
    assert len(rest) + len(fitted) == len(dataset.train)
    assert len(rest) / len(dataset.train) == pytest.approx(1 / 6, abs=0.03)
    assert found["candidates"][0]["score"] == pytest.approx(
        np.mean((rest - fitted.mean) ** 2) ** 0.5
    )
