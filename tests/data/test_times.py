"""Times are read in their usual forms, and decide the splits by time."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from shillbench.core.errors import InputError
from shillbench.data.dataset import Dataset
from shillbench.data.io.times import UNREADABLE, to_seconds
from shillbench.data.prepare import prepare
from shillbench.notebook import Bench
from tests.samples import random_ratings

NOON = 1_704_110_400


@pytest.mark.parametrize(
    "cells",
    [
        ["1704110400", "1704110400000", "1704110400000000", "1704110400000000000", "1704110400,0"],
        ["2024-01-01 12:00", "2024-01-01T12:00:00", "2024-01-01 12:00:00 UTC"],
        ["2024-01-01T07:00-05:00", "2024-01-01 12:00", "2024-01-01T12:00:00.000Z", "1704110400"],
        ["20240101120000"],
        ["45292.5"],
    ],
)
def test_the_usual_forms_give_seconds(cells):
    assert to_seconds(pa.chunked_array([cells])).tolist() == [NOON] * len(cells)


def test_missing_and_unreadable_times_are_marked():
    cells = pa.chunked_array([["", "NULL", "now"], ["01/02/2024", "2024-13-01", "20240101"]])
    expected = [np.nan, np.nan, UNREADABLE, UNREADABLE, UNREADABLE, NOON - 12 * 3600]
    np.testing.assert_array_equal(to_seconds(cells), expected)
    assert to_seconds(cells, "%d/%m/%Y")[3] == NOON - 12 * 3600 + 31 * 86400


@pytest.mark.parametrize("seed", range(5))
def test_the_splits_hold_out_what_came_last(tmp_path, seed):
    ratings = random_ratings(seed)
    ratings = replace(
        ratings, time=np.random.default_rng(seed).integers(60, size=len(ratings)) + 1e9
    )
    by_time = prepare(ratings, split_by="time", holdout=0.2)
    assert by_time.train.time.max() < by_time.test.time.min()
    assert len(by_time.test) / len(ratings) == pytest.approx(0.2, abs=0.03)

    prepare(ratings, split_by="last").save(tmp_path / "dataset.npz")
    last = Dataset.load(tmp_path / "dataset.npz")
    assert last.test.user_count.tolist() == (ratings.user_count > 1).tolist()
    for user, time in zip(last.test.user, last.test.time, strict=True):
        assert time == ratings.time[ratings.user == user].max()


def test_unreadable_times_stop_only_a_split_by_time(tmp_path):
    (path := tmp_path / "r.csv").write_text("user,item,date\na,x,01/02/2024\na,y,02/02/2024\n")
    bench = Bench({"ratings": path})
    assert bench.dataset.train.time is None
    assert "line 2" in bench.account["time_fault"]
    with pytest.raises(InputError, match=r"line 2: .*`time_format`"):
        Bench({"ratings": path, "split": "last"})
    test = Bench({"ratings": path, "split": "last", "time_format": "%d/%m/%Y"}).dataset.test
    assert test.items[test.item].tolist() == ["y"]
    with pytest.raises(InputError, match="needs times"):
        Bench({"ratings": path, "split": "time", "columns": {"timestamp": "none"}})
