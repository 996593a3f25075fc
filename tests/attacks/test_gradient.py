from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.special import expit

from shillbench.attacks import gradient
from shillbench.attacks.bandwagon import Bandwagon
from shillbench.attacks.gradient import Gradient, search, surrogate
from shillbench.attacks.gradient.objective import Objective
from shillbench.attacks.gradient.surrogate import Surrogate
from shillbench.attacks.popular import Popular
from shillbench.attacks.segment import Segment
from shillbench.attacks.shared.forge import forge
from shillbench.core.arrays import positions
from shillbench.core.errors import InputError
from shillbench.data.profiles import Profiles
from shillbench.models.ease import Ease
from shillbench.models.shared.closed_form import inverse_gram
from shillbench.notebook import Bench
from shillbench.testing.attacks import check_attack
from tests.attacks.cases import clicks, dataset_of, forged, random_features, sample
from tests.samples import from_ids, random_fakes, random_ratings


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"intent": "nuke", "fillers": "genuine"},
        {"disguise": 0.5, "candidates": 20, "knowledge": 0.5},
        {"disguise": 1, "intent": "nuke", "knowledge": 0},
        {"fillers": "all", "top_k": [1000]},
        {"fillers": 0},
    ],
    ids=str,
)
def test_it_keeps_the_contract(settings):
    assert check_attack(Gradient(**settings)) == []


def whole_surrogate(ratings, targets, regularisation=20):
    users, items = map(positions, ratings.shape)
    return Surrogate(ratings, users, items, np.array(targets, np.int32), regularisation)


def test_the_surrogate_follows_fakes_who_come_and_go():
    ratings = random_ratings(0).as_clicks()
    stay, go = random_fakes(0, ratings, 3), random_fakes(1, ratings, 3)
    fitted = whole_surrogate(ratings, [3])
    for fakes, sign in ((go, 1), (stay, 1), (go, -1)):
        fitted.add(fakes.by_user(), sign)
    plain = inverse_gram(ratings.joined(stay).by_user, len(ratings.items), 20)
    np.testing.assert_allclose(fitted.inverse, plain, atol=1e-14)


