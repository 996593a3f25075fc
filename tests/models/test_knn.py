from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from benchmarks.oracle import surprise_algorithm, trainset
from shillbench.core.arrays import positions
from shillbench.data.ratings import Ratings
from shillbench.models.item_knn import ItemKnn
from shillbench.models.shared.biases import Biases
from shillbench.models.shared.pearson import correlate, workspace
from shillbench.models.user_knn import UserKnn
from tests.samples import dense, from_ids, random_ratings

MODELS = {"user_knn": UserKnn, "item_knn": ItemKnn}


def pearson(x, y):
    both = ~np.isnan(x + y)
    if both.sum() < 2 or np.ptp(x[both]) == 0 or np.ptp(y[both]) == 0:
        return 0.0
    return np.corrcoef(x[both], y[both])[0, 1]


def neighbours_of_unrated_pairs(name, ratings):
    """For each pair: its baseline, and the (similarity, residual) of each positive neighbour."""
    biases = Biases.of(ratings)
    baseline = biases.mean + biases.user[:, None] + biases.item
    flip = (lambda table: table) if name == "user_knn" else np.transpose
    table, residual = flip(dense(ratings)), flip(dense(ratings) - baseline)
    similarity = np.array([[pearson(x, y) for y in table] for x in table])
    for a, c in np.argwhere(np.isnan(table)):
        near = [
            (s, r)
            for s, r in zip(similarity[a], residual[:, c], strict=True)
            if s > 1e-12 and r == r
        ]
        pair = (int(a), int(c)) if name == "user_knn" else (int(c), int(a))
        yield pair, baseline[pair], sorted(near, reverse=True)


def tie_decides(near, k):
    return len(near) > k and near[k - 1][0] - near[k][0] < 1e-9


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(("k", "levels"), [(3, (1, 2, 3, 4, 5)), (40, (0, 0.5, 1, 1.5, 2))])
def test_equals_surprise_where_no_tie_decides(name, k, levels):
    ratings = random_ratings(k, users=45, items=30, density=0.6, levels=levels)
    scores = MODELS[name](k=k).fit(ratings, 0).scores(positions(45))
    oracle = surprise_algorithm(name, k=k).fit(trainset(ratings))
    pairs = [
        p for p, _, near in neighbours_of_unrated_pairs(name, ratings) if not tie_decides(near, k)
    ]
    assert len(pairs) > 500
    expected = [oracle.predict(*pair, clip=False).est for pair in pairs]
    assert [scores[pair] for pair in pairs] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", MODELS)
def test_equals_the_mean_over_tie_orders(name):
    ratings, k, checked = random_ratings(5, users=40, items=36, density=0.4), 2, 0
    scores = MODELS[name](k=k).fit(ratings, 0).scores(positions(40))
    for pair, baseline, near in neighbours_of_unrated_pairs(name, ratings):
        tied = [n for n in near if tie_decides(near, k) and abs(n[0] - near[k - 1][0]) < 1e-9]
        if 0 < len(tied) <= 5:
            above = near[: near.index(tied[0])]
            orders = (np.array([*above, *order][:k]) for order in permutations(tied))
            estimates = [baseline + np.average(top[:, 1], weights=top[:, 0]) for top in orders]
            assert scores[pair] == pytest.approx(np.mean(estimates), abs=1e-9)
            checked += np.ptp(estimates) > 0.01
    assert checked > 10


@pytest.mark.parametrize("name", MODELS)
def test_rounding_breaks_no_tie_between_close_decimal_ratings(name):
    """Whole numbers have exact sums, so their ties are the true ones."""
    whole = random_ratings(0, users=80, items=70, levels=range(9000, 9100))
    decimal = replace(whole, value=whole.value / 100, levels=whole.levels / 100)
    exact, scores = (MODELS[name](k=2).fit(r, 0).scores(positions(80)) for r in (whole, decimal))
    np.testing.assert_allclose(scores, exact / 100, atol=1e-6, rtol=0)


def test_flat_raters_and_single_overlaps_have_no_similarity():
    rows = {
        "asked": {"a": 0.1, "b": 0.4, "c": 0.7},
        "flat": {"a": 0.7, "b": 0.7, "c": 0.7},
        "one_shared": {"a": 0.1, "d": 0.4},
        "opposed": {"a": 0.7, "c": 0.1},
        "same_taste": {"a": 0.0, "b": 0.1, "d": 0.7},
    }
    ratings = from_ids(*zip(*((u, i, r) for u in rows for i, r in rows[u].items()), strict=True))
    found, similarity, shared = correlate(ratings.by_user, 0, ratings.by_item, workspace(5))
    assert dict(zip(ratings.users[found], shared, strict=True)) == {"asked": 3, "same_taste": 2}
    assert similarity == pytest.approx([1, 1])


@pytest.mark.parametrize("name", MODELS)
def test_a_removed_user_is_served_by_their_own_ratings(name):
    """A copy of a user, folded in, has that user's neighbours and so that user's scores."""
    ratings = random_ratings(2, density=0.5)
    model, copy = int(np.argmax(ratings.user_count)), int(np.argmin(ratings.user_count))
    kept, own = ratings.where(ratings.user != copy), ratings.where(ratings.user == model)
    removed = Ratings.from_positions(kept.users, kept.items, [copy] * len(own), own.item, own.value)
    scores = MODELS[name](k=5).fit(kept, 0).fold_in(removed).scores(positions(60))
    assert scores[copy] == pytest.approx(scores[model], abs=1e-9)
