"""Files as people save them give the clean file's ratings."""

import bz2
import csv
import gzip
import lzma
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from shillbench.data.io import columns as column_reader
from shillbench.data.io.feedback import contents
from shillbench.data.io.formats import open_ratings
from shillbench.data.io.read import read_ratings
from shillbench.data.settings import RatingsSource
from tests.samples import real

ROWS = [("1", "007", 4.5), ("1", "42", 0.0), ("2", "007", 3.0), ("3", "42", 2.5)]
BARE = "1,007,4.5\n1,42,0\n2,007,3\n3,42,2.5\n"
CLEAN = f"user,item,rating\n{BARE}"


def each_line(change, text=CLEAN):
    return "".join(f"{change(*line.split(','))}\n" for line in text.splitlines())


def entries(path, **settings):
    found = read_ratings(RatingsSource(ratings=str(path), **settings)).ratings
    columns = found.users[found.user], found.items[found.item], found.value
    return list(zip(*(column.tolist() for column in columns), strict=True))


FORMS = {
    "clean": CLEAN,
    "no header": BARE,
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": BARE.replace(",", " "),
    "aligned": each_line(lambda u, i, r: f"{u:>5} {i:>5} {r:<7}"),
    "double colons": each_line(lambda *cells: "::".join(cells) + "::978300760", BARE),
    "double colons and clock times": BARE.replace(",", "::").replace("5\n", "5::10:30\n"),
    "bars": CLEAN.replace(",", "|"),
    "byte-order mark": "\ufeff" + BARE,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": "Title\r\r" + CLEAN.replace("\n", "\r"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas, no header": each_line(lambda u, i, r: f"{u};{i};{float(r)}", BARE).replace(
        ".", ","
    ),
    "decimal commas and spaces": each_line(lambda u, i, r: f"{u} {i} {float(r)}", BARE).replace(
        ".", ","
    ),
    "blank rows": "\n,,\n" + CLEAN.replace("\n", "\n\n  \n,,\n"),
    "title": "Ratings, as exported\nRows:,4\n\n" + CLEAN,
    "title that looks like a row": "2024,12,31\n" + CLEAN,
    "title with a comma, no header": "Our ratings, exported\n" + BARE,
    "title, no header": "Our ratings\n" + BARE,
    "title padded by a spreadsheet": "Ratings,,\n,,\n" + CLEAN,
    "comments": "# made by: export\n# on: Monday\n" + each_line(lambda *c: ", ".join(c)),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "padded": each_line(lambda *cells: " , ".join(cells) + "\xa0"),
    "quoted": each_line(lambda *cells: ",".join(f'"{cell}"' for cell in cells)),
    "quoted and padded": each_line(lambda *cells: ", ".join(f'"{cell}"' for cell in cells)),
    "trailing delimiters": CLEAN.replace("\n", ",\n").replace("3,\n", "3\n"),
    "margin": each_line(lambda *cells: ",," + ",".join(cells), BARE),
    "joined by cat": CLEAN.replace("2,007", "\ufeffuser,item,rating\n2,007"),
    "other names and order": each_line(lambda u, i, r: f"{r},{i},{u}").replace(
        "rating,item,user", "STARS,Movie ID,userId"
    ),
    "index of pandas": each_line(lambda *c: ("," if c[0] == "user" else "9,") + ",".join(c)),
    "recbole": "user_id:token\titem_id:token\trating:float\n" + BARE.replace(",", "\t"),
    "reviews": each_line(lambda u, i, r: f'{u},{i},"Good, ""very""\nindeed",{r}', BARE).replace(
        "1,007", "user,item,review,rating\n1,007"
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_saved_form_gives_the_clean_result(tmp_path, form):
    (tmp_path / "ratings.csv").write_bytes(FORMS[form].encode())
    assert entries(tmp_path / "ratings.csv") == ROWS


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst", "zip"])
def test_compressed(tmp_path, suffix):
    path = tmp_path / f"ratings.csv.{suffix}"
    if suffix == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("ratings.csv", CLEAN)
            archive.writestr("__MACOSX/._ratings.csv", "")
    else:
        packers = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}
        pack = packers.get(suffix, lambda data: pa.compress(data, "zstd", asbytes=True))
        path.write_bytes(pack(CLEAN.encode()))
    assert entries(path) == ROWS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_declared_encoding(tmp_path, encoding):
    (tmp_path / "r.txt").write_text("Café\nuser\titem\trating\nzoë\t1\t4\n", encoding=encoding)
    assert entries(tmp_path / "r.txt", encoding=encoding) == [("zoë", "1", 4)]


@pytest.mark.parametrize("name", ["r.parquet", "r.parquet.gzip", "r.parquet.gz"])
def test_parquet_of_any_column_types(tmp_path, name):
    columns = {"Rating": np.float32([0.1, 4]), "item": [1800026906.0, 7.0], "user_id": ["a", "b"]}
    content = pd.DataFrame(columns, index=[5, 9]).astype({"user_id": "category"}).to_parquet()
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    assert entries(tmp_path / name) == [("a", "1800026906", 0.1), ("b", "7", 4)]


def test_sparse_arff(tmp_path):
    (tmp_path / "r.arff").write_text(
        "% A comment\n@RELATION r\n\n@ATTRIBUTE UserId NUMERIC\n"
        "@ATTRIBUTE 'Rate for A, B[1]'\tNUMERIC\n@ATTRIBUTE 'Rate for C[2]'\tNUMERIC\n"
        "@ATTRIBUTE 'Date for A, B[1]'\tSTRING\n@ATTRIBUTE 'Date for C[2]'\tSTRING\n\n"
        "@DATA\n{0 17, 1 4, 2 5, 3 2005-01-31, 4 888550871}\n{0 18}\n{0 19, 2 1, 4 2004-02-01}\n"
    )
    assert entries(tmp_path / "r.arff") == [("17", "1", 4), ("17", "2", 5), ("19", "2", 1)]


def test_movielens_is_the_same_in_both_of_its_forms():
    assert entries(real("ml-100k/movieLens_100K.arff")) == entries(real("ml-100k/u.data"))


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("note,wer,was\n4,a,b\n", {"user": "Wer", "item": "was", "rating": "note"}),
        ("note,wer,was\n4,a,b\n", {"user": 2, "item": 3, "rating": 1}),
        ("a,b,881250949,4\n", {"rating": 4}),
        ("user,item,rating,taste\na,b,1,4\n", {"rating": "taste"}),
        ("user,user_id,movie,score,rating\nx,a,b,77,4\n", {}),
    ],
)
def test_columns(tmp_path, text, columns):
    (tmp_path / "r.csv").write_text(text)
    assert entries(tmp_path / "r.csv", columns=columns) == [("a", "b", 4)]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("a,b\nc,b\n", {}),
        ("user,item,timestamp\na,b,881250949\nc,b,881250950\na,b,881250951\n", {}),
        ("a,b,3\nc,b,5\n", {"rating": "none"}),
    ],
)
def test_data_without_ratings(tmp_path, text, columns):
    (tmp_path / "r.csv").write_text(text)
    source = RatingsSource(ratings=str(tmp_path / "r.csv"), columns=columns)
    assert contents(source).feedback == "clicks"
    assert not read_ratings(source).ratings.explicit
    assert entries(tmp_path / "r.csv", columns=columns) == [("a", "b", 1), ("c", "b", 1)]


