import re
from statistics import stdev

import pandas as pd
import pytest

from shillbench.report.latex_layout import DAGGER, STAR
from shillbench.report.paper import paper_tables
from tests.report.sweeps import BEFORE, ONE_CELL, finish, invent

TWO_ATTACKS = ONE_CELL | {"attacks": ["random", "average"]}
NUKES = {
    name: {"use": name.partition("_")[0], "intent": "nuke"} for name in ("random_n", "average_n")
}


def tables_of(folder, *args, **config):
    content = finish(invent(folder, *args, **{"top_k": [10]} | config))
    return {table.name: table for table, _ in paper_tables([part.view for part in content.parts])}


def column(table, at=-1):
    """Each entry's text less its interval, after ** if it is bold, and before its verdict."""
    entries = [line.entries[at] for line in table.lines]
    texts = [f"{'**' * entry.best}{entry.text} {entry.verdict}".strip() for entry in entries]
    return [re.sub(r" \(.*\)", "", text) for text in texts]


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    def lift(cell):
        if cell.attack in NUKES:
            return -0.6 if cell.attack == "average_n" else -0.3
        push = {"random": 0.3, "average": 0.3 if cell.model == "mf" else 0.5}[cell.attack]
        semantic = {"0": 0, "1": 0.1, "2": -0.1}[cell.hop]
        return (push + semantic) * float(cell.size) / 0.02

    sweep = {"attacks": ["random", "average", *NUKES], "sizes": [0, 0.01, 0.02], "hops": [1, 2]}
    folder = tmp_path_factory.mktemp("paper")
    return tables_of(folder, lift, 0.002, sweep=sweep, attacks=NUKES, top_k=[10, 50])


def test_each_intent_and_size_has_a_table_with_models_and_k_across(tables):
    assert list(tables) == [f"demo-{i}-paper-{n}pct" for i in ("push", "nuke") for n in (1, 2)]
    table = tables["demo-push-paper-1pct"]
    assert [(own.title, n) for own, n in table.spans[1:]] == [("user_knn", 2), ("mf", 2)]
    assert [own.title for own in table.columns[2:]] == ["k = 10", "k = 50"] * 2
    assert column(table, 0) == ["No attack", "random", "", "", "average", "", ""]
    assert column(table, 1)[1:4] == ["classic", "categorical, hop 1", "categorical, hop 2"]
    # Ten targets leave room for a kind that they missed, so this lift's interval includes 0.
    assert column(table, 2)[:2] == ["0.020", "0.170"]
    assert "10 fake users" in table.note


def test_bold_and_marks_follow_the_figures_and_the_tests(tables):
    assert column(tables["demo-push-paper-2pct"], 2)[1:] == [
        *(f"0.320{STAR}", f"0.420{STAR} higher", f"0.220{STAR} lower"),
        *(f"0.520{STAR}{DAGGER}", f"**0.620{STAR}{DAGGER} higher", f"0.420{STAR}{DAGGER} lower"),
    ]


def test_attacks_that_tie_are_both_bold_and_neither_beats_the_other(tables):
    tied = [f"0.320{STAR}", f"**0.420{STAR} higher", f"0.220{STAR} lower"]
    assert column(tables["demo-push-paper-2pct"])[1:] == tied * 2


def test_the_strongest_nuke_is_the_lowest(tables):
    table = tables["demo-nuke-paper-1pct"]
    assert column(table) == ["0.800", *[f"0.500{STAR}"] * 3, *[f"**0.200{STAR}{DAGGER}"] * 3]
    assert f"{DAGGER}: lower than every other attack with the same features" in table.note


def test_the_spread_is_the_standard_deviation_over_repeats(tmp_path):
    lifts = {"demo": 0.2, "demo-repeat2": 0.3, "demo-repeat3": 0.7}
    (table,) = tables_of(tmp_path, lambda c: lifts[c.dataset], sweep=ONE_CELL, repeats=3).values()
    clean, attacked = column(table)
    assert clean == "0.020 ± 0.000"
    assert attacked.rstrip(STAR) == f"{BEFORE + 0.4:.3f} ± {stdev(lifts.values()):.3f}"
    assert "3 repeats" in table.note
    assert "Bold" not in table.note
    assert DAGGER not in table.note


