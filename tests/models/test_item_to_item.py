"""`ease` against its plain closed form, and `item_cosine` against the implicit library."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from implicit.nearest_neighbours import BM25Recommender, CosineRecommender

from shillbench.config.plan import Plan
from shillbench.core.arrays import positions
from shillbench.core.components import build
from shillbench.core.errors import InputError
from shillbench.models import base, ease, item_cosine
from shillbench.models.base import EvaluationSet, Fit, Injection, Model
from shillbench.models.ease import Ease
from shillbench.models.item_cosine import ItemCosine
from shillbench.models.shared.liked_rows import liked_by
from shillbench.models.shared.positives import positives
from shillbench.notebook import Bench
from tests.samples import from_ids, random_fakes, random_ratings

pytestmark = pytest.mark.filterwarnings("ignore::implicit.utils.ParameterWarning")


def all_scores(fit, ratings):
    return fit.scores(positions(len(ratings.users)))


class Table(Fit):
    def __init__(self, table):
        self.table = table

    def scores(self, users):
        return self.table[users]


def plain_ease(ratings, regularisation):
    clicks = positives(ratings).toarray().astype(float)
    identity = np.eye(clicks.shape[1])
    inverse = np.linalg.inv(clicks.T @ clicks + regularisation * identity)
    return Table(clicks @ (identity - inverse / np.diag(inverse)))


@pytest.mark.parametrize("regularisation", [0.01, 150])
@pytest.mark.parametrize("users", [1, 29, 30, 31])
def test_ease_is_its_closed_form_with_far_fewer_users_than_items(users, regularisation):
    ratings = random_ratings(users, users, items=90, density=0.3)
    ours = all_scores(Ease(regularisation=regularisation).fit(ratings, 0), ratings)
    np.testing.assert_allclose(ours, plain_ease(ratings, regularisation).table, atol=1e-10, rtol=0)


def test_ease_with_no_added_users_is_the_clean_fit(capfd):
    ratings = random_ratings(0, users=40, items=30)
    clean = Ease().fit(ratings, 0)
    same = clean.with_users(liked_by(random_fakes(0, ratings, 0, 0), ratings))
    np.testing.assert_array_equal(all_scores(same, ratings), all_scores(clean, ratings))
    assert capfd.readouterr() == ("", "")  # BLAS prints its complaints.


def experiment(seed):
    """Few to many fakes, some of whom dislike the target, on sparse to dense ratings."""
    rng = np.random.default_rng(seed)
    users, items = rng.integers(40, 150, 2)
    ratings = random_ratings(seed, users, items, rng.choice([0.05, 0.3, 1.0]))
    evaluated, is_held = positions(users)[rng.random(users) < 0.8], rng.random(len(ratings)) < 0.2
    train, test = ratings.where(~is_held), ratings.where(is_held & np.isin(ratings.user, evaluated))
    depth = int(rng.choice([1, 3, 10, 60]))
    injections = []
    for target in rng.choice(items, 4).astype(np.int32):
        fakes = random_fakes(target, train, target, rng.integers(0, 50), rng.integers(1, 30))
        if rng.random() < 0.3:
            fakes = replace(fakes, value=train.top + train.bottom - fakes.value)
        targets = np.unique([target, *rng.choice(items, rng.choice([0, 0, 2]))]).astype(np.int32)
        injections.append(Injection(fakes, targets))
    return train, EvaluationSet(evaluated, train.by_user.take(evaluated), depth, test), injections


def assert_refits_equal(model, plain_fit, seed):
    train, eval_set, injections = experiment(seed)
    results = model.refit(train, injections, eval_set, seed)
    for (fakes, targets), fast in zip(injections, results, strict=True):
        attacked = train.joined(fakes)
        fit = plain_fit(attacked)
        plain = Fit.answer(fit, eval_set, targets)
        unrated = train.matrix()[eval_set.users][:, targets].toarray() == 0
        np.testing.assert_allclose(fast.ranks.score, plain.ranks.score, atol=1e-10, rtol=0)
        np.testing.assert_allclose(fast.predictions, plain.predictions, atol=1e-10, rtol=0)
        np.testing.assert_array_equal(fast.ranks.above[unrated], plain.ranks.above[unrated])
        np.testing.assert_array_equal(fast.ranks.tied[unrated], plain.ranks.tied[unrated])
        np.testing.assert_allclose(
            all_scores(fast.fit, attacked), all_scores(fit, attacked), atol=1e-10, rtol=0
        )


@pytest.mark.parametrize("seed", range(24))
def test_a_refit_of_ease_equals_the_plain_closed_form(seed, monkeypatch):
    regularisation = [0.5, 10, 150][seed % 3]
    if seed % 8 == 7:
        monkeypatch.setattr(ease.refits, "MAX_KEPT", 0)
    if seed % 2:
        monkeypatch.setattr(ease.refits, "BLOCK_SCORES", 300)
    if seed % 4:
        monkeypatch.setattr(ease.refits, "SPARE", 3 * (seed % 4))
        monkeypatch.setattr(ease.refits, "CHANGED", seed % 5)
    model = Ease(regularisation=regularisation)
    assert_refits_equal(model, lambda ratings: plain_ease(ratings, regularisation), seed)


@pytest.mark.parametrize("seed", range(12))
def test_no_item_is_above_those_that_a_refit_of_ease_gives_as_leading(seed, monkeypatch):
    monkeypatch.setattr(ease.refits, "SPARE", 5)
    monkeypatch.setattr(ease.refits, "CHANGED", 1 + seed % 4)
    monkeypatch.setattr(ease.refits, "BLOCK_SCORES", 10 ** (1 + seed % 3))
    train, eval_set, injections = experiment(seed)
    few = [Injection(random_fakes(seed, train, own[0], 3, 8), own) for _, own in injections]
    listed = 0
    for (fakes, _), fast in zip(few, Ease().refit(train, few, eval_set, seed), strict=True):
        scores = plain_ease(train.joined(fakes), 150).scores(eval_set.users)
        leading = fast.leading()
        scores[eval_set.seen.row(), eval_set.seen.column] = -np.inf
        np.testing.assert_allclose(scores[leading.row(), leading.column], leading.value, atol=1e-10)
        scores[leading.row(), leading.column] = -np.inf
        assert (scores.max(axis=1)[leading.row()] < leading.value).all()
        listed += len(leading.value)
    assert listed


@pytest.mark.parametrize("seed", range(24))
def test_a_refit_of_item_cosine_equals_a_new_fit(seed, monkeypatch):
    if seed % 5 == 4:
        monkeypatch.setattr(item_cosine, "MAX_PAIRS", 0)
    model = ItemCosine(k=[1, 4, 20, 200][seed % 4], weighting=["bm25", "cosine"][seed % 3 == 0])
    assert_refits_equal(model, lambda ratings: model.fit(ratings, 0), seed)


@pytest.mark.parametrize("k", [1, 5, 20, 500])
@pytest.mark.parametrize("bm25", [None, (0.4, 0.75), (100, 1), (1.2, 0)])
def test_item_cosine_gives_implicits_scores_where_no_tie_decides(k, bm25):
    ratings = random_ratings(k, users=300, items=60, density=0.3)
    clicks = positives(ratings).astype(float)

    def theirs(k):
        model = BM25Recommender(k, *bm25) if bm25 else CosineRecommender(k)
        model.fit(clicks, show_progress=False)
        return model

    settings = {"k1": bm25[0], "b": bm25[1]} if bm25 else {"weighting": "cosine"}
    scores = all_scores(ItemCosine(k=k, **settings).fit(ratings, 0), ratings)
    ordered = -np.sort(-theirs(500).similarity.toarray(), axis=1)
    last, following = np.pad(ordered, ((0, 0), (0, 500)))[:, k - 1 : k + 1].T
    has_tie = (last > 0) & np.isclose(last, following, rtol=1e-6, atol=0)
    users, model = np.flatnonzero((clicks @ has_tie == 0) & (clicks.getnnz(axis=1) > 0)), theirs(k)
    assert len(users) > 30
    for user in users:
        items, values = model.recommend(user, clicks[user], 60, filter_already_liked_items=False)
        np.testing.assert_allclose(scores[user], np.bincount(items, values, 60), rtol=1e-6)


def test_a_tie_for_the_last_neighbours_does_not_go_to_the_first_ids():
    ratings = from_ids(["u"] * 200, [f"{n:03}" for n in range(200)], [1] * 200)
    kept = np.flatnonzero(ItemCosine(k=50, weighting="cosine").fit(ratings, 0).scores(positions(1)))
    assert len(kept) == 50
    assert 70 < kept.mean() < 130


@pytest.mark.parametrize("model", [Ease(), ItemCosine()])
def test_a_folded_in_user_scores_as_a_trained_one_with_the_same_positives(model):
    ratings = random_ratings(0)
    own = ratings.user == ratings.user_count.argmax()
    fakes = replace(
        random_fakes(0, ratings, 0, count=1, fillers=own.sum() - 1),
        item=ratings.item[own],
        value=ratings.value[own],
    )
    joined = ratings.joined(fakes)
    fit = model.fit(joined.where(joined.user < 60), 0).fold_in(joined.where(joined.user == 60))
    scores = all_scores(fit, joined)
    assert scores[60].any()
    np.testing.assert_allclose(scores[60], scores[ratings.user_count.argmax()])


def wide(items, profile=5):
    return from_ids(np.arange(items) // profile, np.arange(items), np.ones(items))


def peak_megabytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def test_ease_refuses_a_large_catalogue_before_it_takes_the_memory():
    ratings = wide(30_000)

    def fit():
        with pytest.raises(InputError, match=r"25,000 items.*30,000.*22 GB.*min_item_ratings"):
            Ease().fit(ratings, 0)

    assert peak_megabytes(fit) < 5


@pytest.mark.parametrize(("profile", "matrices"), [(2, 1.1), (4, 1.4)])
def test_ease_inverts_in_place_or_beside_the_clicks_of_few_users(profile, matrices):
    ratings = wide(1000, profile)
    Ease().fit(wide(12, profile), 0)
    assert peak_megabytes(lambda: Ease().fit(ratings, 0)) < matrices * 8


def test_a_refit_of_ease_holds_no_array_of_users_by_fakes(monkeypatch):
    monkeypatch.setattr(ease.refits, "BLOCK_SCORES", 1 << 16)
    users, items, count = 20_000, 400, 200
    liked = np.random.default_rng(0).integers(0, items // 2, users)
    ratings = from_ids(
        np.arange(2 * users) // 2, np.c_[liked, liked + items // 2].ravel(), np.ones(2 * users)
    )
    eval_set = EvaluationSet(positions(users), ratings.by_user, 10, ratings.where(ratings.user < 0))
    before = ease.refits.CleanScores(Ease().fit(ratings, 0), eval_set)
    fit = before.fit.with_users(liked_by(random_fakes(0, ratings, 0, count, 5), ratings))
    monkeypatch.setattr(base, "BLOCK_SCORES", 1 << 16)
    before.result(fit, positions(1))
    assert peak_megabytes(lambda: before.result(fit, positions(1))) < 8 * users * count / 4e6


def test_item_cosine_needs_no_square_array():
    ratings = wide(30_000)
    ItemCosine().fit(wide(10), 0)
    assert peak_megabytes(lambda: ItemCosine().fit(ratings, 0)) < 20


def test_item_cosine_refuses_more_neighbours_than_it_can_keep():
    ratings = from_ids(np.zeros(30_000), np.arange(30_000), np.ones(30_000))
    with pytest.raises(InputError, match=r"900,000,000\. Give it a lower `k`"):
        ItemCosine(k=10**9).fit(ratings, 0)


def test_a_configs_own_ease_wins_over_the_built_in(tmp_path):
    plug_in = tmp_path / "ease.py"
    plug_in.write_text(
        "from shillbench.models.most_popular import MostPopular\n"
        "class Ease(MostPopular):\n"
        "    penalty: float = 1\n"
    )
    models = {"ease": {"use": f"{plug_in}:Ease", "penalty": 50}, "variant": {"use": "ease"}}
    plan = Plan.of({"models": models, "sweep": {"models": list(models)}})
    assert [build(plan.models[name]["model"], Model).penalty for name in models] == [50, 50]
    plain = Plan.of({"sweep": {"models": ["ease"]}})
    assert build(plain.models["ease"]["model"], Model) == Ease()


@pytest.mark.parametrize(
    ("name", "setting", "poor", "good"),
    [("ease", "regularisation", 0.01, 50), ("item_cosine", "k", 1, 50)],
)
def test_tuning_picks_the_better_setting(name, setting, poor, good):
    bench = Bench({"use": "demo", "generate": {"users": 150, "items": 80}}, targets={"count": 1})
    fakes = bench.forge("random", 0)
    tuned, fixed = (
        bench.evaluate({"use": name, **settings}, fakes)["ndcg_before"][0]
        for settings in ({"tune": {setting: [poor, good]}}, {setting: good})
    )
    assert tuned == fixed


def test_ease_asks_for_its_memory_unless_it_will_refuse():
    assert [Ease().needs(0, items).memory_mb for items in (25_000, 25_001)] == [15_000, 0]
    assert Ease().needs(10**6, 100).memory_mb == pytest.approx(1536, abs=1)
