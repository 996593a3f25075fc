"""slope_one's routes, which must agree to the last bit with the formula added up in item order."""

import numpy as np
import pytest

from shillbench.core.arrays import positions
from shillbench.models import slope_one
from shillbench.models.base import EvaluationSet, Injection, result_of
from shillbench.models.slope_one import SlopeOne, deviations
from tests.samples import dense, random_fakes, random_ratings

SCALES = [(1, 2, 3, 4, 5), (0, 1), (-10, -3.3, 0.1, 7.7, 10)]


def formula(ratings):
    table = dense(ratings)
    differences = table[:, None, :] - table[:, :, None]
    with np.errstate(invalid="ignore"):
        deviation = np.nansum(differences, axis=0) / np.isfinite(differences).sum(axis=0)
    scores = np.full(table.shape, ratings.mean)
    for user in np.flatnonzero(ratings.user_count):
        rated = np.isfinite(table[user])
        terms = np.isfinite(deviation[rated]).sum(axis=0).clip(min=1)
        mean = np.cumsum(table[user, rated])[-1] / rated.sum()
        scores[user] = np.nansum(deviation[rated], axis=0) / terms + mean
    scores[:, ratings.item_count == 0] = ratings.mean
    return scores


@pytest.mark.parametrize("few_ratings", [0, 1000])
@pytest.mark.parametrize("max_kept", [0, 500, 1 << 24])
@pytest.mark.parametrize("seed", range(6))
def test_a_refit_has_the_formula_s_scores_and_ranks(seed, max_kept, few_ratings, monkeypatch):
    monkeypatch.setattr(deviations, "MAX_KEPT", max_kept)
    monkeypatch.setattr(slope_one, "FEW_RATINGS", few_ratings)
    rng = np.random.default_rng(seed)
    ratings = random_ratings(seed, 70, 90, [0.1, 0.8][seed % 2], SCALES[seed % 3])
    users, is_held = positions(70)[rng.random(70) < 0.8], rng.random(len(ratings)) < 0.2
    train, test = ratings.where(~is_held), ratings.where(is_held & np.isin(ratings.user, users))
    eval_set = EvaluationSet(users, train.by_user.take(users), int(rng.choice([1, 10, 60])), test)
    injections = [
        Injection(random_fakes(seed, train, targets[0], 20, 12), targets)
        for targets in (rng.permutation(positions(90))[:count] for count in (1, 40, 1))
    ]
    results = SlopeOne().refit(train, injections, eval_set, 0)
    for (fakes, targets), result in zip(injections, results, strict=True):
        scores = formula(train.joined(fakes))[users]
        np.testing.assert_array_equal(result.fit.scores(users), scores)
        expected = result_of([(positions(len(users)), scores)], eval_set, targets)
        np.testing.assert_equal(result[:2], expected[:2])


def test_sums_are_kept_within_the_limit_and_only_where_they_save_work(monkeypatch):
    def kept(density):
        return len(deviations.Deviations.of(random_ratings(0, 70, 90, density)).sums) - 1

    monkeypatch.setattr(deviations, "MAX_KEPT", 900)
    assert (kept(0.02), kept(0.8)) == (0, 10)
