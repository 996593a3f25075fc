"""A faulty or ambiguous file gets a message with its line, the cause and the setting."""

import gzip

import pandas as pd
import pytest

from shillbench.core.errors import InputError
from shillbench.data.io import formats, lines, parquet
from shillbench.data.io import values as cells
from shillbench.data.io.read import read_ratings
from shillbench.data.settings import RatingsSource

TOP = "Title\n\nuser,item,rating\n1,1,4\n\n"
STARS = "".join(f"{n},1,{n}\n" for n in range(1, 6))

FAULTS = {
    "outside the scale": (TOP + "2,1,7\n", {"scale": [1, 5]}, "line 6: .*'7'.*`scale`"),
    "times for ratings": ("1,1,881250949\n", {}, "line 1: .*timestamp.*`columns"),
    "a word": (TOP + "2,1,good\n", {}, "line 6: the rating 'good' is not a number"),
    "infinite": (TOP + "2,1,1e999\n", {}, "line 6: .*not a number"),
    "no rating": (TOP + "2,1,\n", {}, "line 6: the rating is missing.*`drop_incomplete"),
    "no rating in the first row": ("1,1\n2,1,4\n3,1,4\n", {}, "line 1: the rating is missing"),
    "the same, with text ids": ("a,x,\nb,x,4\nc,x,4\n", {}, "line 1: the rating is missing"),
    "a database's gap": (TOP + "NULL,1,3\n", {}, "line 6: the user 'NULL' is missing"),
    "pandas' header": ("0,1,2\n7,1,4\n", {}, "line 1: '0,1,2' may be a header"),
    "unknown names, no ratings": ("wer,was\nu1,a\nu2,b\n", {}, "line 1: .* may be a header"),
    "a matrix": ("user,1,2\n1,4,5\n2,3,1\n", {}, "no column is known to hold the items"),
    "an unnamed number column": ("user,item,,date\na,x,4,May\n", {}, "column 3 may or may not"),
    "row numbers": ("".join(f"{n},5,3,4\n" for n in range(1000)), {}, "column 1 may only number"),
    "NaN": (TOP + "2,1,NaN\n", {}, "line 6: the rating 'NaN' is missing"),
    "no user": (TOP + ",1,3\n", {}, "line 6: the user is missing"),
    "a total": (STARS + "Total,5,15\n", {}, "line 6: .*'15' is far from.*`scale`"),
    "an unquoted decimal comma": (TOP + "2,1,4,5\n", {}, "line 6: it has 4 cells"),
    "the same, with no header": ("1,1,4\n2,1,4,5\n", {}, "line 2: '4,5' may be one rating"),
    "thousands or decimals": ("1;1;1,250\n", {}, "line 1: .*thousands.*`scale`"),
    "a rounded id": (TOP + "2,1.80003E+09,4\n", {}, "line 6: .*spreadsheet has rounded"),
    "full-width digits": (TOP + "\uff11,2,4\n", {}, "line 6: .*spelling of '1'.*line 4"),
    "12 and 12.0": (TOP + "1.0,2,4\n", {}, "line 6: .*'1.0'.*spelling of '1'.*line 4"),
    "two forms of an accent": ("\xe9,1,4\ne\u0301,2,4\n", {}, "line 1: .*spelling.*line 2"),
    "a long id": (TOP + "x" * 301 + ",1,4\n", {}, "line 6: .*limit of 300"),
    "unknown names": ("wer,was,note\n1,1,4\n", {}, "users.*'wer'.*`columns: {user"),
    "an unknown number column": ("user,item,note\n1,1,4\n", {}, "'note' may or may not"),
    "two candidates": ("user,movie,book,rating\n1,1,1,4\n", {}, "'movie' and 'book'.*`columns"),
    "a column that is not there": (TOP, {"columns": {"rating": "stars"}}, "`columns.rating`"),
    "one column twice": (TOP, {"columns": {"user": 1, "item": 1}}, "two roles"),
    "empty": ("", {}, "no table"),
    "only a header": ("user,item,rating\n", {}, "no rows below the header on line 1"),
    "day or month first": ("1,1,4,01/02/2024\n1,1,5,02/01/2024\n", {}, "line .*`time_format`"),
}


