from dataclasses import replace

import numpy as np
import pytest

from shillbench.core.arrays import positions
from shillbench.defences.base import Detector
from shillbench.defences.shared.defended import defend
from shillbench.models.base import EvaluationSet, Fit, Injection, Model
from shillbench.models.item_knn import ItemKnn
from shillbench.models.mf import Mf
from shillbench.models.user_knn import UserKnn
from tests.samples import random_fakes, random_ratings, split

MODELS = [Mf(factors=4), UserKnn(k=5), ItemKnn(k=5)]


class Length(Detector):
    """Flags the profiles of one length."""

    threshold: float = 0.5
    length: int

    def suspicion(self, ratings, features):
        return ratings.user_count == self.length


class Sums(Model):
    predicts_ratings = False
    seeded = False

    def fit(self, ratings, seed):
        return SumsFit(ratings.matrix().toarray())


class SumsFit(Fit):
    def __init__(self, full):
        self.full = full

    def scores(self, users):
        return self.full[users].sum(axis=1, keepdims=True) + self.full.sum(axis=0)


@pytest.mark.parametrize("model", MODELS)
def test_flagged_users_influence_nobody_and_are_served_from_their_own_ratings(model):
    ratings, defended = random_ratings(0), defend(model, Length(length=6))
    flagged, everyone = ratings.user_count == 6, positions(len(ratings.users))
    theirs = flagged[ratings.user]
    flipped = replace(ratings, value=np.where(theirs, 6 - ratings.value, ratings.value))
    fit, without = defended.fit(ratings, 0), model.fit(ratings.where(~theirs), 0).scores(everyone)
    scores, changed = fit.scores(everyone), defended.fit(flipped, 0).scores(everyone)
    assert flagged.any() and np.array_equal(fit.flagged, flagged)
    assert np.array_equal(scores[~flagged], without[~flagged])
    assert np.array_equal(scores[~flagged], changed[~flagged])
    assert (scores[flagged] != changed[flagged]).any(axis=1).all()


def test_each_detector_sees_the_users_that_those_before_it_left():
    class Longest(Detector):
        threshold: float = 0.5

        def suspicion(self, ratings, features):
            return ratings.user_count == ratings.user_count.max()

    ratings = random_ratings(0)
    *_, second, first = np.unique(ratings.user_count)
    chain = [Length(length=first), Longest()]
    assert np.array_equal(
        defend(Sums(), chain).fit(ratings, 0).flagged, ratings.user_count >= second
    )
    assert defend(Sums(), chain[::-1]).fit(ratings, 0).flagged.sum() == sum(
        ratings.user_count == first
    )


def test_a_model_that_cannot_fold_in_gives_cold_scores():
    ratings = random_ratings(0)
    flagged = np.flatnonzero(ratings.user_count == 6)
    cold = ratings.where(~np.isin(ratings.user, flagged)).matrix().sum(axis=0)
    assert (defend(Sums(), Length(length=6)).fit(ratings, 0).scores(flagged) == cold).all()


def test_it_can_do_what_its_model_can():
    defended = [defend(model, Length(length=1)) for model in (Sums(), Mf(), UserKnn())]
    assert [(each.predicts_ratings, each.seeded) for each in defended] == [
        (False, False),
        (True, True),
        (True, False),
    ]


@pytest.mark.parametrize("model", MODELS)
def test_an_attack_that_is_wholly_caught_leaves_no_trace(model):
    clean = random_ratings(1)
    length, users = int(clean.user_count.max()) + 1, positions(len(clean.users))
    attacked = clean.joined(random_fakes(0, clean, 3, fillers=length - 1))
    fit = defend(model, Length(length=length)).fit(attacked, 0)
    assert np.array_equal(fit.scores(users), model.fit(clean, 0).scores(users))


@pytest.mark.parametrize("model", [*MODELS, Sums()])
@pytest.mark.parametrize("genuine_too", [False, True])
def test_refits_equal_plain_fits(model, genuine_too):
    clean, held_out = split(random_ratings(1), 0.2, 0)
    length = 6 if genuine_too else int(np.setdiff1d(np.arange(5, 30), clean.user_count)[0])
    users, defended = positions(len(clean.users)), defend(model, Length(length=length))
    eval_set = EvaluationSet(users, clean.by_user, 5, held_out)
    caught, missed = (random_fakes(0, clean, 3, fillers=length - less) for less in (1, 2))
    short = (caught.user > 2) & (caught.item == caught.item[caught.user == 5].max())
    partly = replace(caught, **{k: getattr(caught, k)[~short] for k in ("user", "item", "value")})
    injections = [Injection(fakes, np.array([3], np.int32)) for fakes in (caught, missed, partly)]
    results = list(defended.refit(clean, injections, eval_set, 0))
    assert 0 < results[2].flagged[len(users) :].sum() < 6
    for (fakes, targets), result in zip(injections, results, strict=True):
        plain = Fit.answer(defended.fit(clean.joined(fakes), 0), eval_set, targets)
        assert result.flagged[: len(users)].any() == genuine_too
        assert np.array_equal(result.flagged, plain.flagged)
        assert result.predictions == pytest.approx(plain.predictions)
        assert result.ranks.score == pytest.approx(plain.ranks.score)
        assert result.ranks.hits(5) == pytest.approx(plain.ranks.hits(5))
