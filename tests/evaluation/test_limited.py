"""A cell under `cap`, against lists made by the definition, and against its bound."""

import sys
from dataclasses import replace

import numpy as np
import pytest

from shillbench.core.arrays import positions
from shillbench.data.prepare import prepare
from shillbench.data.profiles import Profiles
from shillbench.data.settings import Targets
from shillbench.defences.cap import Cap
from shillbench.defences.rdma import Rdma
from shillbench.defences.shared.defended import defend
from shillbench.defences.shared.limited import Limited, Quotas
from shillbench.evaluation import limited, target_rank
from shillbench.evaluation.cell import measure_cell
from shillbench.evaluation.clean import measure_clean
from shillbench.models.als import Als
from shillbench.models.base import Fit, Model
from shillbench.models.command import Command
from shillbench.models.ease import Ease
from shillbench.models.item_knn import ItemKnn
from shillbench.models.mf import Mf
from shillbench.models.most_popular import MostPopular
from shillbench.models.user_knn import UserKnn
from tests.defences.greedy_pass import greedy_pass
from tests.samples import dense, random_fakes, random_ratings

TOP_K = [2, 5]
FIRST_TWELVE = """import sys
users, items = (open(path).read().split() for path in sys.argv[2:])
print(*(f"{user}\\t{item}" for user in users for item in items[:12]), sep="\\n")"""
MODELS = {
    "mf": Mf(factors=4),
    "als": Als(factors=4),
    "ease": Ease(regularisation=20),
    "user_knn": UserKnn(k=5),
    "item_knn": ItemKnn(k=5),
    "most_popular": MostPopular(),
    "defended mf": defend(Mf(factors=4), Rdma(threshold=1)),
    "defended user_knn": defend(UserKnn(), Rdma(threshold=1)),
    "lists": Command(
        run=[sys.executable, "-Sc", FIRST_TWELVE, "{ratings}", "{users}", "{items}"],
        returns="lists",
    ),
}


class Captured(Model):
    """The worst model: whatever the last user rated comes first for everyone."""

    predicts_ratings = False

    def fit(self, ratings, seed):
        last = ratings.item[ratings.user == len(ratings.users) - 1]
        return SameForAll(np.bincount(last, minlength=len(ratings.items)))


class SameForAll(Fit):
    def __init__(self, row):
        self.row = row

    def scores(self, users):
        return np.tile(self.row, (len(users), 1))


def experiment(seed):
    dataset = prepare(random_ratings(seed), targets=Targets(count=4), seed=seed)
    return dataset, [random_fakes(seed, dataset.train, own) for own in dataset.targets["push"]]


def cell(dataset, model, fakes, lists="some", top_k=TOP_K):
    clean, _ = measure_clean(dataset, model, top_k)
    return measure_cell(dataset, model, "push", fakes, clean, top_k, lists)


def by_definition(dataset, model, ratings, target, k):
    train, fit = dataset.train, model.fit(ratings, dataset.seed)
    unrated, liked = np.isnan(dense(train)), dense(dataset.test) > 3
    kept = slice(None) if fit.flagged is None else ~fit.flagged
    quotas = (dense(ratings)[kept] > 3).sum(axis=0)
    scores = np.where(unrated, fit.scores(positions(len(train.users))), -np.inf)
    lists = greedy_pass(scores, train.users, train.items, quotas, k)
    discounts, given = 1 / np.log2(np.arange(k) + 2), lists[lists >= 0]
    gains = (np.take_along_axis(liked, lists, 1) & (lists >= 0)) @ discounts
    places = unrated.sum(axis=1).clip(max=k).sum()
    return {
        "hit_ratio": (lists == target).any(axis=1)[unrated[:, target]].mean(),
        "target_ndcg": ((lists == target) @ discounts)[unrated[:, target]].mean(),
        "ndcg": np.mean(
            [g / discounts[:n].sum() for g, n in zip(gains, liked.sum(1), strict=True) if n]
        ),
        "coverage": len(set(given)) / len(train.items),
    }, {
        "tail_exposure": (dataset.band[given] == "tail").sum() / places,
        "new_exposure": 0,
        "filled": len(given) / places,
    }


