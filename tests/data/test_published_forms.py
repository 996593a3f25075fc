"""The forms in which the field publishes data give the plain table's result, or a clear stop."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest

from shillbench.core.errors import InputError
from shillbench.data.io.read import read_ratings
from shillbench.data.settings import RatingsSource


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    user, item = np.nonzero(rng.random((150, 12)) < 0.4)
    time = rng.integers(1_400_000_000, 1_500_000_000, len(user))
    rating = rng.integers(2, 11, len(user)) / 2
    return pd.DataFrame({"user": user, "item": item, "rating": rating, "timestamp": time})


def read(path, **settings):
    ratings = read_ratings(RatingsSource(ratings=str(path), **settings)).ratings
    ids = [ratings.users[ratings.user].astype(int), ratings.items[ratings.item].astype(int)]
    columns = [*ids, ratings.value, *([] if ratings.time is None else [ratings.time])]
    return sorted(np.column_stack(columns).tolist())


def reviews(frame, path):
    names = ["reviewerID", "asin", "overall", "unixReviewTime"]
    rows = [dict(zip(names, row, strict=True)) for row in frame.itertuples(index=False)]
    rows[3] |= {"style": {"Size": "L"}, "reviewText": 'Two\nlines, "quoted"', "vote": None}
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))


def workbook(frame, path):
    dated = frame.assign(timestamp=pd.to_datetime(frame.timestamp, unit="s"))
    with pd.ExcelWriter(path) as book:
        pd.DataFrame().to_excel(book, sheet_name="Empty")
        dated.to_excel(book, index=False, startrow=2, startcol=1)


def unnamed_last(frame, path):
    frame.assign(**{"": [""] * (len(frame) - 1) + ["note"]}).to_csv(path, index=False)


FORMS = {
    "reviews.json.gz": reviews,
    "rows.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "book.xlsx": workbook,
    "index.csv": lambda frame, path: frame.set_axis(range(4), axis=1).to_csv(path),
    "unnamed.csv": unnamed_last,
    "prefixed.csv": lambda frame, path: frame.set_axis(
        ["Shop_userID", "Shop_itemID", "rate", "event_time"], axis=1
    ).to_csv(path, index=False),
}


@pytest.mark.parametrize("name", FORMS)
def test_a_form_gives_the_plain_table(tmp_path, frame, name):
    FORMS[name](frame, tmp_path / name)
    assert read(tmp_path / name) == frame.to_numpy().tolist()


def test_lists_are_read_only_when_named(tmp_path, frame):
    lines = [" ".join(map(str, [user, *own.item])) for user, own in frame.groupby("user")]
    (path := tmp_path / "train.txt").write_text("\n".join(["900", *lines, "901 "]))
    with pytest.raises(InputError, match=r"differ in length.*`layout: lists`"):
        read(path)
    assert read(path, layout="lists") == frame[["user", "item"]].assign(n=1).to_numpy().tolist()
    frame.to_csv(path, header=False, index=False)
    with pytest.raises(InputError, match="looks like a table"):
        read(path, layout="lists")
    path.write_text("a\t1 2 3\nb\t4 5\n")
    with pytest.raises(InputError, match="in one cell"):
        read(path, layout="lists")


def test_a_wide_table_without_a_header_needs_columns(tmp_path, frame):
    frame.insert(2, "genre", 3)
    frame.to_csv(path := tmp_path / "r.txt", header=False, index=False)
    with pytest.raises(InputError, match=r"5 columns. Its first row is '0,1,3,.*`columns`"):
        read(path)
    expected = frame.drop(columns="genre").to_numpy().tolist()
    assert read(path, columns={"rating": 4, "timestamp": 5}) == expected


def test_ids_that_look_swapped_need_columns(tmp_path, frame):
    swapped = frame[["item", "user", "rating", "timestamp"]]
    swapped.to_csv(path := tmp_path / "r.csv", header=False, index=False)
    with pytest.raises(InputError, match=r"may be swapped.*user: 2, item: 1"):
        read(path)
    assert read(path, columns={"user": 2, "item": 1}) == frame.to_numpy().tolist()
    path.write_text("B000000001,A1B2C3D4E5F6G,4\nB000000002,A1B2C3D4E5F6G,2\n")
    with pytest.raises(InputError, match="may be swapped"):
        read(path)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m.ascii", "5 0 0 3 " * 5 + "\n" + "0 4 0 0 " * 5, "looks like a matrix"),
        ("r.csv", "wer,was,rating\na,x,4\n", "hold the users or the items.*user: NAME, item: NAME"),
        ("r.jsonl", '{"user": 1, "item": [2, 3]}', "line 1: 'item' is not one number"),
        ("r.jsonl", '{"user": "\\ud83d", "item": 2}', "line 1: 'user' is not one number"),
        ("r.json", '[{"user": 1, "item": 2}]', "line 1: .*JSON object"),
        ("r.jsonl", '{"user": 1, "item": 2}\n\n{"user": 1, "it', "line 3: .*JSON object"),
        ("r.jsonl", '{"user": 1, "item": 2}\n{"user": null}', "line 2: the user is missing"),
    ],
)
def test_a_fault_is_named(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


def test_a_workbook_is_refused_with_two_tables_or_rounded_ids(tmp_path, frame):
    with pd.ExcelWriter(path := tmp_path / "r.xlsx") as book:
        for name in ("2023", "2024"):
            frame.to_excel(book, sheet_name=name)
    with pytest.raises(InputError, match="'2023' and '2024'"):
        read(path)
    frame.assign(user=frame.user + 1e17).to_excel(path, index=False)
    with pytest.raises(InputError, match=r"line 2: .*rounded"):
        read(path)