def test_the_targets_gradient_equals_finite_differences():
    ratings, targets, top_k = random_ratings(1).as_clicks(), [3, 7], [2, 5]
    fitted, matrix = whole_surrogate(ratings, targets), ratings.matrix().toarray()
    others = np.delete(fitted.scores() * (1 - matrix), targets, axis=1)
    thresholds = np.maximum(np.sort(others)[:, -np.array(top_k)].T, 0)

    def hits(column, target):
        scores = -matrix @ column / column[target]
        return sum(
            expit((scores - own) / (0.2 * own.mean())) @ (1 - matrix[:, target]) / k**1.5
            for k, own in zip(top_k, thresholds, strict=True)
        )

    for found, target in zip(Objective(fitted, top_k, 0.2).of_targets(), targets, strict=True):
        column, steps = fitted.inverse[target], 1e-6 * fitted.inverse
        slopes = [hits(column + step, target) - hits(column - step, target) for step in steps]
        np.testing.assert_allclose(found, np.array(slopes) / 2e-6, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize("own", [[3, 7], []], ids=["push", "nuke"])
def test_each_item_of_a_profile_is_the_one_that_real_refits_prefer(own, copies):
    ratings, targets = random_ratings(2).as_clicks(), np.array([3, 7], np.int32)
    before, items = whole_surrogate(ratings, targets).inverse, len(ratings.items)
    rng = np.random.default_rng(copies)
    of_targets, of_rivals = rng.normal(size=(items, 2)), rng.normal(0, 0.1, (items, items))
    of_targets[targets, [0, 1]] -= (of_targets * before[:, targets]).sum(0) / before[
        targets, targets
    ]
    of_rivals += of_rivals.T

    def real_gain(profile):
        user = np.repeat(positions(copies), len(profile))
        fakes = Profiles.of(copies, user, profile * copies, np.ones(len(user)))
        after = Ease(regularisation=20).fit(ratings.joined(fakes), 0).inverse
        scale = before[targets, targets] / after[targets, targets]
        return np.sum(of_targets * after[:, targets] * scale) + np.sum(of_rivals * after)

    allowed = ~np.isin(positions(items), targets)
    gain = search.Gain(before, targets, of_targets.T @ before, before @ of_rivals @ before, copies)
    chosen = search.greedy(gain, np.array(own, np.int32), allowed.copy(), 6)
    assert len(chosen) > 2
    profile = list(own)
    for item in chosen:
        others = np.setdiff1d(np.flatnonzero(allowed), profile)
        assert item == max(others, key=lambda other: real_gain([*profile, other]))
        profile.append(item)


@cache
def demo(together=False):
    dataset = {"use": "demo", "clicks": "all", "generate": {"users": 300, "items": 200}}
    return Bench(dataset, targets={"count": 4, "together": together})


def lift(attack, together=False):
    bench = demo(together)
    return bench.evaluate(Ease(), bench.forge(attack, 0.05))["lift"].mean()


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize(("intent", "sign"), [("push", 1), ("nuke", -1)])
def test_it_beats_the_heuristics(intent, sign, together):
    lifts = [sign * lift(kind(intent=intent), together) for kind in (Bandwagon, Popular, Segment)]
    assert sign * lift(Gradient(intent=intent), together) > max(lifts) > 0


def test_batches_a_sample_of_users_and_few_candidates_keep_most_of_the_lift(monkeypatch):
    whole = lift(Gradient())
    monkeypatch.setattr(search, "BATCHES", 4)
    monkeypatch.setattr(surrogate, "USERS", 150)
    assert lift(Gradient(candidates=100)) > 0.6 * whole


def test_disguise_and_ignorance_cost_strength():
    whole = lift(Gradient())
    assert whole > lift(Gradient(disguise=0.5)) > lift(Gradient(disguise=1))
    assert whole > lift(Gradient(knowledge=0.1))


@pytest.mark.parametrize("share", [0.5, 1])
def test_the_disguised_share_comes_from_one_genuine_profile(share):
    dataset = clicks()
    genuine = dataset.train.matrix().toarray()
    attack = Gradient(disguise=share, fillers=12)
    for target, fakes in zip(dataset.targets["push"], forged(dataset, attack), strict=True):
        for fake in fakes:
            fillers = list(fake.keys() - {target})
            assert genuine[:, fillers].sum(axis=1).max() >= share * len(fillers) > 0


@pytest.mark.parametrize(("intent", "rating"), [("push", 2), ("nuke", -2)])
def test_on_ratings_the_fillers_are_positives(intent, rating):
    dataset = sample(levels=(-2, -1, 0, 1, 2))
    for target, fakes in zip([3, 11], forged(dataset, Gradient(intent=intent)), strict=True):
        assert {fake.pop(target) for fake in fakes} == {rating}
        assert {value for fake in fakes for value in fake.values()} == {2}


@pytest.mark.parametrize("disguise", [0, 0.5])
def test_a_semantic_attack_stays_in_its_pool(disguise):
    dataset, features = sample(), random_features()
    pools = forged(dataset, Bandwagon(selected=0, fillers="all"), features=features)
    attack = Gradient(candidates=10, disguise=disguise)
    for pool, fakes in zip(pools, forged(dataset, attack, features=features), strict=True):
        assert all(len(fake) > 1 and fake.keys() <= pool[0].keys() for fake in fakes)


def test_a_catalogue_whose_square_fits_in_no_memory_is_attacked():
    item = np.arange(200_000)
    ratings = from_ids(item // 100, item, np.ones(len(item))).as_clicks()
    fakes, _ = forge(dataset_of(ratings, ["7"]), Gradient(candidates=50), 0.002)
    assert np.bincount(fakes[0].user).min() > 1


def test_too_many_targets_together_are_refused(monkeypatch):
    monkeypatch.setattr(gradient, "MAX_TARGETS", 1)
    with pytest.raises(InputError, match=r"at most 1 targets together.*targets\.count"):
        forge(replace(sample(), together=True), Gradient(), 0.1)