@pytest.mark.parametrize("name", MODELS)
def test_the_figures_are_those_of_the_capped_lists_and_predictions_are_untouched(name):
    (dataset, fakes), model = experiment(1), MODELS[name]
    rows, plain = (
        cell(dataset, m, fakes) for m in (Limited(inner=model, limit=Cap(ratio=1)), model)
    )
    for row in (0, 3, 6):
        train, target, k = dataset.train, dataset.targets["push"][row // 2], TOP_K[row % 2]
        before, exposures = by_definition(dataset, model, train, target, k)
        after, _ = by_definition(dataset, model, train.joined(fakes[row // 2]), target, k)
        expected = after | {f"{n}_before": value for n, value in (before | exposures).items()}
        assert {n: rows[n][row] for n in expected} == pytest.approx(expected)
    for same in ("prediction_shift", "rmse", "mae_before", "fakes_flagged"):
        np.testing.assert_allclose(rows[same], plain[same], atol=1e-9)
    for empty in ("target_rank", "hit_ratio_published"):
        assert np.isnan([rows[empty], rows[f"{empty}_before"]]).all()
    assert np.isnan(plain["hit_ratio_bound"]).all() and plain["filled_before"] == pytest.approx(1)


@pytest.mark.parametrize("name", [name for name in MODELS if name != "lists"])
def test_a_target_that_surely_fills_its_quota_needs_no_lists(monkeypatch, name):
    monkeypatch.setattr(target_rank, "SMALL_DATASET", 0)
    model, made, allocate = Limited(inner=MODELS[name], limit=Cap(ratio=0.5)), [], limited.allocate
    monkeypatch.setattr(limited, "allocate", lambda *given: made.append(1) or allocate(*given))
    for seed in range(4):
        dataset, fakes = experiment(seed)
        whole, some = (cell(dataset, model, fakes, lists, [5, 8]) for lists in ("all", "some"))
        assert np.array_equal(some["hit_ratio"], whole["hit_ratio"])
        assert np.isnan([*some["target_ndcg"], *some["ndcg"][2:]]).all()
        assert np.array_equal(some["ndcg"][:2], whole["ndcg"][:2])
    assert len(made) < 4 * 2 * (1 + 4)


def test_no_profiles_beat_the_bound_and_some_reach_it():
    reached = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        dataset, _ = experiment(seed)
        audience = np.sort(rng.permutation(dataset.audience)[: rng.choice([7, 25, 60])])
        dataset = replace(dataset, audience=audience, together=bool(rng.integers(2)))
        fakes = []
        for targets in dataset.target_groups("push"):
            rated = rng.random((rng.integers(1, 12), 35)) < rng.choice([0, 0.2, 0.9])
            rated[:, targets] = True
            values = np.maximum(rng.integers(1, 6, rated.sum()), rng.choice([1, 5]))
            fakes.append(Profiles.of(len(rated), *np.nonzero(rated), values))
        model = [Captured(), Mf(factors=4), UserKnn(k=5)][seed % 3]
        model = defend(model, Rdma(threshold=1)) if seed % 4 == 0 else model
        limit = Cap(ratio=rng.choice([0.3, 1, 1.5, 2]))
        rows = cell(dataset, Limited(inner=model, limit=limit), fakes, "all")
        bound = rows["hit_ratio_bound"]
        assert np.array_equal(np.isnan(bound), rows["users"] == 0)
        assert not (rows["hit_ratio"] > bound).any()
        reached += ((rows["hit_ratio"] == bound) & (bound > 0) & (bound < 1)).any()
        if len(audience) == 60:
            lists = np.floor(limit.ratio * (rows["target_positives"] + rows["fake_users"]) + 1e-9)
            assert bound == pytest.approx((lists / (60 - rows["target_ratings"])).clip(max=1))
    assert reached >= 20


def test_a_sample_of_users_gets_its_share_of_the_quotas():
    keys = random_ratings(0, items=4000).item_keys
    quotas = Quotas(Cap(ratio=2), 50, 1000).of(np.full(4000, 3), keys)
    assert set(quotas) == {0, 1} and quotas.mean() == pytest.approx(6 * 50 / 1000, abs=0.02)


def test_lists_may_all_be_empty():
    dataset, fakes = experiment(0)
    rows = cell(dataset, Limited(inner=Mf(factors=4), limit=Cap(ratio=1e-6)), fakes)
    assert not np.any([rows[name] for name in ("hit_ratio", "ndcg", "coverage", "filled_before")])
