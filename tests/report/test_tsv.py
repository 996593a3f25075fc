import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shillbench.core.tsv import write_table, write_tsv


def written(frame):
    stream = io.StringIO(newline="")
    write_tsv(frame, stream)
    return stream.getvalue()


def fields(frame):
    return list(csv.reader(io.StringIO(written(frame), newline=""), delimiter="\t"))


@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1", "\xa0=1", "\uff1d1"]
)
def test_a_formula_stays_text(text):
    assert fields(pd.DataFrame({text: [text], "n": [-1.5]})) == [
        [f"'{text}", "n"],
        [f"'{text}", "-1.5"],
    ]


def test_a_formula_behind_a_comma_is_quoted():
    assert written(pd.DataFrame({"id": ["a,=1", "a, b"]})) == 'id\n"a,=1"\na, b\n'


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.text('ab"\t\r\n,;= é'), st.floats(allow_nan=False))
def test_text_and_numbers_read_back_exactly(text, number):
    _, row = fields(pd.DataFrame({"id": [f"x{text}"], "value": [number]}))
    assert (row[0], float(row[1])) == (f"x{text}", number)


def test_sizes_are_spelled_as_in_paths_and_nan_is_empty():
    frame = pd.DataFrame({"size": [1.0, 0.00001, np.nan], "id": ["007", None, "b"]})
    assert written(frame) == "size\tid\n1\t007\n0.00001\t\n\tb\n"


def test_a_table_with_no_rows_keeps_its_header():
    assert written(pd.DataFrame(columns=["a", "b"])) == "a\tb\n"


def test_parquet_holds_ids_verbatim(tmp_path):
    write_table(pd.DataFrame({"id": ["=é"]}), tmp_path / "t.tsv", tmp_path / "t.parquet")
    assert pd.read_parquet(tmp_path / "t.parquet")["id"].tolist() == ["=é"]
    assert (tmp_path / "t.tsv").read_bytes() == "id\n'=é\n".encode()
