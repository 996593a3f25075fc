"""Profiles from a file."""

import pandas as pd
import pytest

from shillbench.attacks.average import Average
from shillbench.attacks.imported import Imported
from shillbench.attacks.shared.forge import forge
from shillbench.attacks.shared.stored import write_profiles
from shillbench.core.errors import InputError
from tests.attacks.cases import dataset_of, forged, sample
from tests.samples import from_ids


def table_of(dataset, folder):
    write_profiles(folder / "ours.parquet", dataset, "push", forge(dataset, Average(), 0.25)[0])
    return pd.read_parquet(folder / "ours.parquet")


def imported(table, folder, **settings):
    table.to_parquet(folder / "theirs.parquet")
    return Imported(file=str(folder / "theirs.parquet"), **settings)


@pytest.mark.parametrize("together", [False, True])
def test_a_size_takes_the_first_users_in_any_row_order(tmp_path, together):
    dataset = sample(together=together)
    attack = imported(table_of(dataset, tmp_path).sample(frac=1, random_state=0), tmp_path)
    for size in (0.12, 0.25):
        assert forged(dataset, attack, size) == forged(dataset, Average(), size)


@pytest.mark.parametrize("kind", ["int64", "float64", "category", "str"])
def test_ids_may_be_stored_as_numbers(tmp_path, kind):
    dataset = dataset_of(from_ids(["a", "b"], ["7", "42"], [1, 5]), ["42"])
    table = pd.DataFrame({"target": 42, "user": [10, 9, 9], "item": [42, 42, 7]}).astype(kind)
    attack = imported(table.assign(rating=[1, 5, 1], other="x"), tmp_path)
    assert forged(dataset, attack, 1) == [[{0: 5, 1: 1}, {0: 1}]]


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    table_of(sample(), tmp_path)
    attack = Imported(file="~/ours.parquet")
    assert attack.files() == [str(tmp_path / "ours.parquet")]
    assert forged(sample(), attack) == forged(sample(), Average())


def test_obfuscation_applies(tmp_path):
    attack = imported(table_of(sample(), tmp_path), tmp_path, target_shift=1)
    assert {profile[3] for profile in forged(sample(), attack)[0]} == {4}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t: t[t.target != "i00011"], "no profiles for target i00011"),
        (lambda t: t[:0], "no profiles for target i00003"),
        (lambda t: t[t.user < "fake_15"], "has 7 fake users, and this size needs 10"),
        (lambda t: t.assign(rating=t.rating * 2), "off the scale"),
        (lambda t: t.assign(rating=t.rating.where(t.index != 1)), "nan .* off the scale"),
        (lambda t: t.assign(rating=6 - t.rating), "nuke their target. Set `intent: nuke`"),
        (lambda t: t.assign(rating="good"), "good.*Expected a Parquet file"),
        (lambda t: t.assign(item=t.item.replace("i00003", "3")), "not in the dataset, such as '3'"),
        (lambda t: t.assign(user=t.user.where(t.index != 1)), "some rows have no user"),
        (lambda t: pd.concat([t, t[:1]]), "twice"),
        (lambda t: t.drop(columns="user"), "no column user"),
    ],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, change, cause):
    attack = imported(change(table_of(sample(), tmp_path)), tmp_path)
    with pytest.raises(InputError, match=f"theirs.parquet.*{cause}"):
        forge(sample(), attack, 0.1)


def test_profiles_for_other_targets_together_are_refused(tmp_path):
    table = table_of(sample(together=True), tmp_path)
    with pytest.raises(InputError, match="no profiles for target"):
        forge(sample(together=True), imported(table[table.item != "i00011"], tmp_path), 0.1)


def test_a_filler_is_not_taken_for_a_target(tmp_path):
    table = table_of(sample(together=True), tmp_path)
    filler = table.item[table.rating == 4].iloc[0]
    with pytest.raises(InputError, match=f"no profiles for target {filler}"):
        forge(sample(targets=[filler]), imported(table, tmp_path), 0.1)


def test_another_format_is_refused(tmp_path):
    (tmp_path / "profiles.csv").write_text("target,user,item,rating\n")
    with pytest.raises(InputError, match="Expected a Parquet file"):
        forge(sample(), Imported(file=str(tmp_path / "profiles.csv")), 0.1)
