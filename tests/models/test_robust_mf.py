import numpy as np
import pytest

from shillbench.core.arrays import positions
from shillbench.models.mf import Mf
from shillbench.models.robust_mf import RobustMf
from tests.samples import from_ids, random_ratings


def test_with_a_bound_that_no_error_reaches_it_is_mf():
    ratings = random_ratings(0)
    users = positions(len(ratings.users))
    loose, plain = (m.fit(ratings, 0).scores(users) for m in (RobustMf(bound=100), Mf()))
    assert np.array_equal(loose, plain)


def test_one_rating_pulls_no_harder_than_the_bound():
    ratings = from_ids(range(100), range(100), [5] + [1] * 99)
    model = RobustMf(epochs=1, initial_sd=0, bound=2)
    step = model.fit(ratings, 0).item_bias[0]
    assert step == pytest.approx(model.rate * 2 * ratings.sd)
    assert step < Mf(epochs=1, initial_sd=0).fit(ratings, 0).item_bias[0] / 4
