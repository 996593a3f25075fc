"""What every attack gets on data with times, counts or clicks."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shillbench.attacks.imported import Imported
from shillbench.attacks.random import Random
from shillbench.attacks.shared.forge import forge
from shillbench.attacks.shared.stored import read_profiles, write_profiles
from shillbench.config.plan import Plan
from shillbench.data.ratings import DAY
from shillbench.defences.base import anonymous
from shillbench.models.als import Als
from shillbench.models.command.files import write_question
from tests.attacks.cases import clicks, dataset_of, forged
from tests.samples import random_ratings, with_times

RATINGS = random_ratings(0, 100, 80, 0.15)
COUNTS = replace(RATINGS, value=RATINGS.value**2, feedback="counts")


@pytest.mark.parametrize("days", [0.5, 3, 90, 10_000])
def test_fakes_act_in_their_days_with_genuine_gaps(days):
    dataset = dataset_of(with_times(RATINGS))
    first, last = dataset.train.period
    fakes = forge(dataset, Random(days=days), 0.5)[0][0]
    start = max(first, last - days * DAY)
    assert start <= fakes.time.min() < start + (last - start) / 4
    assert last - (last - start) / 4 < fakes.time.max() <= last
    gaps = np.concatenate([np.diff(np.sort(fakes.time[fakes.user == n])) for n in range(50)])
    assert np.mean(gaps == 60) > 0.98
    smaller = forge(dataset, Random(days=days), 0.1)[0][0]
    assert smaller.time.tolist() == fakes.time[fakes.user < 10].tolist()


def test_fakes_keep_to_whole_days_where_the_data_does():
    fakes = forge(dataset_of(with_times(RATINGS, step=DAY)), Random(), 0.5)[0][0]
    assert (np.unique(fakes.time % DAY).tolist(), len(np.unique(fakes.time))) == ([0], 3)


def test_times_are_stored_imported_and_shown_to_detectors_and_commands(tmp_path):
    dataset, file = dataset_of(with_times(RATINGS)), tmp_path / "profiles.parquet"
    fakes = forge(dataset, Random(days=200), 0.1)[0]
    write_profiles(file, dataset, "push", fakes)
    for again in (
        read_profiles(file, dataset, "push"),
        forge(dataset, Imported(file=str(file)), 0.1)[0],
    ):
        assert again[1].time.tolist() == fakes[1].time.tolist()
    pd.read_parquet(file).drop(columns="timestamp").to_parquet(file)
    untimed = forge(dataset, Imported(file=str(file)), 0.1)[0][1]
    assert untimed.time.min() >= dataset.train.period[1] - 3 * DAY

    joined = dataset.train.joined(fakes[0])
    view, users = anonymous(joined)
    assert sorted(zip(users[view.user], view.item, view.time, strict=True)) == list(
        zip(joined.user, joined.item, joined.time, strict=True)
    )
    for times in (False, True):
        written = pd.read_table(
            write_question(tmp_path, joined, users, times)["ratings"], header=None
        )
        assert written.shape[1] == 3 + times
    assert written[3].tolist() == joined.time.tolist()


def test_on_counts_a_fake_gives_the_median_and_als_weighs_it():
    dataset = dataset_of(COUNTS)
    usual, heavy = (forge(dataset, Random(weight=weight), 0.1)[0][0] for weight in (None, 500))
    assert (set(usual.value), set(heavy.value)) == ({np.median(COUNTS.value)}, {500})
    users, target = np.arange(100), dataset.targets["push"][0]
    low, high = (
        Als(factors=4).fit(dataset.train.joined(fakes), 0).scores(users + 10)[-10:, target].mean()
        for fakes in (usual, heavy)
    )
    assert low < 0.99 < high < 1.01


@pytest.mark.parametrize("share", [0.25, 1])
def test_on_clicks_noise_swaps_that_share_for_popular_items(share):
    dataset = clicks()
    plain, noisy = (forged(dataset, Random(fillers=12, noise=n), 0.5)[0] for n in (0, share))
    added = [set(new) - set(old) for old, new in zip(plain, noisy, strict=True)]
    assert {len(own) for own in added} == {12 * share}
    assert all(len(own) == 13 and dataset.targets["push"][0] in own for own in noisy)
    popularity = dataset.train.item_count
    assert popularity[[item for own in added for item in own]].mean() > 1.3 * popularity.mean()


def test_what_cannot_act_or_repeats_another_attack_is_left_out():
    attacks = {
        "shifted": {"use": "random", "target_shift": 1},
        "slow": {"use": "mimic", "days": 90},
        "heavy": {"use": "random", "weight": 9},
        "loud": {"use": "random", "noise": 2},
        "noisy": {"use": "average", "noise": 0.5},
    }
    sweep = {"datasets": ["d"], "feature_types": ["none"], "models": ["als"], "sizes": [0.1]}
    sweep["attacks"] = ["random", "average", "optimized", *attacks]
    plan = Plan.of(
        {
            "datasets": {"d": {"use": "demo", "clicks": "all", "columns": {"timestamp": "none"}}},
            "attacks": attacks,
            "sweep": sweep,
        }
    )
    assert [cell.attack for cell in plan.cells] == ["random", "noisy"]
    reasons = ["profiles of random", "surrogate", "target_shift", "days", "weight", "noise"]
    for reason, line in zip(reasons, plan.left_out.values(), strict=True):
        assert reason in line
