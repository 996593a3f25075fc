import re

import pytest

from shillbench.cli import check, main

SWEEP = "sweep: {datasets: [shop], attacks: [random], sizes: [0.1], models: [mf], hops: [1]}\n"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{user};{item};{user * item % 5},5\n" for user in range(9) for item in range(12)]
    (tmp_path / "r.csv").write_text("".join(["Export\n", *rows, rows[0]]))
    (tmp_path / "a.csv").write_text("item,genres\n" + "".join(f"{n},g{n % 2}\n" for n in range(11)))

    def configured(dataset):
        (tmp_path / "my.yaml").write_text(f"datasets: {{shop: {dataset}}}\n{SWEEP}")
        return ["check", "my.yaml"]

    return configured


def test_check_prints_the_account_the_coverage_and_the_jobs(shop, tmp_path, capsys):
    assert main(shop("{ratings: r.csv, attributes: a.csv, lacks: [factual]}")) == 0
    said = capsys.readouterr().out
    for part in ("109 rows read", "1 merged", "11 described", "lacks factual", "sweep: 2."):
        assert part in said
    assert int(re.search(r"Jobs to run: (\d+)", said)[1]) > 8
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("dataset", "cause"),
    [
        ("{ratings: r.csv, scale: [1, 5]}", "r.csv, line 2: the rating '0,5' is outside"),
        ("{ratings: r.csv, attributes: a.csv}", "factual"),
        ("{rating: r.csv}", "shop"),
    ],
)
def test_check_fails_where_the_run_would(shop, capsys, dataset, cause):
    assert main(shop(dataset)) == 1
    assert cause in capsys.readouterr().err


def test_a_built_in_dataset_is_labelled_and_leaves_nothing(shop, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(check, "_count_jobs", lambda args: 0)
    assert main(shop("{use: demo, generate: {users: 70, items: 60}}")) == 0
    said = capsys.readouterr().out
    assert "Synthetic" in said and "70 users and 60 items" in said
    assert not (tmp_path / "results").exists()
