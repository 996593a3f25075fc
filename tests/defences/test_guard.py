from dataclasses import replace

import numpy as np
import pytest

from shillbench.attacks.base import Attack
from shillbench.attacks.shared.forge import forge
from shillbench.core.arrays import Rows, positions
from shillbench.core.components import built_in
from shillbench.data.io.read import read_ratings
from shillbench.data.prepare import prepare
from shillbench.data.profiles import Profiles
from shillbench.data.settings import RatingsSource, Targets
from shillbench.defences.guard import Guard, clusters
from shillbench.defences.shared.rings import evidence, votes
from shillbench.evaluation.suspect_rows import suspects
from shillbench.evaluation.suspects import scan
from tests.samples import from_ids, movielens, real, split

ATTACKS = built_in(Attack)


def flags(clean, fakes):
    flagged = Guard().screen(clean.joined(fakes)) > Guard().threshold
    return flagged[: len(clean.users)], flagged[len(clean.users) :]


def side_by_side(first, second):
    return Profiles.of(
        first.count + second.count,
        np.concatenate([first.user, second.user + first.count]),
        np.concatenate([first.item, second.item]),
        np.concatenate([first.value, second.value]),
    )


def test_evidence_by_hand():
    assert evidence(20, 50, 0.004) == pytest.approx(20 * np.log(20 / 2) - 20 + 2)
    assert evidence(20, 50, 0.05) == evidence(4, 4, 1e-9) == 0


@pytest.mark.parametrize(
    ("levels", "low", "high"),
    [([1, 2, 3, 4, 5], [1, 2], [4, 5]), ([0, 0.1, 0.2, 0.3], [0, 0.1], [0.2, 0.3]), ([1], [], [1])],
)
def test_votes_are_the_outer_thirds(levels, low, high):
    ratings = from_ids(["u"] * len(levels), range(len(levels)), levels)
    assert ratings.value[votes(ratings, False)].tolist() == low
    assert ratings.value[votes(ratings, True)].tolist() == high


def test_clean_data_is_left_alone(demo):
    assert Guard().screen(demo.train).max() < Guard().threshold


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        *((name, {}) for name in ("random", "average", "love_hate", "bandwagon", "power_user")),
        ("average_over_popular", {"target_shift": 1}),
        ("average", {"intent": "nuke"}),
        ("average", {"fillers": 0}),
    ],
)
def test_a_ring_is_caught_and_few_others(demo, name, settings):
    for fakes in forge(demo, ATTACKS[name](**settings), 0.05)[0]:
        genuine, fake = flags(demo.train, fakes)
        assert fake.mean() >= 0.8 and genuine.mean() <= 0.02


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("power_user", {"noise": 0.5}),
        ("power_user", {"noise": 0.7, "intent": "nuke"}),
        ("mimic", {"noise": 0.7, "target_shift": 0.5, "keep": 1}),
    ],
)
def test_a_copy_is_known_by_its_items_whatever_its_ratings(demo, name, settings):
    found = [flags(demo.train, p) for p in forge(demo, ATTACKS[name](**settings), 0.1)[0]]
    genuine, fake = (np.mean(each) for each in zip(*found, strict=True))
    assert fake >= 0.7 and genuine <= 0.01


@pytest.mark.parametrize(
    ("uses", "noise", "padded", "clicks"),
    [(2, 0, 0, False), (2, 0.5, 0, False), (2, 0, 1, False), (4, 0, 1, False), (2, 0, 0, True)],
)
def test_copies_of_one_profile_do_not_hide_each_other(demo, uses, noise, padded, clicks):
    train, rng = demo.train.as_clicks() if clicks else demo.train, np.random.default_rng(0)
    target = np.where(train.item_count > 1, train.item_count, len(train)).argmin()
    long = np.setdiff1d(np.flatnonzero(train.user_count >= 20), train.user[train.item == target])
    entries = []
    for fake, source in enumerate(np.repeat(rng.choice(long, 24 // uses, replace=False), uses)):
        items, values = train.item[train.user == source], train.value[train.user == source]
        values = train.rounded(values + noise * rng.normal(size=len(values)))
        unrated = np.setdiff1d(np.argsort(-train.item_count)[:100], items)
        # The first half of the copies of a profile get one padding item, and the rest another.
        added = [target, *unrated[[fake % uses * 2 // uses]][:padded]]
        entries += [(fake, *entry) for entry in zip(items, values, strict=True)]
        entries += [(fake, item, train.top) for item in added]
    genuine, fake = flags(train, Profiles.of(24, *zip(*entries, strict=True)))
    assert fake.mean() >= 0.8 and genuine.mean() <= 0.01


def test_odd_accounts_that_agree_on_nothing_are_no_ring(demo):
    fakes = forge(demo, ATTACKS["random"](), 0.05)[0][0]
    keep = fakes.item != demo.targets["push"][0]
    aimless = Profiles(fakes.count, fakes.user[keep], fakes.item[keep], fakes.value[keep])
    assert not np.concatenate(flags(demo.train, aimless)).any()


@pytest.mark.parametrize(("other", "target"), [("love_hate", 0), ("average", 1)])
def test_one_ring_does_not_hide_another(demo, other, target):
    first = forge(demo, ATTACKS["average"](), 0.05)[0][0]
    second = forge(demo, ATTACKS[other](), 0.05)[0][target]
    assert flags(demo.train, side_by_side(first, second))[1].mean() >= 0.95


def test_one_very_odd_voter_does_not_hide_a_ring():
    attributes = np.vstack([np.full(8, -3.0), np.random.default_rng(0).normal(1.5, 0.4, (20, 8))])
    background = clusters.Background(
        attributes, np.array([-120.0] + [-10.0] * 20), np.full(21, 1 / 21)
    )
    found = clusters.Clusters(np.empty((1, 8)), np.empty((1, 8)), np.empty(1))
    clusters.fit(background, Rows(np.array([0, 21]), positions(21), np.ones(21)), found)
    assert found.size == pytest.approx([20], abs=0.5)


def test_it_needs_no_rating_column(demo):
    clicks = demo.train.as_clicks()
    fakes = forge(replace(demo, train=clicks), ATTACKS["random"](), 0.05)[0][0]
    genuine, fake = flags(clicks, fakes)
    assert fake.all() and genuine.mean() <= 0.02


def test_suspects_name_every_target_but_not_the_blockbuster(demo):
    dataset = replace(demo, together=True)
    attacked = demo.train.joined(forge(dataset, ATTACKS["bandwagon"](), 0.1)[0][0])
    found = list(suspects(attacked, scan(replace(attacked, time=None)).rings))
    targets = demo.train.items[demo.targets["push"]]
    named = {row.item for row in found if not row.user}
    assert named >= set(targets) and demo.train.items[demo.train.item_count.argmax()] not in named
    flagged = attacked.users[Guard().screen(attacked) > Guard().threshold]
    assert {row.user for row in found if row.user} == set(flagged)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5))
def test_no_genuine_user_of_movielens_is_flagged(seed):
    train, _ = split(movielens(), 0.2, seed)
    assert len(train.users) == 943
    assert Guard().screen(train).max() <= Guard().threshold


def test_a_real_cohort_is_not_a_ring():
    """Some dozens of these users rated one list of popular films, and little else."""
    files = [str(real("yahoo_23MB") / name) for name in ("trainingset.tsv", "testset.tsv")]
    ratings = read_ratings(RatingsSource(ratings=files)).ratings
    for holdout in (0, 0.2):
        train = prepare(ratings, holdout=holdout, targets=Targets(count=1)).train
        assert np.mean(Guard().screen(train) > Guard().threshold) <= 0.01
