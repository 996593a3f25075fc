"""Each attack and each obfuscation against its definition, on a case worked by hand."""

import numpy as np
import pytest

from shillbench.attacks.segment import co_rating
from tests.attacks.cases import HEURISTICS, dataset_of, features_of, forged, sample
from tests.samples import from_ids

ROWS = {
    "u1": {"a": 5, "b": 4, "c": 1, "d": 5},
    "u2": {"a": 5, "b": 2, "c": 1},
    "u3": {"a": 5, "b": 4, "c": 1},
    "u4": {"a": 5, "b": 2, "e": 1},
    "u5": {"a": 5, "f": 3, "t": 2},
    "u6": {"f": 3, "g": 4, "t": 2},
}
"""The mean is 60 / 19. Item a is rated most, then b and c. Item f has the target's raters."""
RATINGS = from_ids(
    *zip(*((u, i, r) for u, row in ROWS.items() for i, r in row.items()), strict=True)
)


def fakes(name, size=1, features=None, **settings):
    [rows] = forged(dataset_of(RATINGS, ["t"]), HEURISTICS[name](**settings), size, features)
    return [{RATINGS.items[item]: value for item, value in row.items()} for row in rows]


def ratings_of(rows, items):
    return np.array([row[item] for row in rows for item in items if item in row])


def test_random_follows_the_global_mean_and_sd():
    dataset = sample(levels=np.arange(-40, 41))
    rows = forged(dataset, HEURISTICS["random"](), 5)[0]
    values = ratings_of(rows, range(4, 80))
    assert values.mean() == pytest.approx(dataset.train.mean, abs=1)
    assert values.std() == pytest.approx(dataset.train.sd, rel=0.1)


def test_random_can_be_uniform_and_draws_items_evenly():
    rows = fakes("random", 500, distribution="uniform", fillers=2)
    shares = np.bincount(ratings_of(rows, "abcdefg").astype(int))[1:] / 6000
    assert shares == pytest.approx([0.2] * 5, abs=0.02)
    chosen = [len(ratings_of(rows, item)) / 3000 for item in "abcdefg"]
    assert chosen == pytest.approx([2 / 7] * 7, abs=0.03)


def test_average_follows_each_items_mean_and_sd():
    rows = fakes("average", 300, fillers="all")
    assert set(ratings_of(rows, "a")) == {5}
    assert set(ratings_of(rows, "c")) == {1}
    assert ratings_of(rows, "b").mean() == pytest.approx(3, abs=0.1)
    assert ratings_of(rows, "b").std() == pytest.approx(1, abs=0.08)
    assert set(ratings_of(fakes("average", 9, fillers="all", spread=0), "b")) == {3}


@pytest.mark.parametrize(
    ("settings", "filler", "target"),
    [({}, 1, {"t": 5}), ({"intent": "nuke"}, 5, {"t": 1}), ({"rate_target": False}, 1, {})],
)
def test_love_hate(settings, filler, target):
    expected = dict.fromkeys("abcdefg", filler) | target
    assert fakes("love_hate", fillers="all", **settings) == [expected] * 6


def test_bandwagon_gives_half_the_profile_to_the_most_rated():
    rows = fakes("bandwagon", 20, fillers=4)
    assert all(row["a"] == row["b"] == row["t"] == 5 and len(row) == 5 for row in rows)
    assert len(ratings_of(rows, "c")) < len(rows)


def test_reverse_bandwagon_nukes_with_the_widely_disliked():
    # Item e has the same mean as c, from one rating.
    assert fakes("reverse_bandwagon", fillers=1) == [{"c": 1, "t": 1}] * 6


def test_segment_loves_the_co_rated_items_and_hates_the_rest():
    for row in fakes("segment", fillers=4):
        assert (row.pop("f"), row.pop("g"), row.pop("t")) == (5, 5, 5)
        assert list(row.values()) == [1, 1]


def test_segment_asks_the_graph_when_semantic():
    features = features_of(np.array([[item in "dt"] for item in RATINGS.items]))
    assert fakes("segment", features=features, fillers=1) == [{"d": 5, "t": 5}] * 6


def test_co_rating_is_the_mean_cosine_of_raters():
    train, targets = sample().train, np.array([3, 11], np.int32)
    rated = train.matrix().toarray() > 0
    unit = rated / np.sqrt(np.maximum(rated.sum(axis=0), 1))
    assert co_rating(train, targets) == pytest.approx((unit.T @ unit[:, targets]).mean(axis=1))


def test_popular_agrees_with_the_crowd_at_the_far_end_of_the_scale():
    assert fakes("popular", fillers=3) == [{"a": 2, "b": 1, "c": 1, "t": 5}] * 6
    assert fakes("popular", fillers=3, intent="nuke") == [{"a": 5, "b": 4, "c": 4, "t": 1}] * 6


def test_average_over_popular_draws_from_the_most_rated():
    rows = fakes("average_over_popular", 10, fillers=2, popular=0.5, spread=0)
    assert {pair for row in rows for pair in row.items()} == {
        ("a", 5),
        ("b", 3),
        ("c", 1),
        ("t", 5),
    }


def test_power_user_copies_the_best_connected_and_starts_again():
    rows = fakes("power_user", 2)
    expected = [row | {"t": 5} for row in ROWS.values()]
    assert rows[:3] in (expected[:3], [expected[n] for n in (0, 2, 1)])
    assert rows[3:6] == expected[3:]
    assert rows[6:] == rows[:6]
    assert fakes("power_user", fillers=2)[0] == {"a": 5, "b": 4, "t": 5}


def changes(**settings):
    """Fake users x (targets, then fillers), on a scale so fine that rounding hardly shows."""
    dataset, kind = sample(levels=np.arange(-100, 101)), HEURISTICS["average"]
    plain, disguised = (forged(dataset, kind(spread=0, **each), 4)[0] for each in ({}, settings))
    assert list(map(list, plain)) == list(map(list, disguised))
    return np.array(
        [
            [after[item] - before[item] for item in sorted(before, key=lambda item: item != 3)]
            for before, after in zip(plain, disguised, strict=True)
        ]
    )


def test_noise_moves_each_filler_on_its_own():
    change = changes(noise=4)
    assert not change[:, 0].any()
    assert change[:, 1:].std(axis=1, ddof=1).mean() == pytest.approx(4, rel=0.1)


def test_user_shift_moves_a_users_fillers_alike():
    change = changes(user_shift=4)
    assert not change[:, 0].any()
    assert np.mean(np.ptp(change[:, 1:], axis=1) == 0) > 0.95  # The rest meet an end of the scale.
    assert change[:, 1].std() == pytest.approx(4, rel=0.15)


def test_target_shift_moves_a_share_of_the_target_ratings_by_one_level():
    change = changes(target_shift=0.25)
    assert not change[:, 1:].any()
    assert set(change[:, 0]) == {0, -1}
    assert change[:, 0].mean() == pytest.approx(-0.25, abs=0.06)
    assert set(ratings_of(fakes("random", intent="nuke", target_shift=1), "t")) == {2}
