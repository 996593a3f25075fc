import io

import numpy as np
import pandas as pd
import pytest

from shillbench.cli import main
from tests.defences.shop import Shop

HEADER = "ring\tuser\titem\tintent\tevidence\treason\tdetector\tfirst\tlast\n"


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


def table_of(out):
    return pd.read_csv(io.StringIO(out), sep="\t", keep_default_na=False, dtype=str)


def shop_with_ring(drop="rating"):
    shop = Shop()
    shop.rate(shop.arrive("bot", 30, 200, 203), "target", 5)
    shop.come_back(2, "target", 200, 203)
    return shop.frame().drop(columns=drop)


def test_new_accounts_with_popular_fillers_are_found_by_their_times(scan):
    frame = shop_with_ring()
    _, out, err = scan(frame)
    table, bots = table_of(out), frame.query("user.str.startswith('bot') and item == 'target'")
    assert table.user.tolist() == ["", *sorted(bots.user)] and set(table.detector) == {"burst"}
    times = pd.to_datetime(bots.timestamp, unit="s").dt.strftime("%Y-%m-%d %H:%M")
    assert set(zip(table["first"], table["last"], strict=True)) == {(times.min(), times.max())}
    assert f"30 accounts push 'target' from {times.min()} to {times.max()}: evidence" in err
    assert "Times: from 2023-11-15" in err and "only guard" not in err
    assert scan(frame.sample(frac=1, random_state=0))[1:] == (out, err)


def test_it_says_why_burst_did_not_run(scan):
    frame = shop_with_ring()
    _, out, err = scan(frame.drop(columns="timestamp"))
    assert out == HEADER and "There are no times. So only guard ran" in err
    _, out, err = scan(frame.assign(timestamp="soon"))
    assert out == HEADER and "The times are not used." in err and "So only guard ran" in err


def test_a_ring_that_both_detectors_find_is_listed_once(scan):
    _, out, err = scan(shop_with_ring(drop=[]))
    table = table_of(out)
    assert table.user.is_unique and table.user.str.startswith("bot").sum() == 30
    assert set(table.detector) == {"guard, burst"} and "Rings: 1." in err


def test_a_near_miss_is_named_in_the_summary_and_is_not_in_the_table(scan):
    frame = shop_with_ring()
    evidence = float(table_of(scan(frame)[1]).evidence[0])
    _, out, err = scan(frame, "--threshold", str(1.9 * evidence))
    assert out == HEADER and "Near misses: 1." in err and "30 accounts push 'target' from" in err
    assert "Near misses" not in scan(frame, "--threshold", str(2.1 * evidence))[2]


@pytest.mark.parametrize(
    ("counts", "words"),
    [
        ({}, " clicks, by"),
        ({"count": lambda rows: 7 - 6 * (rows.item == "target")}, " counts, each taken as one"),
    ],
)
def test_clicks_and_counts_are_not_called_ratings(scan, counts, words):
    frame = shop_with_ring().assign(**counts)
    _, out, err = scan(frame, *["--set", "columns={count: count}"] * len(counts))
    assert words in err and "rating" not in out + err and "rate" not in out
    assert table_of(out).reason[0] == "The ring has 30 of its 32 users."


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
