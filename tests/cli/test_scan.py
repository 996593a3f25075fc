import io

import numpy as np
import pandas as pd
import pytest

from shillbench.cli import main

HEADER = "ring\tuser\titem\tintent\tevidence\treason\n"


def export(ring_rating=None):
    """300 users with tastes of their own, and perhaps 30 accounts that rate one item alone."""
    rng = np.random.default_rng(0)
    rows = [
        (f"user{user}", f"film{item}", rng.integers(1, 6))
        for user in range(300)
        for item in rng.choice(80, rng.integers(8, 30), replace=False)
    ]
    rows += [(f"user{user}", "=1+1", 3) for user in range(10)]
    rows += [(f"@bot{number:02}", "=1+1", ring_rating) for number in range(30) if ring_rating]
    return pd.DataFrame(rows, columns=["user", "item", "rating"])


@pytest.fixture
def scan(tmp_path, capsys):
    def run(frame, *options, **dialect):
        frame.to_csv(tmp_path / "ratings.csv", index=False, **dialect)
        return main(["scan", str(tmp_path / "ratings.csv"), *options]), *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("rating", "intent", "how", "mean"), [(5, "push", "high", "4.50"), (1, "nuke", "low", "1.50")]
)
def test_it_lists_the_item_and_the_users_as_text(scan, rating, intent, how, mean):
    status, out, err = scan(export(rating))
    table = pd.read_csv(io.StringIO(out), sep="\t", keep_default_na=False)
    assert status == 0 and "Rings: 1. Users in them: 30. Items: 1." in err
    assert table.user.tolist() == ["", *(f"'@bot{number:02}" for number in range(30))]
    assert set(table.item) == {"'=1+1"} and set(table.intent) == {intent}
    assert table.reason[0] == (
        f"The ring gave 30 of its 30 {how} ratings. "
        f"Its mean is {mean} with the ring and 3.00 without."
    )
    assert table.reason[1].startswith(f"One of 30 accounts that rate this item {how} and ")


def test_a_ring_that_pushes_one_item_and_nukes_its_rival_is_named_for_both(scan):
    frame = export(5)
    rival = frame[frame.item == "=1+1"].assign(item="rival", rating=lambda rows: 6 - rows.rating)
    _, out, err = scan(pd.concat([frame, rival]))
    items = pd.read_csv(io.StringIO(out), sep="\t").query("user.isna()")
    assert sorted(zip(items.item, items.intent, strict=True)) == [
        ("'=1+1", "push"),
        ("rival", "nuke"),
    ]
    assert "Rings: 1. Users in them: 30. Items: 2." in err


def test_a_clean_export_gives_a_header(scan):
    status, out, err = scan(export())
    assert (status, out) == (0, HEADER) and "No ring has evidence above 25" in err
    assert scan(export(5), "--threshold", "1000")[1] == HEADER


def test_row_order_and_dialect_change_nothing(scan):
    frame = export(5)
    other = frame.sample(frac=1, random_state=0).set_axis(["wer", "was", "Güte"], axis=1)
    options = ["--set", "encoding=cp1252", "--set", "columns={user: wer, item: was, rating: Güte}"]
    assert scan(other, *options, sep=";", encoding="cp1252") == scan(frame)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "scale=[1, 4]"], "scale"),
        (["--set", "colour=red"], "--set: 'colour' is not known"),
        (["--set", "encoding"], "--set encoding: give a value"),
        (["--threshold", "nan"], "threshold"),
        (["missing.csv"], "There is no file missing.csv"),
    ],
)
def test_faults_are_named(scan, options, message):
    status, out, err = scan(export(), *options)
    assert (status, out) == (1, "") and message in err
