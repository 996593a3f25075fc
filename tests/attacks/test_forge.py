"""What holds for every heuristic attack."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from shillbench.attacks.average import Average
from shillbench.attacks.base import Attack
from shillbench.attacks.love_hate import LoveHate
from shillbench.attacks.random import Random
from shillbench.attacks.shared.budget import share_of
from shillbench.attacks.shared.forge import forge
from shillbench.attacks.shared.stored import read_profiles, write_profiles
from shillbench.core.errors import InputError
from shillbench.data.ratings import Ratings
from shillbench.testing.attacks import check_attack
from tests.attacks.cases import (
    HEURISTICS,
    clicks,
    dataset_of,
    forged,
    profiles,
    random_features,
    sample,
)
from tests.samples import ROOT, from_ids

each_attack = pytest.mark.parametrize("kind", HEURISTICS.values(), ids=HEURISTICS)
each_intent = pytest.mark.parametrize("intent", ["push", "nuke"])
DISGUISED = {"noise": 0.7, "user_shift": 0.5, "target_shift": 0.5, "knowledge": 0.6}


def briefs_of(dataset, **settings):
    seen = []

    class Spy(Random):
        def forge(self, brief):
            seen.append(brief)
            return super().forge(brief)

    forge(dataset, Spy(**settings), 0.1)
    return seen


@each_attack
@each_intent
def test_keeps_the_contract(kind, intent):
    assert check_attack(kind(intent=intent)) == []


@each_attack
@each_intent
@pytest.mark.parametrize("levels", [(1, 2, 3, 4, 5), (0, 1), (0.5, 1, 1.5, 2, 4.5)])
def test_rates_the_target_at_the_extreme_and_spends_the_budget(kind, intent, levels):
    dataset = sample(levels=levels)
    for target, fakes in zip([3, 11], forged(dataset, kind(intent=intent, fillers=6)), strict=True):
        assert len(fakes) == 10
        for profile in fakes:
            assert profile[target] == (levels[-1] if intent == "push" else levels[0])
            assert len(profile) == 7
            assert set(profile.values()) <= set(levels)


@each_attack
@pytest.mark.parametrize("features", [None, random_features()], ids=["classic", "semantic"])
def test_a_smaller_attack_is_a_prefix_of_a_larger_one(kind, features):
    attack, dataset = kind(fillers="genuine", **DISGUISED), sample()
    small, large = (forged(dataset, attack, size, features) for size in (0.07, 1.5))
    assert small == [fakes[:7] for fakes in large]


@each_attack
def test_neither_row_order_nor_held_out_values_change_a_profile(kind):
    dataset = sample(holdout=0.3)
    train, attack = dataset.train, kind(**DISGUISED)
    rows = np.random.default_rng(0).permutation(len(train))
    columns = train.user[rows], train.item[rows], train.value[rows]
    shuffled = Ratings.from_positions(train.users, train.items, *columns, train.levels)
    other = replace(dataset, train=shuffled, test=replace(dataset.test, value=-dataset.test.value))
    assert forged(other, attack) == forged(dataset, attack)


@each_attack
def test_together_puts_fillers_on_top_of_all_the_targets(kind):
    [fakes] = forged(sample(together=True), kind(intent="push", fillers=4), 0.1, random_features())
    assert all(profile[3] == profile[11] == 5 for profile in fakes)
    assert max(map(len, fakes)) == 6


@each_attack
@pytest.mark.parametrize("settings", [{"knowledge": 0}, {"fillers": 0}, {"fillers": 10**6}])
def test_extreme_settings_give_profiles(kind, settings):
    fakes = forged(sample(), kind(intent="push", **settings), 0.03, random_features())[0]
    assert [profile[3] for profile in fakes] == [5, 5, 5]


@each_attack
def test_without_ratings_a_nuke_never_clicks_the_target(kind):
    assert all(3 not in profile for profile in forged(clicks(), kind(intent="nuke"))[0])


def test_without_ratings_hated_fillers_do_not_become_clicks():
    assert forged(clicks(), LoveHate())[0] == [{3: 1}] * 10


def test_another_seed_gives_other_profiles():
    assert forged(sample(), Average()) != forged(replace(sample(), seed=1), Average())


@pytest.mark.parametrize(
    ("size", "users", "count"), [(0.7, 700, 490), ("0.025", 943, 23), (1e-5, 9, 1), (0, 9, 0)]
)
def test_counts_are_decimal(size, users, count):
    assert share_of(size, users) == count


@pytest.mark.parametrize(("fillers", "count"), [(1, 1), (0.25, 20), ("all", 79)])
def test_filler_counts(fillers, count):
    assert {len(profile) - 1 for profile in forged(sample(), Random(fillers=fillers))[0]} == {count}


def test_the_default_length_is_the_mean_training_profile_whatever_is_known():
    dataset = sample(holdout=0.3)
    lengths = {len(profile) for profile in forged(dataset, Random(knowledge=0.1))[0]}
    assert lengths == {len(dataset.train) // 100}


def test_genuine_lengths_follow_the_users():
    dataset = sample()
    genuine = dataset.train.user_count[dataset.train.user_count > 0]
    lengths = [len(profile) for profile in forged(dataset, Random(fillers="genuine"), 10)[0]]
    assert set(lengths) == set(genuine)
    assert np.mean(lengths) == pytest.approx(genuine.mean(), rel=0.1)


@pytest.mark.parametrize("fillers", [-1, 1.0, 2.5, "5%", True, None, [3], 10**30])
def test_a_bad_filler_count_is_refused_by_name(fillers):
    with pytest.raises(InputError, match=r"^attacks\.a\.fillers: [^\n]*$"):
        Random.parse({"fillers": fillers}, "attacks.a")


def test_knowledge_is_a_nested_share_of_the_training_ratings():
    dataset = sample(holdout=0.2)
    known = [briefs_of(dataset, knowledge=share)[0].known for share in (0.2, 0.6, 1)]
    little, more, everything = (set(zip(k.user, k.item, k.value, strict=True)) for k in known)
    assert little < more < everything
    assert len(everything) == len(dataset.train)
    assert len(more) / len(everything) == pytest.approx(0.6, abs=0.05)


def test_the_attacker_does_not_get_the_models_seed():
    assert briefs_of(sample())[0].seed != sample().seed


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("size", [0, 0.15])
def test_profiles_survive_their_file(tmp_path, together, size):
    train = sample().train
    ids = [f"fake_{n}" for n in train.user], [f'é "{n}"' for n in train.item]
    dataset = dataset_of(from_ids(*ids, train.value), together=together)
    fakes, _ = forge(dataset, Average(fillers="genuine"), size)
    write_profiles(tmp_path / "profiles.parquet", dataset, "push", fakes)
    read = read_profiles(tmp_path / "profiles.parquet", dataset, "push")
    assert list(map(profiles, read)) == list(map(profiles, fakes))
    assert fakes[0].count == int(size * len(dataset.train.users))


def test_the_heuristics_import_no_heavy_library():
    modules = [
        f"shillbench.attacks.{name}" for name in [*HEURISTICS, "shared.forge", "shared.stored"]
    ]
    heavy = "{'pandas', 'scipy', 'numba'} & set(sys.modules)"
    code = f"import sys, shillbench.graph.features, {', '.join(modules)}; print({heavy})"
    said = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT / "workflow" / "lib")
    assert said.strip() == b"set()"


def spoiled(change):
    class Spoiled(Attack):
        def forge(self, brief):
            return change(Random().forge(brief))

    return Spoiled()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda f: [f], "expected Profiles, got list"),
        (lambda f: replace(f, count=9), "9 fake users were made, and 10 are needed"),
        (lambda f: replace(f, value=f.value[1:]), "of one length"),
        (lambda f: replace(f, item=f.item + 80), "each item must be a position from 0 to 79"),
        (lambda f: replace(f, item=f.item.astype(str)), "each item must be a position"),
        (lambda f: replace(f, user=f.user - 1), "each user must be a position from 0 to 9"),
        (lambda f: replace(f, item=f.item * 0), "fake user 0 rates item i00000 twice"),
        (lambda f: replace(f, value=f.value + 0.25), "is off the scale"),
        (lambda f: replace(f, value=f.value * np.nan), "nan of item .* is off the scale"),
        (lambda f: f.of(10, [0], [3], [5]), "fake user 1 rates nothing"),
        (
            lambda f: f.of(10, *np.divmod(range(800), 80), np.ones(800)),
            "fake user 0 rates 79 items beside the target",
        ),
    ],
)
def test_what_an_attack_returns_is_checked(change, cause):
    with pytest.raises(InputError, match=f"^Spoiled, target i00003: .*{cause}"):
        forge(sample(), spoiled(change), 0.1)


def test_unsorted_single_precision_entries_are_accepted():
    def loosen(f):
        return type(f)(f.count, f.user[::-1].tolist(), f.item[::-1], f.value[::-1].astype("f4"))

    dataset = sample(levels=(0.1, 0.2, 0.3))
    loose, exact = (forge(dataset, attack, 0.1)[0][0] for attack in (spoiled(loosen), Random()))
    assert np.array_equal(
        [loose.user, loose.item, loose.value], [exact.user, exact.item, exact.value]
    )


def test_ids_are_not_taken_for_positions():
    class ById(Attack):
        def forge(self, brief):
            return self.profiles(brief, range(brief.count), brief.known.items[brief.pool[-1]], 1)

    train = sample().train
    numbered = from_ids(train.user, train.item, train.value)
    with pytest.raises(InputError, match=r"ById: .* positions, not ids"):
        forge(dataset_of(numbered), ById(), 0.1)


def test_a_forgotten_return_is_named():
    class Silent(Random):
        def rate_fillers(self, fillers, known, rng):
            rng.normal(known.item_mean[fillers])

    with pytest.raises(InputError, match="Silent: each rating must be a number"):
        forge(sample(), Silent(), 0.1)


def test_the_documented_forge_keeps_the_contract():
    page = (ROOT / "docs/guides/extending.md").read_text()
    [block] = [part for part in page.split("```") if "def forge(self, brief):" in part]
    names = {"__name__": "documented"}
    exec(block.removeprefix("python"), names)
    assert check_attack(names["Obscure"]()) == []
