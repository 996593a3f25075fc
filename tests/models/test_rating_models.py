"""baseline, slope_one, nmf, pmf and bpmf against Surprise and against their formulas."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.oracle import surprise_algorithm, trainset
from shillbench.core.arrays import positions
from shillbench.core.randomness import key, uniform_rows
from shillbench.models.baseline import Baseline
from shillbench.models.bpmf import Bpmf, Prior, draw_prior, posterior
from shillbench.models.nmf import Nmf
from shillbench.models.pmf import Pmf
from shillbench.models.slope_one import SlopeOne
from tests.samples import from_ids, random_ratings, split


def scores(model, ratings):
    return model.fit(ratings, 0).scores(positions(len(ratings.users)))


def estimates(algorithm, ratings):
    users, items = map(range, ratings.shape)
    return np.array([[algorithm.predict(u, i, clip=False).est for i in items] for u in users])


def rmse(table, test):
    return np.sqrt(np.mean((table[test.user, test.item] - test.value) ** 2))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("name", "model"), [("baseline", Baseline()), ("slope_one", SlopeOne())])
def test_equal_to_surprise(name, model, seed):
    ratings = random_ratings(seed)
    theirs = estimates(surprise_algorithm(name).fit(trainset(ratings)), ratings)
    assert scores(model, ratings) == pytest.approx(theirs, abs=1e-9)


def test_slope_one_keeps_half_stars():
    ratings = from_ids(list("aab"), list("xyx"), [1, 1.5, 2])
    assert scores(SlopeOne(), ratings)[1, 1] == 2.5


def test_slope_one_serves_a_folded_user_by_the_others_deviations():
    ratings = from_ids(list("aabb"), list("xyxy"), [1, 2, 5, 1])
    fit = SlopeOne().fit(ratings.where(ratings.user == 0), 0)
    assert fit.fold_in(ratings.where(ratings.user == 1)).scores(positions(2))[1, 1] == 3 + 1 / 2


def test_nmf_equals_surprise_from_the_same_start():
    ratings = random_ratings(0)
    data = trainset(ratings)
    starts = [
        uniform_rows(keys[list(map(raw, inner))], key(0, "factors", side), 15)
        for side, keys, raw, inner in (
            ("users", ratings.user_keys, data.to_raw_uid, data.all_users()),
            ("items", ratings.item_keys, data.to_raw_iid, data.all_items()),
        )
    ]

    class Scripted(np.random.RandomState):
        def uniform(self, *args, **kwargs):
            return starts.pop(0)

    theirs = estimates(surprise_algorithm("nmf", Scripted()).fit(data), ratings)
    assert scores(Nmf(), ratings) == pytest.approx(theirs, abs=1e-5)


def test_nmf_moves_a_negative_scale_up():
    ratings = random_ratings(0, levels=range(5))
    lowered = replace(ratings, value=ratings.value - 2, levels=ratings.levels - 2)
    assert scores(Nmf(), lowered) == pytest.approx(scores(Nmf(), ratings) - 2, abs=1e-5)


def test_nmf_fits_and_folds_in_a_wide_scale_as_it_does_five_stars():
    stars = random_ratings(0, density=0.6)
    tables = []
    for ratings in (stars, replace(stars, value=20 * stars.value, levels=20 * stars.levels)):
        out = ratings.user % 7 == 0
        fit = Nmf().fit(ratings.where(~out), 0).fold_in(ratings.where(out))
        tables.append(fit.scores(positions(60)))
    assert tables[1] / 20 == pytest.approx(tables[0], abs=1e-4)


def test_pmf_is_as_accurate_as_surprise():
    train, test = split(random_ratings(0, users=250, items=120, density=0.6), 0.2, 0)
    theirs = surprise_algorithm("pmf").fit(trainset(train))
    pairs = zip(test.user.tolist(), test.item.tolist(), strict=True)
    errors = [theirs.predict(*pair, clip=False).est for pair in pairs] - test.value
    assert rmse(scores(Pmf(), train), test) == pytest.approx(np.mean(errors**2) ** 0.5, abs=0.02)


@pytest.mark.parametrize("model", [Pmf(), Nmf(), SlopeOne()])
def test_without_biases_the_unrated_get_the_mean(model):
    ratings = random_ratings(0)
    ratings = ratings.where((ratings.user != 3) & (ratings.item != 5))
    table = scores(model, ratings)
    assert [*table[3], *table[:, 5]] == pytest.approx([ratings.mean] * 95)


@pytest.mark.parametrize("model", [Baseline(), Pmf(), Nmf(), Bpmf(), SlopeOne()])
def test_a_folded_user_is_served_almost_as_well_as_a_trained_one(model):
    train, test = split(random_ratings(1, users=200, items=80, density=1), 0.2, 0)
    out, test = train.user % 10 == 0, test.where(test.user % 10 == 0)
    fit = model.fit(train.where(~out), 0)
    cold, folded = (each.scores(positions(200)) for each in (fit, fit.fold_in(train.where(out))))
    trained = rmse(scores(model, train), test)
    assert rmse(folded, test) - trained < (rmse(cold, test) - trained) / 3


def test_bpmf_draws_from_the_conditional_normal():
    rng, ratings = np.random.default_rng(0), random_ratings(0)
    others, root, noise = (rng.normal(size=(rows, 4)) for rows in (35, 4, 60))
    prior = Prior(rng.normal(size=4), root @ root.T + np.eye(4))
    centre, draw = posterior(ratings.by_user, others, prior, 2.0, noise)
    for user in range(60):
        own = ratings.where(ratings.user == user)
        y = others[own.item]
        precision = prior.precision + 2 * y.T @ y
        right = prior.precision @ prior.mean + 2 * own.value @ y
        assert precision @ centre[user] == pytest.approx(right)
        whitened = np.linalg.cholesky(precision).T @ (draw[user] - centre[user])
        assert whitened == pytest.approx(noise[user])


def test_bpmf_priors_have_the_normal_wishart_moments():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(10, 2)) @ [[1, 0.8], [0, 0.5]] + [1, -2]
    means, precisions = zip(*(draw_prior(vectors, rng) for _ in range(3000)), strict=True)
    mean = vectors.mean(axis=0)
    inverse_scale = np.eye(2) + 10 * np.cov(vectors.T, ddof=0) + np.outer(mean, mean) * 20 / 12
    assert np.mean(precisions, axis=0) == pytest.approx(12 * np.linalg.inv(inverse_scale), abs=0.04)
    assert np.mean(means, axis=0) == pytest.approx(mean * 10 / 12, abs=0.02)
    assert np.cov(np.transpose(means)) == pytest.approx(inverse_scale / (12 * 9), abs=0.01)


def test_bpmf_learns_tastes_on_any_scale():
    train, test = split(random_ratings(0, users=150, items=80, density=0.8), 0.2, 0)
    table = scores(Bpmf(), train)
    assert rmse(table, test) < 0.9 * rmse(scores(Baseline(), train), test)
    percent = replace(train, value=20 * train.value, levels=20 * train.levels)
    assert scores(Bpmf(), percent) == pytest.approx(20 * table, abs=1e-3)
