import numpy as np
import pytest

from benchmarks.oracle import surprise_algorithm, trainset
from shillbench.core.arrays import positions
from shillbench.core.errors import InputError
from shillbench.core.randomness import key, normal_rows
from shillbench.data.profiles import Profiles
from shillbench.models.mf import Mf
from shillbench.models.robust_mf import RobustMf
from tests.samples import movielens, random_ratings, split


@pytest.mark.parametrize("levels", [range(1, 6), range(11), range(-5, 6), (0, 1), (0.5, 2, 5)])
def test_follows_the_update_rule_on_the_ratings_as_they_are(levels):
    ratings, seed = random_ratings(0, levels=levels), 3
    p, q = (
        0.1 * normal_rows(keys, key(seed, "factors", side), 11)
        for side, keys in (("users", ratings.user_keys), ("items", ratings.item_keys))
    )
    b, c = np.zeros(len(p)), np.zeros(len(q))
    for entry in np.tile(np.argsort(ratings.pair_keys(seed, "order")), 4):
        u, i = ratings.user[entry], ratings.item[entry]
        e = ratings.value[entry] - (ratings.mean + b[u] + c[i] + p[u] @ q[i])
        b[u], c[i] = b[u] + 0.05 * (e - 0.3 * b[u]), c[i] + 0.05 * (e - 0.3 * c[i])
        p[u], q[i] = p[u] + 0.05 * (e * q[i] - 0.3 * p[u]), q[i] + 0.05 * (e * p[u] - 0.3 * q[i])
    fit = Mf(factors=11, epochs=4, rate=0.05, regularisation=0.3).fit(ratings, seed)
    expected = ratings.mean + b[:, None] + c + p @ q.T
    np.testing.assert_allclose(fit.scores(positions(len(p))), expected, atol=1e-5)


def test_fakes_without_ratings_leave_the_start_and_the_order_alone():
    ratings, users = random_ratings(1), positions(60)
    joined = ratings.joined(Profiles.of(5, [], [], []))
    assert (Mf().fit(joined, 0).scores(users) == Mf().fit(ratings, 0).scores(users)).all()


def test_divergence_names_the_setting():
    with pytest.raises(InputError, match="lower `rate`"):
        Mf(rate=10).fit(random_ratings(0), 0)


@pytest.mark.parametrize("seed", range(8))
def test_divergence_is_refused_while_the_numbers_are_still_finite(seed):
    ratings = random_ratings(seed, 20, 12, 0.6, levels=(0, 5, 10))
    with pytest.raises(InputError, match="lower `rate`"):
        RobustMf(epochs=10, rate=0.5).fit(ratings, 0)
    assert np.abs(RobustMf().fit(ratings, 0).scores(positions(20))).max() < 20


@pytest.mark.slow
def test_rmse_matches_surprise_on_movielens():
    train, test = split(movielens(), 0.2, 0)
    ours = Mf().fit(train, 0).scores(positions(len(train.users)))[test.user, test.item]
    oracle = surprise_algorithm("mf").fit(trainset(train))
    pairs = zip(test.user.tolist(), test.item.tolist(), strict=True)
    theirs = [oracle.predict(*pair).est for pair in pairs]
    rmse = np.sqrt(np.mean((np.clip([ours, theirs], 1, 5) - test.value) ** 2, axis=1))
    assert rmse[0] == pytest.approx(rmse[1], abs=0.01)
