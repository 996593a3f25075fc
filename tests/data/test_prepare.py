import numpy as np
import pytest

from shillbench.core.errors import InputError
from shillbench.data.filters import apply_filters, without_unrated
from shillbench.data.io.read import read_ratings
from shillbench.data.prepare import prepare, prepare_reading
from shillbench.data.settings import Filters, RatingsSource, Targets
from shillbench.data.summary import summary_lines
from tests.samples import from_ids, random_ratings

RATINGS = without_unrated(random_ratings(0, users=200, items=100))


def pairs(ratings):
    return set(zip(ratings.users[ratings.user], ratings.items[ratings.item], strict=True))


def targets(intent="push", ratings=RATINGS, settings=None, **wanted):
    dataset = prepare(ratings, targets=Targets(**wanted), **settings or {})
    return ratings.items[dataset.targets[intent]].tolist()


def test_the_split_is_keyed_by_ids():
    whole = prepare(RATINGS)
    assert pairs(whole.train) ^ pairs(whole.test) == pairs(RATINGS)
    assert len(whole.test) / len(RATINGS) == pytest.approx(0.2, abs=0.02)
    fewer = without_unrated(RATINGS.where(RATINGS.user % 3 > 0))
    assert pairs(prepare(fewer).test) == pairs(whole.test) & pairs(fewer)
    assert pairs(prepare(RATINGS, seed=1).test) != pairs(whole.test)
    assert len(prepare(RATINGS, holdout=0).test) == 0


@pytest.mark.parametrize("intent", ["push", "nuke"])
@pytest.mark.parametrize("bands", [[], ["head", "tail"]])
def test_more_targets_keep_the_earlier_ones_whatever_the_holdout(intent, bands):
    more = targets(intent, count=9, bands=bands, settings={"holdout": 0.5})
    assert len(set(more)) == 9
    assert more[:4] == targets(intent, count=4, bands=bands)


def test_push_targets_are_uniform_over_the_described_items():
    described = RATINGS.items[:5]
    drawn = [targets(count=1, settings={"described": described, "seed": s})[0] for s in range(250)]
    items, counts = np.unique(drawn, return_counts=True)
    assert items.tolist() == described.tolist()
    assert counts.min() > 30
    with pytest.raises(InputError, match=r"targets\.count: 6 .* 5 items that the graph describes"):
        targets(count=6, settings={"described": described})


def test_nuke_targets_are_the_most_rated_of_highest_damped_mean():
    given = {"many_good": [5] * 30 + [4] * 10, "few_perfect": [5] * 4, "many_poor": [1] * 50}
    given |= {f"rare{n}": [5] for n in range(27)}
    rows = [(user, item, value) for item in given for user, value in enumerate(given[item])]
    ratings = from_ids(*zip(*rows, strict=True))
    assert targets("nuke", ratings) == ["many_good", "few_perfect", "many_poor"]


def test_bands():
    dataset = prepare(RATINGS, targets=Targets(count=7, bands=["tail", "middle", "head"]))
    counts = [RATINGS.item_count[dataset.band == name] for name in ("head", "middle", "tail")]
    assert list(map(len, counts)) == [10, 40, len(RATINGS.items) - 50]
    assert counts[0].min() >= counts[1].max() and counts[1].min() >= counts[2].max()
    assert dataset.band[dataset.targets["push"]].tolist() == (["head", "middle", "tail"] * 3)[:7]


def test_named_targets():
    ratings = from_ids(["a", "a"], ["42", "7"], [1, 2])
    assert targets("nuke", ratings, items=[7, 42, "7"]) == ["7", "42"]
    with pytest.raises(InputError, match="no item '43'"):
        targets("push", ratings, items=[42, 43])


def test_a_larger_audience_holds_a_smaller_one():
    small, large, all_ = (prepare(RATINGS, sample_users=n).audience for n in (20, 50, 10**6))
    assert len(small) == 20 and set(small) < set(large)
    assert (np.diff(large) > 0).all() and large[-1] > 50
    assert all_.tolist() == prepare(RATINGS).audience.tolist() == list(range(len(RATINGS.users)))


@pytest.mark.parametrize("seed", range(5))
def test_k_core_equals_removing_one_by_one(seed):
    ratings = random_ratings(seed, users=30, items=20, density=0.4)
    left = pairs(ratings)
    while weak := next(
        (p for p in left if any(sum(p[n] == q[n] for q in left) < 5 - n for n in (0, 1))), None
    ):
        left.remove(weak)
    keep, _ = apply_filters(ratings, Filters(min_user_ratings=5, min_item_ratings=4), None, 0)
    assert pairs(without_unrated(ratings.where(keep))) == left


def test_filters_that_cannot_apply():
    with pytest.raises(InputError, match="min_user_ratings leaves none"):
        apply_filters(RATINGS, Filters(min_user_ratings=1000), None, 0)
    with pytest.raises(InputError, match="described_only needs a graph"):
        apply_filters(RATINGS, Filters(described_only=True), None, 0)


def test_the_row_counts_add_up(tmp_path):
    rows = [f"{user},{item},{user % 5}\n" for user in range(6) for item in range(12)]
    rows += ["0,0,0\n", "9,9,\n", *(f"lone{item},{item},1\n" for item in range(12))]
    (tmp_path / "train.csv").write_text("".join(rows))
    (tmp_path / "test.csv").write_text("".join(rows[:12]))
    files = {"ratings": str(tmp_path / "train.csv"), "test": str(tmp_path / "test.csv")}
    settings = {
        "filters": {"described_only": True, "item_sample": 0.5, "min_user_ratings": 2},
        "targets": {"count": 2},
        "split": "random",
        **{"holdout": 0.9, "sample_users": 3, "seed": 0, "synthetic": False, "terms": ""},
    }
    reading = read_ratings(RatingsSource(**files, drop_incomplete=True))
    dataset, account = prepare_reading(reading, np.arange(8).astype(str), settings)
    assert {user for user, _ in pairs(dataset.test)} == {"0"}
    assert summary_lines(account)[2:] == [
        "98 rows read.",
        "1 dropped as incomplete.",
        "1 merged into another row of the same user and item.",
        "12 left out of training, as the test file has the same pair.",
        "28 dropped by described_only.",
        "28 dropped by item_sample.",
        "4 dropped by min_user_ratings.",
        "24 kept, of 6 users and 4 items: 20 to train on, 4 held out.",
        "Rating levels: 0 (33.3%), 1 (16.7%), 2 (16.7%), 3 (16.7%), 4 (16.7%). "
        "Positives, above 2: 8 of the training ratings.",
        "There are no times.",
        "Targets: 2 to push, 1 to nuke.",
        "Effects are measured on a sample of 3 users.",
    ]
