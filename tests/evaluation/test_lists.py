"""The figures that need whole lists, against sorting them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shillbench.analysis.accuracy import above_chance
from shillbench.core.arrays import Rows
from shillbench.core.errors import InputError
from shillbench.core.ranking import rank_targets
from shillbench.data.prepare import prepare
from shillbench.data.settings import Targets
from shillbench.defences.rdma import Rdma
from shillbench.defences.shared.defended import defend
from shillbench.evaluation import target_rank
from shillbench.evaluation.cell import measure_cell
from shillbench.evaluation.clean import measure_clean
from shillbench.models.als import Als
from shillbench.models.item_knn import ItemKnn
from shillbench.models.mf import Mf
from shillbench.models.most_popular import MostPopular
from shillbench.models.user_knn import UserKnn
from tests.samples import random_fakes, random_ratings

MODELS = [Mf(factors=4), UserKnn(k=5), ItemKnn(k=5), MostPopular(), defend(UserKnn(), Rdma())]


def experiment(seed):
    dataset = prepare(random_ratings(seed), targets=Targets(count=3), seed=seed)
    return dataset, [random_fakes(seed, dataset.train, own) for own in dataset.targets["push"]]


def outcome(dataset, model, fakes, top_k, all_lists=False):
    clean, _ = measure_clean(dataset, model, top_k, all_lists=all_lists)
    return measure_cell(dataset, model, "push", fakes, clean, top_k, "all" if all_lists else "some")


def by_counting(dataset, model, fakes, target, users, k):
    """The target's mean rank, and the coverage."""
    train = dataset.train
    scores = model.fit(train.joined(fakes), dataset.seed).scores(dataset.audience).copy()
    scores[train.user, train.item] = np.nan
    lead = scores[:, None, :] - scores[:, :, None]
    above, tied = (lead > 1e-9).sum(axis=2), (abs(lead) <= 1e-9).sum(axis=2)
    listed = np.clip((k - above) / np.maximum(tied, 1), 0, 1) * (tied > 0)
    ranks = np.where(tied > 0, above + (tied + 1) / 2, np.nan)[users, target]
    return np.nanmean(ranks), 1 - np.prod(1 - listed, axis=0).mean()


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
@pytest.mark.parametrize(("seed", "k"), [(0, 1), (1, 4), (2, 33), (3, 500)])
@pytest.mark.parametrize("size", ["small", "large", "large, all lists"])
def test_rank_and_coverage_are_those_of_counting(monkeypatch, model, seed, k, size):
    if size != "small":
        monkeypatch.setattr(target_rank, "SMALL_DATASET", 0)
        monkeypatch.setattr(target_rank, "USERS", 20)
    dataset, fakes = experiment(seed)
    cell = outcome(dataset, model, fakes, [k], all_lists=size.endswith("lists"))
    users = target_rank.ranked_users(dataset, everyone=size != "large").users
    assert len(users) == (20 if size == "large" else 60)
    pairs = zip(fakes, dataset.targets["push"], strict=True)
    ranks, coverage = np.array([by_counting(dataset, model, *pair, users, k) for pair in pairs]).T
    coverage[1:] = np.nan if size == "large" else coverage[1:]
    assert cell["target_rank"] == pytest.approx(ranks)
    assert cell["coverage"] == pytest.approx(coverage, nan_ok=True)


def test_a_fake_profiles_positives_are_its_ratings_above_the_middle():
    dataset, fakes = experiment(0)
    expected = [np.sum(own.value >= 4) / 6 for own in fakes]
    assert outcome(dataset, MostPopular(), fakes, [3])["fake_positives"] == pytest.approx(expected)


def test_most_popular_counts_the_users_who_liked_an_item():
    ratings = random_ratings(0)
    counts = np.bincount(ratings.item[ratings.value >= 4], minlength=len(ratings.items))
    assert (MostPopular().fit(ratings, 0).scores(np.int32([0, 7])) == counts).all()


@pytest.mark.parametrize("model", [Als(), MostPopular()], ids=lambda model: type(model).__name__)
def test_a_fit_with_no_positives_is_an_error(model):
    ratings = random_ratings(0)
    with pytest.raises(InputError, match=r"above the middle of the scale \(3\), and it was given"):
        model.fit(ratings.where(ratings.value <= 3), 0)


class Shuffled(MostPopular):
    """One random order for everyone, which reads no rating."""

    def fit(self, ratings, seed):
        fit = super().fit(ratings, seed)
        return replace(fit, item_bias=np.random.default_rng(seed).random(len(ratings.items)))


def test_one_random_order_for_everyone_seldom_passes_for_better_than_chance():
    dataset = prepare(
        random_ratings(0, users=600, items=150, density=0.1), targets=Targets(count=1)
    )

    def clean(model, seed):
        table = pd.DataFrame(measure_clean(replace(dataset, seed=seed), model, [10])[0])
        return table.rename(columns={"ndcg": "ndcg_before"}).head(1)

    assert above_chance(pd.concat(clean(Shuffled(), seed) for seed in range(60))).sum() <= 2
    popular = clean(MostPopular(), 0)
    assert above_chance(popular).all() and popular["ndcg_before"][0] == popular["ndcg_popular"][0]


def test_a_target_of_infinite_score_takes_one_place():
    no_ratings = Rows(np.zeros(2, np.int64), np.empty(0, np.int32), np.empty(0))
    ranks = rank_targets(np.array([[-np.inf, 0.0, 1.0]]), no_ratings, np.int32([0]), 3)
    assert (ranks.above.item(), ranks.tied.item()) == (2, 1)
