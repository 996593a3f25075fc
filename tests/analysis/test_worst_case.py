import numpy as np
import pytest

from shillbench.analysis.tables import tabulate
from tests.report.sweeps import ONE_CELL, invent, outline_of

LIFTS = {
    "random": np.array([0.5, 0.1, 0.1, 0.1, 0.0, 0.0]),
    "average": np.array([0.2, 0.3, 0.3, 0.3, 0.0, 0.0]),
    "love_hate": np.zeros(6),
}


def worst_case(folder, attacks, sweep=(), **config):
    config.setdefault("own", lambda cell: {"lift": LIFTS[cell.attack]})
    sweep = ONE_CELL | {"attacks": attacks} | dict(sweep)
    plan = invent(folder, noise=0, sweep=sweep, targets={"count": 6}, **config)
    return tabulate(outline_of(plan))["worst_case"]


def test_each_target_takes_its_strongest_attack(tmp_path):
    (row,) = worst_case(tmp_path, ["random", "average"]).to_dict("records")
    assert row["lift"] == pytest.approx(1.4 / 6)
    assert (row["attack"], row["attacks"]) == ("average", "random, average")
    assert row["worst_share"] == pytest.approx(5 / 6)


def test_a_weak_attack_changes_no_figure(tmp_path):
    figures = ["lift", "lift_low", "lift_high", "attack"]
    without = worst_case(tmp_path, ["random", "average"])[figures]
    assert worst_case(tmp_path, ["love_hate", "random", "average"])[figures].equals(without)


def test_under_nuking_the_deepest_fall_is_the_worst(tmp_path):
    nukes = {name: {"use": name, "intent": "nuke"} for name in ("random", "average")}
    plan = invent(
        tmp_path,
        attacks={f"{n}_nuke": own for n, own in nukes.items()},
        noise=0,
        lift=lambda cell: -0.3 if cell.attack == "average_nuke" else -0.1,
        sweep=ONE_CELL | {"attacks": ["random_nuke", "average_nuke"]},
    )
    (row,) = tabulate(outline_of(plan))["worst_case"].to_dict("records")
    assert (row["attack"], row["lift"]) == ("average_nuke", pytest.approx(-0.3))


def test_the_rank_tells_attacks_apart_where_nothing_else_does(tmp_path):
    def own(cell):
        return {"lift": 0, "target_rank": {"random": 90, "average": 40}[cell.attack]}

    (row,) = worst_case(tmp_path, ["random", "average"], own=own).to_dict("records")
    assert (row["attack"], row["target_rank"]) == ("average", 40)


@pytest.mark.parametrize(
    ("lifts", "worst"), [((0, 0.3, 0.1), 0.01), ((0, 0.3, 0.3), 0.05), ((0, -0.001, -0.002), 0.01)]
)
def test_the_worst_size_is_that_of_the_highest_lift(tmp_path, lifts, worst):
    lift = dict(zip([0, 0.01, 0.05], lifts, strict=True))
    table = worst_case(
        tmp_path,
        ["random"],
        sweep={"sizes": list(lift)},
        own=lambda cell: {"lift": lift[float(cell.size)]},
    )
    assert table.loc[table["worst_size"], "size"].tolist() == [worst]


@pytest.mark.parametrize(
    ("ndcg", "by_luck", "expected"),
    [(0.015, 0.012, True), (0.013, 0.012, False), (0.015, 0.02, False), (np.nan, np.nan, None)],
)
def test_above_chance_takes_two_standard_errors_and_more_than_luck(
    tmp_path, ndcg, by_luck, expected
):
    figures = {"ndcg_before": ndcg, "ndcg_chance_high": by_luck}
    table = worst_case(tmp_path, ["random"], own=lambda cell: figures)
    assert table.to_dict("records")[0]["above_chance"] is expected
