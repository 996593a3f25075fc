"""The search against a surrogate."""

from dataclasses import replace

import numpy as np
import pytest

from shillbench.attacks.base import Attack
from shillbench.attacks.optimized import HEURISTICS, Optimized
from shillbench.attacks.shared.forge import forge
from shillbench.core.components import build, describe
from shillbench.core.errors import InputError
from shillbench.evaluation.cell import measure_cell
from shillbench.evaluation.clean import measure_clean
from shillbench.models.baseline import Baseline
from shillbench.testing.attacks import check_attack
from tests.attacks.cases import dataset_of, forged, sample
from tests.samples import random_ratings

SPY = """
from shillbench.models.baseline import Baseline

class Spy(Baseline):
    def fit(self, ratings, seed):
        genuine = sum(ratings.user < 100)
        print(seed, genuine)
        return super().fit(ratings, seed)
"""
ADDRESS = "shillbench.attacks.optimized:Optimized"


@pytest.mark.parametrize("intent", ["push", "nuke"])
def test_keeps_the_contract(intent):
    assert check_attack(Optimized(surrogate="baseline", intent=intent)) == []


@pytest.mark.parametrize(("intent", "sign"), [("push", 1), ("nuke", -1)])
def test_it_beats_the_heuristics_on_the_model_that_it_copies(intent, sign):
    ratings = random_ratings(0, 200, 120, 0.15)
    best_first = np.argsort(-ratings.item_mean * (ratings.item_count > 5))
    dataset = dataset_of(ratings, ratings.items[best_first[:30:3]].tolist())
    clean, _ = measure_clean(dataset, Baseline(), [10])

    def lift(attack):
        fakes, _ = forge(dataset, attack, 0.01)
        return sign * measure_cell(dataset, Baseline(), intent, fakes, clean, [10])["lift"]

    searched = lift(Optimized(surrogate="baseline", intent=intent))
    heuristic = np.max([lift(kind(intent=intent)) for kind in HEURISTICS], axis=0)
    assert searched.mean() > heuristic.mean()


def test_the_surrogate_has_its_own_seed_and_only_the_known_ratings(tmp_path, capsys):
    (tmp_path / "spy.py").write_text(SPY)
    dataset = replace(sample(holdout=0.3), seed=5)
    forge(dataset, Optimized(surrogate=f"{tmp_path}/spy.py:Spy", knowledge=0.5), 0.05)
    [seen] = set(capsys.readouterr().out.splitlines())
    seed, known = map(int, seen.split())
    assert seed != 5
    assert known == pytest.approx(len(dataset.train) / 2, rel=0.15)


@pytest.mark.parametrize(
    "settings", [{"fillers": 0}, {"fillers": "genuine"}, {"top_k": 1000}, {"knowledge": 0}]
)
def test_extreme_settings_give_profiles(settings):
    fakes = forged(sample(), Optimized(surrogate="baseline", **settings), 0.03)[0]
    assert [profile[3] for profile in fakes] == [5, 5, 5]


def test_the_surrogates_settings_reach_the_job():
    attack = Optimized(surrogate={"use": "item_knn", "k": 7})
    component = describe(attack, ADDRESS, {})
    assert build(component, Attack) == attack
    assert attack.surrogate["settings"]["k"] == 7


@pytest.mark.parametrize(
    ("surrogate", "cause"),
    [("svd", "'svd' is not known. Choose from: .*mf"), ({"use": "mf", "factors": 0}, "factors")],
)
def test_a_bad_surrogate_is_refused_by_name(surrogate, cause):
    with pytest.raises(InputError, match=f"^attacks.a.surrogate: .*{cause}"):
        Optimized.parse({"surrogate": surrogate}, "attacks.a")


def test_a_rating_model_cannot_stand_in_without_ratings():
    assert "needs ratings for its surrogate" in Optimized().obstacle("clicks", False)
    assert Optimized(surrogate="als").obstacle("clicks", False) is None
