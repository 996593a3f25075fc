"""Capped lists, against sorting all pairs."""

import runpy
import tracemalloc

import numpy as np
import pytest
from scipy.sparse import csr_matrix

from shillbench.core.arrays import Rows, positions, starts
from shillbench.core.errors import InputError
from shillbench.core.randomness import id_keys
from shillbench.defences.cap import Cap, greedy, lists
from shillbench.defences.cap.lists import capped_lists
from tests.defences.greedy_pass import greedy_pass
from tests.samples import ROOT

SCORES = {
    "personal": lambda rng, shape: rng.normal(size=shape),
    "biases": lambda rng, shape: rng.normal(size=(shape[0], 1)) + rng.normal(size=shape[1]),
    "popularity": lambda rng, shape: np.zeros(shape) + rng.integers(9, size=shape[1]),
    "stars": lambda rng, shape: rng.integers(3, size=shape) + rng.normal(0, 1e-14, shape),
    "constant": lambda rng, shape: np.ones(shape),
    "huge": lambda rng, shape: rng.choice([-1e308, 0, 1e308], shape),
}


def case(kind, seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 50), rng.integers(1, 90)
    scores = np.where(rng.random(shape) < 0.2, -np.inf, SCORES[kind](rng, shape))
    return (
        scores,
        np.arange(shape[0]),
        np.arange(shape[1]),
        rng.poisson(rng.exponential(2, shape[1])),
    )


@pytest.mark.parametrize("kind", SCORES)
@pytest.mark.parametrize("spare", [0, 5, 128])
def test_it_is_the_greedy_pass_over_all_pairs_however_few_scores_are_held(monkeypatch, kind, spare):
    monkeypatch.setattr(greedy, "SHORTLISTED", 0)
    monkeypatch.setattr(greedy, "SPARE", spare)
    monkeypatch.setattr(lists, "BLOCK_SCORES", 500)
    for seed, k in enumerate([1, 1, 2, 3, 3, 5, 10, 20, 40, 100]):
        scores, users, items, positives = case(kind, seed)
        found = capped_lists(scores.__getitem__, users, items, positives, k, ratio=1.5)
        assert np.array_equal(found, greedy_pass(scores, users, items, positives * 3 // 2, k))


@pytest.mark.parametrize("kind", SCORES)
def test_leading_items_of_any_number_give_the_same_lists(kind):
    for seed, k in enumerate([1, 2, 3, 5, 10]):
        scores, users, items, quotas = case(kind, seed)
        lengths = np.random.default_rng(seed).integers(np.isfinite(scores).sum(axis=1) + 1)
        user, place = np.nonzero(items < lengths[:, None])
        item = np.argsort(-scores)[user, place].astype(np.int32)
        leading = Rows(starts(lengths), item, scores[user, item])
        keys = id_keys(map(str, users)), id_keys(map(str, items))
        unseen = Rows(starts(0 * lengths), item[:0], np.empty(0))

        def blocks(who, scores=scores):
            return [(positions(len(who)), scores[who])]

        [found] = greedy.allocate(blocks, *keys, unseen, quotas, [k], leading)
        assert np.array_equal(found, greedy_pass(scores, users, items, quotas, k)[:, : len(items)])


@pytest.mark.parametrize("kind", SCORES)
def test_no_order_of_users_or_items_matters(kind):
    scores, users, items, positives = case(kind, 4)
    expected = capped_lists(scores.__getitem__, users, items, positives, 4)
    rows, columns = map(np.random.default_rng(0).permutation, (users, items))
    found = capped_lists(scores[rows][:, columns].__getitem__, rows, columns, positives[columns], 4)
    assert np.array_equal(np.append(columns, -1)[found], expected[rows])


def test_a_worked_example():
    scores = np.array([[9, 8, 1, 9.5], [7, 6, 5, 9.5], [8.5, 2, -np.inf, 9.5]])
    found = capped_lists(scores.__getitem__, "abc", "wxyz", [2, 1, 5, 0], k=2, ratio=1)
    assert found.tolist() == [[0, 1], [2, -1], [0, -1]]


def test_the_example_keeps_to_its_quotas_and_offers_nothing_that_is_owned():
    made = runpy.run_path(ROOT / "resources" / "examples" / "capped_lists.py")
    assert (np.bincount(made["lists"].ravel(), minlength=500) <= 1.25 * made["positives"]).all()
    assert not any(np.isin(*pair).any() for pair in zip(made["lists"], made["owned"], strict=True))


def test_ties_favour_no_item_and_no_user():
    def ones(rows):
        return np.ones((len(rows), 50))

    free = capped_lists(ones, range(2000), range(50), np.full(50, 2000), k=5)
    assert np.bincount(free.ravel()) == pytest.approx(200, abs=55)
    scarce = capped_lists(ones, range(2000), range(50), np.full(50, 40), k=50, ratio=1)
    assert (scarce[:, 0] >= 0).mean() == pytest.approx(1 - 0.98**50, abs=0.03)


def test_no_array_of_users_by_items_is_made(monkeypatch):
    monkeypatch.setattr(greedy, "SHORTLISTED", 0)
    monkeypatch.setattr(lists, "BLOCK_SCORES", 30_000)
    user, item = np.random.default_rng(0).normal(size=(2, 3000, 2))
    arguments = range(3000), range(3000), np.full(3000, 6)
    capped_lists(lambda rows: user[rows] @ item.T, range(9), *arguments[1:])
    tracemalloc.start()
    found = capped_lists(lambda rows: user[rows] @ item.T, *arguments, ratio=2)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 3000 * 3000 and found.min() >= 0 and np.bincount(found.ravel()).max() == 12


def test_a_quota_is_the_product_in_decimals_rounded_down():
    counts = np.arange(2000)
    for hundredths in (7, 29, 57, 115, 150):
        assert np.array_equal(
            Cap(ratio=hundredths / 100).quotas(counts), counts * hundredths // 100
        )


@pytest.mark.parametrize(
    "change",
    [
        {"k": 0},
        {"ratio": -1},
        {"users": "aa"},
        {"positives": [1]},
        {"positives": [1, np.nan]},
        {"scores": lambda rows: np.full((2, 2), np.nan)},
        {"scores": lambda rows: np.ones(2)},
        {"scores": np.eye(2)},
        {"scores": lambda rows: csr_matrix(np.eye(2))},
        {"scores": lambda rows: [[1, 2], [3]]},
        {"positives": [[1], [1, 2]]},
        {"items": 2},
    ],
)
def test_bad_input_is_named(change):
    good = {"scores": lambda rows: np.eye(2), "users": "ab", "items": "xy", "positives": [1, 1]}
    with pytest.raises(InputError, match=f"^{next(iter(change))}: "):
        capped_lists(**good | change)
