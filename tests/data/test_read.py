import numpy as np
import pandas as pd
import pytest

from shillbench.config.plan import Plan
from shillbench.data.io.read import Reading, read_ratings
from shillbench.data.settings import RatingsSource


@pytest.fixture
def read(tmp_path):
    def read(*texts, test=None, **settings):
        paths = [str(tmp_path / f"{n}.csv") for n in range(len(texts) + 1)]
        for n, text in enumerate([*texts, test or ""]):
            (tmp_path / f"{n}.csv").write_text(text)
        own = {"test": paths[-1]} if test else {}
        return read_ratings(RatingsSource(ratings=paths[:-1], **own, **settings))

    return read


@pytest.mark.parametrize(
    ("rows", "settings", "value"),
    [
        ("a,x,4\na,x,5\n", {}, 4.5),
        ("a,x,4,20\na,x,5,3\n", {}, 4),
        ("a,x,4,20\na,x,5,20\na,x,1,3\n", {}, 4.5),
        ("a,x,4,881250949\na,x,5,\n", {}, 4.5),
        ("a,x,4,2024-01-01T10:00-05:00\na,x,5,2024-01-01 12:00\n", {}, 4),
        ("a,x,4,01/02/2024\na,x,5,02/01/2024\n", {"time_format": "%d/%m/%Y"}, 4),
        ("a,x,4,20\na,x,5,3\n", {"columns": {"timestamp": "none"}}, 4.5),
        ("a,x,4,some day\na,x,4,another\n", {}, 4),
    ],
)
def test_a_pair_rated_twice(read, rows, settings, value):
    reading = read(rows, **settings)
    assert reading.ratings.value.tolist() == [value]
    assert reading.counts["rows_merged"] == rows.count("\n") - 1


def test_levels_are_the_ratings_given_and_the_ends_of_the_scale(read):
    assert read("a,x,0\na,x,1\nb,x,0.25\n").ratings.levels.tolist() == [0, 0.25, 1]
    assert read("a,x,2\nb,x,3\n", scale=[1, 5]).ratings.levels.tolist() == [1, 2, 3, 5]


def test_a_scale_settles_what_looks_doubtful(read):
    assert read("a;x;1,250\n", scale=[1, 5]).ratings.value.tolist() == [1.25]
    assert read("a,x,25000\n", scale=[0, 1e6]).ratings.value.tolist() == [25000]


def test_incomplete_rows_are_dropped_only_when_asked_and_are_counted(read):
    rows = "user,item,rating,time\nb,y,,1\na,x,4,9\n,x,3,1\na,x,2,8\nNA,z,NULL,1\nNA,x,1,1\n"
    reading = read(rows, drop_incomplete=True)
    assert reading.ratings.users.tolist() == ["NA", "a"]
    assert reading.ratings.items.tolist() == ["x"]
    assert reading.ratings.value.tolist() == [1, 4]
    assert (reading.counts["rows_read"], reading.counts["rows_incomplete"]) == (6, 3)


def test_a_pair_in_the_test_file_is_never_trained_on(read, tmp_path):
    read("a,x,4\na,y,2\n", test="a,y,3\nb,z,5\n").save(tmp_path / "kept.npz")
    reading = Reading.load(tmp_path / "kept.npz")
    assert reading.ratings.value.tolist() == [4, 3, 5]
    assert reading.held_out.tolist() == [False, True, True]
    assert reading.counts["rows_also_in_test"] == 1


@pytest.mark.parametrize("seed", range(5))
def test_any_order_of_rows_and_files_gives_what_pandas_does(read, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(1, [9, 7, 50, 4], (300, 4)), columns=list("uirt"))
    frame["r"] /= 10
    latest = frame[frame.t == frame.groupby(["u", "i"]).t.transform("max")]
    results = []
    for _ in range(2):
        lines = frame.sample(frac=1, random_state=rng).to_csv(header=False, index=False)
        lines = lines.splitlines(keepends=True)
        results.append(read("".join(lines[:100]), "".join(lines[100:])))
    np.testing.assert_equal(results[0].ratings.arrays(), results[1].ratings.arrays())
    np.testing.assert_allclose(results[0].ratings.value, latest.groupby(["u", "i"]).r.mean())
    assert results[0].counts["rows_merged"] == 300 - len(results[0].ratings)


@pytest.mark.parametrize("graph", [["mapping", "graph"], ["feature_map", "feature_names"]])
def test_a_tilde_is_the_home_folder_in_every_path(tmp_path, monkeypatch, graph):
    monkeypatch.setenv("HOME", str(tmp_path))
    keys = ["ratings", "test", *graph, "attributes"]
    for key in keys:
        (tmp_path / key).write_text("a,x,4\na,y,2\n")
    paths = {key: f"~/{key}" for key in keys} | {"test": ["~/test"]}
    plan = Plan.of({"datasets": {"shop": paths}, "sweep": {"datasets": ["shop"]}})
    assert plan.datasets["shop"].own_files() == [str(tmp_path / key) for key in keys]