def refused(path, match, **settings):
    with pytest.raises(InputError, match=f"{path.name}.*{match}"):
        read_ratings(RatingsSource(ratings=str(path), **settings))


@pytest.mark.parametrize("fault", FAULTS)
def test_fault(tmp_path, fault):
    text, settings, match = FAULTS[fault]
    (tmp_path / "r.csv").write_text(text, encoding="utf-8")
    refused(tmp_path / "r.csv", match, **settings)


@pytest.mark.parametrize("below", ["", '9999\t1\t3\tand "this" too\n'])
def test_a_stray_quote_swallows_no_rows(tmp_path, below):
    rows = [f"{n}\t1\t4\tfine\n" for n in range(500)]
    rows[400] = '400\t1\t4\t"Great film\n'
    path = tmp_path / "r.tsv"
    path.write_text("".join(rows) + below)
    refused(path, "line 401: a quote is not closed.*`quoted: false`")
    assert (
        len(read_ratings(RatingsSource(scale=[1, 5], ratings=str(path), quoted=False)).ratings)
        >= 500
    )


@pytest.mark.parametrize(
    ("name", "content", "match"),
    [
        ("r.csv", b"1,1,4\n" * 9000 + b"caf\xe9,1,4\n", "`encoding`"),
        ("r.csv", "1,1,4\n".encode("utf-16"), "`encoding`"),
        ("r.csv.gz", gzip.compress(b"1,1,4\n" * 9000)[:-9], "whole file"),
        ("r.xlsx", b"PK", "not a zip file"),
        ("r.parquet", b"1,1,4\n", "cannot be read as Parquet"),
        ("r.arff", b"@ATTRIBUTE UserId NUMERIC\n@DATA\n{0 1, 5 3}\n", "line 3: .*sparse ARFF"),
    ],
    ids=["cp1252", "utf-16", "cut off", "workbook", "not parquet", "arff"],
)
def test_unreadable(tmp_path, name, content, match):
    (tmp_path / name).write_bytes(content)
    refused(tmp_path / name, match)


def test_parquet_has_the_same_limit_on_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "MAX_ROWS", 1)
    pd.DataFrame({"user": [1, 2], "item": [1, 1]}).to_parquet(tmp_path / "r.parquet")
    refused(tmp_path / "r.parquet", "passes the limit of 1 rows")


def test_parquet_names_the_row(tmp_path):
    frame = pd.DataFrame({"user": [1, 2], "item": [1, 1], "rating": [4, None]})
    frame.to_parquet(tmp_path / "r.parquet")
    refused(tmp_path / "r.parquet", "row 2: the rating is missing")


@pytest.mark.parametrize(
    ("module", "limit"),
    [(lines, "MAX_ROWS"), (formats, "MAX_BYTES"), (cells, "MAX_LEVELS"), (lines, "MAX_LINE")],
)
def test_limits(tmp_path, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 4)
    (tmp_path / "r.csv").write_text(STARS)
    refused(tmp_path / "r.csv", "passes the limit")


def test_files_must_agree_on_having_ratings(tmp_path):
    (tmp_path / "a.csv").write_text("1,1,4\n")
    (tmp_path / "b.csv").write_text("2,1\n")
    with pytest.raises(InputError, match=r"holds ratings, and .*b\.csv holds clicks"):
        read_ratings(RatingsSource(ratings=[str(tmp_path / "a.csv"), str(tmp_path / "b.csv")]))


@pytest.mark.parametrize(
    ("name", "start", "match"),
    [
        ("r.parquet.gz", b"", "cannot be read as Parquet"),
        ("r.parquet.gz", b"PAR1", "passes the limit .* Unpack it"),
        ("r.csv.gz", STARS.encode() * 99, "line 496: it passes the limit"),
        ("r.arff.gz", b"", "line 1: it passes the limit"),
    ],
    ids=["not parquet", "parquet", "csv", "arff"],
)
def test_a_huge_compressed_file_is_refused_before_its_end(
    tmp_path, monkeypatch, name, start, match
):
    monkeypatch.setattr(parquet, "MAX_UNPACKED_BYTES", 1 << 20)
    # The end is cut off, so a reader that went so far would give another message.
    (tmp_path / name).write_bytes(gzip.compress(start + b"a" * (30 << 20), 1)[:-99])
    refused(tmp_path / name, match)
