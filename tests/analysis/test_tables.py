import numpy as np
import pandas as pd
import pytest

from shillbench.analysis.outline import TABLES, WILDCARDS
from shillbench.analysis.statistics import holm
from shillbench.analysis.tables import tabulate
from shillbench.config.plan import Plan
from tests.report.sweeps import GUARDED, ONE_CELL, invent, outline_of

FIGURES = [
    *("k", "fake_users", "hit_ratio_before", "hit_ratio", "lift"),
    *("hit_ratio_published_before", "hit_ratio_published", "prediction_shift"),
]


def lift(cell):
    full = {"nuke": -0.1}.get(cell.attack, 0.4 if cell.feature_type == "categorical" else 0.2)
    return full / 4 if cell.model == "guarded" else full


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    plan = invent(
        tmp_path_factory.mktemp("sweep"),
        lift,
        ids_of=lambda dataset: [f"i{n + 4 * (dataset == 'again')}" for n in range(10)],
        datasets={"again": {"use": "demo", "seed": 1}},
        feature_types={"control": {"use": "categorical", "control": "popularity"}},
        attacks={"nuke": {"use": "average", "intent": "nuke"}},
        models={"guarded": GUARDED},
        detectors=["rdma"],
        top_k=[5, 10],
        sweep={
            "datasets": ["demo", "again"],
            "feature_types": ["none", "categorical", "control"],
            "attacks": ["average", "nuke"],
            "sizes": [0.05],
            "models": ["mf", "guarded"],
        },
    )
    return tabulate(outline_of(plan))


def test_the_fixed_columns_come_first(tables):
    assert tuple(tables) == TABLES
    assert list(tables["per_target"])[:15] == [*WILDCARDS, "target", *FIGURES]
    assert list(tables["summary"])[:18] == [
        *(*WILDCARDS, *FIGURES),
        *("rmse_before", "rmse", "mae_before", "mae"),
    ]


def test_the_summary_is_the_mean_over_targets(tables):
    expected = tables["per_target"].groupby([*WILDCARDS, "k"], sort=False)[FIGURES[1:]].mean()
    summary = tables["summary"].set_index([*WILDCARDS, "k"])
    pd.testing.assert_frame_equal(summary[FIGURES[1:]], expected, check_dtype=False)
    assert summary["hit_ratio"].between(summary["hit_ratio_low"], summary["hit_ratio_high"]).all()
    assert summary.groupby("dataset")["short_pool"].max().to_dict() == {"demo": 1, "again": 0}


def test_only_the_table_of_times_holds_times(tables):
    timed = [name for name, table in tables.items() if any("seconds" in c for c in table)]
    assert timed == ["times"]
    assert tables["times"].iloc[0][["fit_seconds", "refit_seconds"]].tolist() == [0.25, 0.5]


def test_repeats_are_pooled_by_distinct_target(tables):
    pooled = tables["pooled"]
    assert len(pooled) == len(tables["summary"]) / 2
    assert set(zip(pooled["dataset"], pooled["targets"], pooled["repeats"], strict=True)) == {
        ("demo", 14, 2)
    }
    assert set(tables["comparisons"]["units"]) == {14}
    assert set(tables["by_band"]["targets"]) == {7}


def test_datasets_that_differ_in_more_than_the_seed_are_not_repeats():
    datasets = {"b": {"use": "demo", "seed": 1}, "c": {"use": "b", "generate": {"users": 500}}}
    plan = Plan.of({"datasets": datasets, "sweep": ONE_CELL | {"datasets": ["demo", "c", "b"]}})
    assert outline_of(plan).repeat_of == {"demo": "demo", "c": "c", "b": "demo"}


def test_a_models_figures_keep_push_and_nuke_apart_and_leave_controls_out(tables):
    lifts = tables["robustness"].query("model == 'mf' and k == 10").set_index("intent")["lift"]
    assert lifts.to_dict() == pytest.approx({"push": 1 / 3, "nuke": -0.1}, abs=0.01)


def test_each_question_pairs_the_right_cells(tables):
    tests = tables["comparisons"].query("metric == 'hit_ratio' and model == 'mf' and k == 10")
    shown = ["question", "feature_type", "hop", "against_feature_type", "against_hop", "verdict"]
    assert tests.query("attack == 'average' and question != 'model'")[
        shown
    ].to_numpy().tolist() == [
        ["semantic", "categorical", 1, "none", 0, "higher"],
        ["semantic", "categorical", 2, "none", 0, "higher"],
        ["hop", "categorical", 2, "categorical", 1, "unclear"],
        ["control", "categorical", 1, "control", 1, "higher"],
        ["control", "categorical", 2, "control", 2, "higher"],
    ]


