import gc
from dataclasses import replace

import numpy as np
import pytest

from shillbench.models.chiron import Chiron, graphs, nearest
from shillbench.models.chiron.graphs import Neighbours
from tests.samples import dense, from_ids, random_fakes, random_ratings


def closeness(x, y):
    both = ~np.isnan(x + y)
    if both.sum() < 2 or not x[both].std() or not y[both].std():
        return 0, 0
    return round(np.corrcoef(x[both], y[both])[0, 1], 9), both.sum()


@pytest.mark.parametrize("seed", range(3))
def test_lists_and_weights_match_brute_force(seed):
    ratings = random_ratings(seed, users=30, items=22, density=0.6)
    model, neighbours = Chiron(lambda_=0.25, smoothing=4), Neighbours.of(ratings, 4, seed)
    tables, sides = (dense(ratings), dense(ratings).T), model.sides(ratings, neighbours)
    for table, lists, side, scale in zip(tables, neighbours, sides, (1, 3), strict=True):
        expected, found = np.zeros((2, len(table), len(table)))
        for row, x in enumerate(table):
            listed = lists.other[row][lists.other[row] >= 0]
            everyone = [closeness(x, y) for y in np.delete(table, row, axis=0)]
            best = sorted((pair for pair in everyone if pair[0] > 0), reverse=True)[:4]
            assert [closeness(x, table[other]) for other in listed] == best
            assert len({row, *listed}) == len(listed) + 1
            expected[row, listed] = expected[listed, row] = (table[listed] == x).sum(axis=1)
        found[side.graph.row(), side.graph.column] = side.graph.value
        assert expected.any()
        assert np.array_equal(found, scale * expected)


@pytest.mark.parametrize("seed", range(20))
def test_lists_after_an_attack_equal_a_new_search(seed):
    ratings = random_ratings(seed, levels=(1, 2, 3) if seed % 2 else (0.1, 0.4, 0.7, 1.3))
    clean = Neighbours.of(ratings, 3, seed)
    for count, fillers in ((40, 12), (2, 3)):
        joined = ratings.joined(random_fakes(seed, ratings, seed, count, fillers))
        np.testing.assert_equal(clean.extended(joined, seed), Neighbours.of(joined, 3, seed))


@pytest.mark.parametrize("max_ties", [0, 2, 127])
@pytest.mark.parametrize("seed", range(8))
def test_lists_for_another_seed_equal_a_new_search(seed, max_ties, monkeypatch):
    monkeypatch.setattr(nearest, "MAX_TIES", max_ties)
    ratings, k = random_ratings(seed, users=150, items=40, density=0.25, levels=(1, 2)), 1 + seed
    first = Neighbours.of(ratings, k, 0)
    for other in (1, 2, 0):
        lists = Neighbours.of(ratings, k, other)
        np.testing.assert_equal(lists, Neighbours.of(replace(ratings), k, other))
        assert np.array_equal(np.sort(lists.users.other), np.sort(first.users.other)) == (not other)
    assert Neighbours.of(ratings, k + 1, 0).items.other.shape == (40, k + 1)


def test_ratings_are_searched_once_and_then_let_go(monkeypatch):
    searched, search = [], nearest.Search.of
    monkeypatch.setattr(nearest.Search, "of", lambda *given: searched.append(1) or search(*given))
    gc.collect()
    ratings, before = random_ratings(0), len(graphs._SEARCHES)
    for seed, share in enumerate([0.1, 0.5, 0.9]):
        Chiron(lambda_=share).fit(ratings, seed)
    assert len(searched) == 2
    del ratings
    assert len(graphs._SEARCHES) == before


def test_ties_go_by_a_keyed_hash_and_not_by_position():
    def chosen(users, seed):
        ratings = from_ids(np.repeat(users, 2), ["x", "y"] * len(users), [1, 2] * len(users))
        return ratings.users[Neighbours.of(ratings, 30, seed).users.other[-1]].tolist()

    users = [f"u{n:02}" for n in range(20)]
    order = chosen(users, 0)[:19]
    assert sorted(order) == users[:19] != order
    assert order != chosen(users, 1)[:19]
    assert [user for user in chosen(["a", *users], 0)[:20] if user != "a"] == order