def test_planning_reads_only_the_first_lines(tmp_path):
    (tmp_path / "r.csv").write_bytes(b"1,2,3\n1,3,4\n" * 10_000 + b"\xff")
    assert contents(RatingsSource(ratings=str(tmp_path / "r.csv"))) == ("ratings", False)


@pytest.mark.parametrize("seed", range(30))
def test_both_parsers_give_the_rows_that_were_written(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(column_reader, "BLOCK_BYTES", 256)
    monkeypatch.setattr(column_reader, "BLOCK_ROWS", 7)
    rng, is_regular = np.random.default_rng(seed), seed < 10
    notes = ["plain", "a,b", "a;b|c", 'say "hi"', "é x", *([] if is_regular else ["", "a\nb"])]
    rows = [[f"u{n}", str(rng.integers(9)), str(rng.choice(notes))] for n in range(60)]
    with open(tmp_path / "t.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter="\t;,| "[seed % 5], quoting=seed % 2)
        writer.writerow(["user", "item", "time"])
        writer.writerows(row if row[2] or rng.random() < 0.5 else row[:2] for row in rows)
    file = open_ratings(str(tmp_path / "t.csv"), RatingsSource(ratings="t.csv"))
    assert [[*cells, ""][:3] for _, cells in file.rows()] == rows
    if is_regular:
        monkeypatch.setattr(column_reader, "_row_blocks", None)
    columns = [cells.to_pylist() for cells in file.read().values()]
    assert list(map(list, zip(*columns, strict=True))) == rows


@pytest.mark.parametrize("odd", ["guest,x,4", "7,x,", "7,x,NA", "7,8", "NULL,8,4", "7,\\N,4"])
@pytest.mark.parametrize("ids", ["{},{}", "u{},i{}"])
def test_an_odd_row_has_the_same_fate_in_the_first_line(tmp_path, odd, ids):
    rows = [f"{ids.format(n, n % 2)},{n}" for n in range(1, 6)]
    fates = []
    for lines in ([odd, *rows], [*rows, odd]):
        (tmp_path / "r.csv").write_text("\n".join(lines))
        reading = read_ratings(RatingsSource(ratings=str(tmp_path / "r.csv"), drop_incomplete=True))
        fates.append((len(reading.ratings), reading.counts["rows_incomplete"]))
    assert fates == [(6, 0) if odd == "guest,x,4" else (5, 1)] * 2
