"""The models on PyTorch. test_contract.py has them too."""

import numpy as np
import pytest

from shillbench.config.plan import Plan
from shillbench.config.recipe import assemble
from shillbench.core.arrays import positions
from shillbench.core.components import built_in
from shillbench.core.errors import InputError
from shillbench.data.prepare import prepare
from shillbench.data.profiles import Profiles
from shillbench.data.ratings import Ratings
from shillbench.data.settings import Targets
from shillbench.evaluation.tuning import tune
from shillbench.models.base import Model
from shillbench.models.shared.neural.negatives import negatives
from tests.samples import from_ids, random_fakes, random_ratings

torch = pytest.importorskip("torch", reason="needs the extra `neural`")

KINDS = built_in(Model)
NAMES = ["lightgcn", "mult_vae", "neumf"]
each_model = pytest.mark.parametrize("name", NAMES)


def tastes(users=150, items=60):
    """Three groups of users, each of which clicks on half of its own third of the items."""
    same = np.arange(users)[:, None] % 3 == np.arange(items) % 3
    user, item = np.nonzero(same & (np.random.default_rng(0).random(same.shape) < 0.5))
    ids = (np.array([f"{n:03}" for n in range(count)]) for count in same.shape)
    return Ratings.from_positions(*ids, user, item, np.ones(len(user))), same


def all_scores(fit, ratings):
    return fit.scores(positions(len(ratings.users)))


def small(name, **settings):
    return KINDS[name](**{"epochs": 20, "batches": 2, "factors": 8} | settings)


@each_model
def test_it_finds_the_unseen_items_of_a_taste_also_for_users_who_are_folded_in(name):
    ratings, same = tastes()
    out = np.arange(len(same)) % 5 == 0
    fit = small(name, epochs=40).fit(ratings.where(~out[ratings.user]), 0)

    def precision(fit):
        scores = all_scores(fit, ratings)
        scores[ratings.user, ratings.item] = -np.inf
        return np.take_along_axis(same, np.argsort(-scores)[:, :3], 1).mean(axis=1)

    assert precision(fit)[~out].mean() > 0.9
    assert precision(fit)[out].mean() < 0.5
    assert precision(fit.fold_in(ratings.where(out[ratings.user])))[out].mean() > 0.9


@each_model
def test_a_low_rating_is_the_same_as_none(name):
    ratings, model = random_ratings(0), small(name, epochs=2)
    both = (all_scores(model.fit(each, 0), ratings) for each in (ratings, ratings.liked()))
    np.testing.assert_array_equal(*both)


@each_model
def test_a_checkpoint_is_the_fit_of_that_many_epochs(name):
    ratings = random_ratings(0)
    fits = list(small(name).checkpoints(ratings, 0, [2, 5]))
    for epochs, fit in zip([2, 5], fits, strict=True):
        fresh = small(name, epochs=epochs).fit(ratings, 0)
        np.testing.assert_array_equal(all_scores(fit, ratings), all_scores(fresh, ratings))


@each_model
def test_a_fake_moves_the_scores_far_less_than_another_seed(name):
    ratings, model = tastes()[0], small(name, epochs=8)
    clean = all_scores(model.fit(ratings, 0), ratings)
    attacked = all_scores(model.fit(ratings.joined(Profiles.of(1, [0], [0], [1])), 0), ratings)
    reseeded = all_scores(model.fit(ratings, 1), ratings)
    assert 0 < np.abs(attacked - clean).mean() < np.abs(reseeded - clean).mean() / 4


@pytest.mark.parametrize("name", ["mult_vae", "neumf"])
def test_a_batch_in_parts_gives_the_same_step(name, monkeypatch):
    ratings, model = random_ratings(0), small(name, epochs=2)
    whole = all_scores(model.fit(ratings, 0), ratings)
    monkeypatch.setattr(f"shillbench.models.{name}.network.BLOCK_SCORES", 500)
    np.testing.assert_allclose(all_scores(model.fit(ratings, 0), ratings), whole, atol=1e-3)