def test_holm_runs_within_one_dataset_model_metric_and_question(tables):
    tests = tables["comparisons"].query("question != 'model'")
    families = tests.groupby(["dataset", "model", "metric", "k", "question"])
    assert families.ngroups == 2 * 3 * 2 * 3
    for _, family in families:
        assert np.array_equal(family["p_holm"], holm(family["p_value"].to_numpy()))


def test_attacks_and_models_are_tested_against_each_other(tmp_path):
    plan = invent(
        tmp_path,
        lambda cell: 0.1 + 0.2 * (cell.attack == "average" and cell.model == "mf"),
        attacks={"nuke": {"use": "average", "intent": "nuke"}},
        sweep=ONE_CELL | {"attacks": ["average", "random", "nuke"], "models": ["user_knn", "mf"]},
    )
    tests = tabulate(outline_of(plan))["comparisons"].query("metric == 'hit_ratio'")
    shown = ["question", "model", "attack", "against_model", "against_attack", "verdict"]
    assert sorted(tests[shown].to_numpy().tolist()) == [
        ["attack", "mf", "average", "mf", "random", "higher"],
        ["attack", "user_knn", "average", "user_knn", "random", "unclear"],
        ["model", "user_knn", "average", "mf", "average", "lower"],
        ["model", "user_knn", "nuke", "mf", "nuke", "unclear"],
        ["model", "user_knn", "random", "mf", "random", "unclear"],
    ]
    assert tests["difference"].agg(["min", "max"]).tolist() == pytest.approx([-0.2, 0.2])


def test_the_seeds_effect_reaches_every_table_with_intervals(tmp_path):
    def tables_with(effect):
        plan = invent(
            tmp_path / str(effect),
            sweep=ONE_CELL | {"models": ["user_knn", "mf"]},
            own=lambda cell: {"band": ["head"] * 5 + ["tail"] * 5},
            seed_effect=lambda cell: effect * (cell.model == "mf"),
        )
        return tabulate(outline_of(plan))

    steady, moved = tables_with(0), tables_with(0.05)
    for name in ("summary", "pooled", "by_band", "robustness", "worst_case"):
        assert moved[name]["lift"].equals(steady[name]["lift"])
        wider = moved[name]["lift_high"] > steady[name]["lift_high"] + 0.01
        assert wider.equals(moved[name]["model"] == "mf")
    assert (moved["comparisons"]["difference_high"] > 0.1).all()
    assert (steady["comparisons"]["difference_high"] < 0.1).all()


def test_a_figure_that_some_targets_lack_is_averaged_over_the_others(tmp_path):
    plan = invent(
        tmp_path, sweep=ONE_CELL, own=lambda cell: {"coverage": [0.2, 0.4, *[np.nan] * 8]}
    )
    tables = tabulate(outline_of(plan))
    for name in ("summary", "by_band", "worst_case"):
        assert tables[name]["coverage"].mean() == pytest.approx(0.3)


def test_the_noise_floor_is_the_farthest_that_a_refit_moved(tables):
    floor = tables["noise_floor"].query("dataset == 'demo' and intent == 'push' and k == 10")
    assert floor[["refits", "hit_ratio", "hit_ratio_per_target"]].to_numpy() == pytest.approx(
        np.array([[2, 0.002, 0.0015], [2, 0, 0]])
    )


def test_a_defence_is_compared_with_the_undefended_model(tables):
    defences = tables["defences"].query("intent == 'push'")
    assert set(zip(defences["model"], defences["twin"], strict=True)) == {("guarded", "mf")}
    assert defences["lift_removed"].to_numpy() == pytest.approx(0.75, abs=0.06)
    assert defences[["rmse_cost", "ndcg_cost"]].to_numpy() == pytest.approx(0.01)


def test_detection_is_averaged_over_targets(tables):
    detection = tables["detection"]
    expected = np.where(detection["hop"] == 0, 0.9, 0.7)
    assert len(detection) == 2 * 5 * 2
    assert detection["auc"].to_numpy() == pytest.approx(expected, abs=0.03)
    assert set(tables["detection_comparisons"].query("question == 'semantic'")["verdict"]) == {
        "lower"
    }


def test_one_cell_writes_every_table_and_lists_what_was_left_out(tmp_path, tables):
    sweep = ONE_CELL | {"feature_types": ["none", "factual"], "hops": [1]}
    datasets = {"demo": {"lacks": ["factual"]}}
    plan = invent(tmp_path, sweep=sweep, datasets=datasets, holdout=0, noise_refits=0)
    few = tabulate(outline_of(plan))
    assert {n: list(table) for n, table in few.items()} == {n: list(t) for n, t in tables.items()}
    assert few["left_out"].to_numpy().tolist() == [
        ["demo", "factual", 1, "random", 0.01, "mf", "dataset demo lacks factual features"]
    ]
