import numpy as np
import pytest

from shillbench.models.chiron import Chiron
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
    for table, nearest, side, scale in zip(tables, neighbours, sides, (1, 3), strict=True):
        expected, found = np.zeros((2, len(table), len(table)))
        for row, x in enumerate(table):
            listed = nearest.other[row][nearest.other[row] >= 0]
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


def test_ties_go_by_a_keyed_hash_and_not_by_position():
    def chosen(users, seed):
        ratings = from_ids(np.repeat(users, 2), ["x", "y"] * len(users), [1, 2] * len(users))
        return ratings.users[Neighbours.of(ratings, 30, seed).users.other[-1]].tolist()

    users = [f"u{n:02}" for n in range(20)]
    order = chosen(users, 0)[:19]
    assert sorted(order) == users[:19] != order
    assert order != chosen(users, 1)[:19]
    assert [user for user in chosen(["a", *users], 0)[:20] if user != "a"] == order