def test_lightgcn_scores_are_those_of_the_papers_formula():
    liked = random_ratings(0).liked()
    network = small("lightgcn", layers=2).network(liked, 0)
    users, nodes = len(liked.users), sum(liked.shape)
    adjacency = np.zeros((nodes, nodes))
    adjacency[liked.user, users + liked.item] = adjacency[users + liked.item, liked.user] = 1
    scale = np.maximum(adjacency.sum(axis=0), 1) ** -0.5
    adjacency *= np.outer(scale, scale)
    start = np.random.default_rng(0).normal(size=(nodes, 8)).astype(np.float32)
    final = (start + adjacency @ start + adjacency @ adjacency @ start) / 3
    scores = all_scores(network.fitted({"nodes": start}), liked)
    np.testing.assert_allclose(scores, final[:users] @ final[users:].T, atol=1e-5)


def test_products_over_pairs_have_the_values_and_gradients_of_dense_ones():
    from shillbench.models.shared.neural.pairs import Pairs, squares

    rng = np.random.default_rng(0)
    row = np.sort(rng.choice([1, 2, 4], 40)).astype(np.int32)
    pairs = Pairs(row, rng.integers(0, 6, 40, np.int32), (6, 7), "cpu")
    p, q = (torch.tensor(rng.normal(size=(n, 3)), dtype=torch.float32) for n in (6, 7))
    values = torch.tensor(rng.normal(size=40), dtype=torch.float32)
    dense = torch.zeros(6, 7).index_put((pairs.row, pairs.column), values, accumulate=True)
    p.requires_grad_(), q.requires_grad_()
    for both in [
        (pairs.times(values, q) * p, dense @ q * p),
        (pairs.dots(p, q), (p @ q.T)[pairs.row, pairs.column]),
        (squares(p, pairs.row) * q, p[pairs.row].square().sum() * q),
    ]:
        torch.testing.assert_close(*both)
        gradients = (torch.autograd.grad(each.square().sum(), [p, q]) for each in both)
        torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-4)


def test_negatives_are_uniform_over_the_items_that_a_user_has_not_liked():
    ratings = from_ids(list("aabbbbb"), list("0101234"), np.ones(7))
    found = negatives(ratings.by_user, ratings.pair_keys(0), 5, 3000)
    shares = np.bincount(found[:2].ravel()) / 6000
    np.testing.assert_allclose(shares, [0, 0, 1 / 3, 1 / 3, 1 / 3], atol=0.02)
    assert set(found[2:].ravel()) <= set(range(5))  # User b likes them all.


def test_the_epochs_are_chosen_once_and_kept_for_attacked_and_defended_fits(monkeypatch):
    kind, asked = KINDS["mult_vae"], []
    checkpoints = kind.checkpoints
    monkeypatch.setattr(kind, "checkpoints", lambda *a: asked.append(a[3]) or checkpoints(*a))
    dataset = prepare(random_ratings(0, density=0.6), targets=Targets(count=1))
    models = {"safe": {"use": "mult_vae", "batches": 1, "defence": "rdma"}}
    recipe = Plan.of({"models": models, "sweep": {"models": ["safe"]}}).models["safe"]
    tuning = tune(dataset, recipe["model"], recipe["tune"])
    assemble(recipe, tuning).fit(dataset.train.joined(random_fakes(0, dataset.train, 3)), 1)
    assert asked[1:] == [[tuning["chosen"]["epochs"]]]


@each_model
def test_given_epochs_are_not_tuned_and_an_untuned_surrogate_has_the_default(name):
    models = {"given": {"use": name, "epochs": 7}}
    recipes = Plan.of({"models": models, "sweep": {"models": [name, "given"]}}).models
    assert recipes["given"]["tune"] == {}
    assert recipes[name]["model"]["settings"]["epochs"] == KINDS[name]().epochs


def test_it_takes_no_more_threads_than_it_declares_or_was_given():
    from shillbench.models.shared.neural.training import threads

    before = torch.get_num_threads()
    try:
        torch.set_num_threads(2)
        for declared, used in [(1, 1), (8, 2)]:
            with threads(declared):
                assert torch.get_num_threads() == used
            assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(before)


@each_model
def test_a_missing_gpu_and_divergence_are_explained(name, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match=f"{name} has `device: cuda`.*Set `device: cpu`"):
        small(name, device="cuda").fit(random_ratings(0), 0)
    with pytest.raises(InputError, match="Give it a lower `rate`"):
        small(name, rate=1e30, epochs=3).fit(random_ratings(0), 0)