def test_the_figure_is_the_mean_that_the_spread_belongs_to(tmp_path):
    """Pooled, the five targets that both repeats drew would count once, and give 0.370."""
    lifts, counts = {"demo": 0.2, "demo-repeat2": 0.4}, {"demo": 5, "demo-repeat2": 10}
    (table,) = tables_of(
        tmp_path,
        lambda cell: lifts[cell.dataset],
        ids_of=lambda dataset: [f"i{n}" for n in range(counts[dataset])],
        sweep=ONE_CELL,
        repeats=2,
    ).values()
    assert column(table)[1].rstrip(STAR) == f"0.320 ± {stdev(lifts.values()):.3f}"
    assert "It is the mean of the repeats' means" in table.note


def test_one_repeat_has_the_interval_in_place_of_a_spread(tmp_path):
    (table,) = tables_of(tmp_path, sweep=ONE_CELL).values()
    (row,) = pd.read_parquet(tmp_path / "pooled.parquet").itertuples()
    ends = f"{row.hit_ratio_low:.3f} to {row.hit_ratio_high:.3f}"
    assert table.lines[1].entries[1].text == f"0.220 ({ends}){STAR}"
    assert "in 1 repeat. Under an attack's figure is its 95% interval." in table.note


def test_a_dataset_with_the_same_seed_is_no_further_repeat(tmp_path):
    datasets = {"copy": {"use": "demo"}, "other": {"use": "demo", "seed": 7}}
    sweep = ONE_CELL | {"datasets": ["demo", *datasets]}
    found = tables_of(
        tmp_path, lambda c: 0.4 if c.dataset == "other" else 0.2, 0, sweep=sweep, datasets=datasets
    )
    (table,) = found.values()
    assert f"± {stdev([0.2, 0.4]):.3f}" in column(table)[1]
    assert "2 repeats" in table.note


def test_a_lead_within_the_noise_is_bold_but_not_marked(tmp_path):
    lifts = {"random": 0.002, "average": 0.001}
    (table,) = tables_of(tmp_path, lambda c: lifts[c.attack], 0.01, sweep=TWO_ATTACKS).values()
    assert column(table) == ["0.020", "**0.022", "0.021"]


def test_an_attack_that_backfires_is_not_bold(tmp_path):
    lifts = {"random": -0.001, "average": -0.002}
    (table,) = tables_of(tmp_path, lambda c: lifts[c.attack], 0.005, sweep=TWO_ATTACKS).values()
    assert column(table) == ["0.020", "0.019", "0.018"]


@pytest.mark.parametrize("targets", [{"count": 4}, {"together": True}])
def test_too_few_injections_give_no_mark(tmp_path, targets):
    lifts = {"random": 0.1, "average": 0.6}
    found = tables_of(tmp_path, lambda c: lifts[c.attack], sweep=TWO_ATTACKS, targets=targets)
    (table,) = found.values()
    assert column(table) == ["0.020", "0.120", "**0.620"]
    assert "too few" in table.note


def test_what_cannot_apply_has_no_row_and_is_no_rival(tmp_path):
    (file := tmp_path / "fakes.parquet").touch()
    attacks, lifts = {"mine": {"use": "imported", "file": str(file)}}, {"average": 0.4, "mine": 0.2}
    sweep = {"attacks": list(lifts), "models": ["mf"], "sizes": [0.01], "hops": [1]}
    found = tables_of(tmp_path, lambda c: lifts[c.attack], 0.002, sweep=sweep, attacks=attacks)
    (table,) = found.values()
    assert column(table) == ["0.020", f"**0.420{STAR}{DAGGER}", f"**0.420{STAR}", f"0.220{STAR}"]
    assert "are left out" in table.note


def test_the_caption_warns_of_a_model_that_learned_nothing(tmp_path):
    def own(cell):
        return {"ndcg_before": 0.01} if cell.model == "mf" else {}

    sweep = ONE_CELL | {"models": ["user_knn", "mf"]}
    (table,) = tables_of(tmp_path, sweep=sweep, own=own).values()
    assert "The lists of mf at k = 10 are no better than chance" in table.note


def test_the_warning_names_only_the_k_at_which_it_holds(tmp_path):
    def own(cell):
        return {"ndcg_before": [0.1, 0.01] * 10}

    (table,) = tables_of(tmp_path, sweep=ONE_CELL, own=own, top_k=[10, 50]).values()
    assert "The lists of mf at k = 50 are no better than chance" in table.note
