"""Times are read in their usual forms, and decide the splits by time."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from shillbench.attacks.random import Random
from shillbench.attacks.shared.forge import forge
from shillbench.config import variants
from shillbench.config.recipe import require_times
from shillbench.config.schema import Config
from shillbench.core.errors import InputError
from shillbench.data.dataset import Dataset
from shillbench.data.io.times import UNREADABLE, to_seconds
from shillbench.data.prepare import prepare
from shillbench.defences.burst import Burst
from shillbench.evaluation.detection import measure_detection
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


def test_a_far_date_is_not_taken_for_milliseconds():
    assert to_seconds(pa.chunked_array([["9999-12-31"]]))[0] > 2.5e11


def test_times_too_coarse_for_the_holdout_stop_the_split():
    ratings = random_ratings(0)
    ratings = replace(ratings, time=1e9 + (np.arange(len(ratings)) % 10 > 0))
    with pytest.raises(InputError, match=r"would hold out (89|90)\..% of the ratings and not 20"):
        prepare(ratings, split_by="time")


def test_what_needs_times_stops_if_their_column_is_unusable():
    dataset = prepare(random_ratings(0))
    with pytest.raises(InputError, match="`days` needs times"):
        forge(dataset, Random(days=90), 0.1)
    with pytest.raises(InputError, match="burst needs times"):
        measure_detection(dataset, {"burst": Burst()}, "push", forge(dataset, Random(), 0.1)[0])
    config = Config(models={"m": {"use": "als", "defence": "burst"}})
    with pytest.raises(InputError, match="Burst needs times"):
        require_times(variants.model(config, "m"), dataset.train)


def test_unreadable_times_stop_a_split_by_time(tmp_path):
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
