from dataclasses import replace

import pytest

from shillbench.analysis.tables import tabulate
from shillbench.report.findings.compose import compose
from shillbench.report.findings.study import CANNOT_TELL
from tests.report.sweeps import GUARDED, ONE_CELL, invent, outline_of

NUKE = {"attacks": {"nuke": {"use": "average", "intent": "nuke"}}}
TWO_MODELS = ONE_CELL | {"models": ["user_knn", "mf"]}
PLUG_IN = """
from shillbench.models.base import Model

class Own(Model):
    def fit(self, ratings, seed):
        raise NotImplementedError
"""


@pytest.fixture
def read(tmp_path):
    def study(*args, **config):
        outline = outline_of(invent(tmp_path, *args, **config))
        (found,) = compose(outline, tabulate(outline))

        def finding(words):
            (one,) = (one for one in found["findings"] if words in one["question"])
            return one

        return finding, " ".join(found["notes"])

    return study


def test_clear_winners_are_named(read):
    def lift(cell):
        gains = [cell.model == "mf", cell.attack == "average", cell.feature_type == "factual"]
        return 0.1 + 0.1 * sum(gains) - 0.03 * (cell.hop == "2")

    finding, notes = read(lift, sweep={"feature_types": ["none", "categorical", "factual"]})
    assert finding("most robust")["answer"] == "`user_knn`"
    assert "RMSE 0.900" in finding("most robust")["detail"]
    assert finding("least robust")["answer"] == "`mf`"
    assert finding("strongest")["answer"] == "`average`"
    assert finding("fake accounts")["answer"].startswith("10 accounts or fewer, against")
    assert finding("type of feature")["answer"] == "`factual`"
    assert finding("knowledge graph")["answer"].startswith("Yes")
    assert finding("second hop")["answer"] == "No: on average it weakened the attacks"
    assert finding("noise")["answer"] == "Yes"
    assert "synthetic" in notes
    assert "In 20 of 200 pairs of attack and target, the pool held fewer" in notes


def test_without_an_effect_no_winner_is_named(read):
    finding, _ = read(noise=0.1, sweep={"sizes": [0.01]})
    for words in ("most robust", "least robust", "strongest", "knowledge graph", "second hop"):
        assert finding(words)["answer"] == CANNOT_TELL


def test_identical_results_are_called_so(read):
    finding, _ = read(lambda cell: 0.001, noise=0, sweep={"sizes": [0.01]})
    assert finding("second hop")["answer"] == "No: the hit ratios are identical"
    assert finding("least robust")["detail"].endswith("are identical.")
    assert finding("noise")["answer"] == "Not for `mf`. The data cannot tell for `user_knn`"


@pytest.mark.parametrize(
    ("targets", "why"), [({"count": 4}, "5 targets"), ({"together": True}, "3 repeats")]
)
def test_too_few_units_name_no_winner(read, targets, why):
    config = {"sweep": TWO_MODELS, "targets": targets}
    finding, notes = read(lambda cell: 0.1 + 0.5 * (cell.model == "mf"), **config)
    assert finding("most robust")["answer"] == CANNOT_TELL
    assert f"at least {why}" in finding("most robust")["detail"]
    assert f"at least {why}" in notes


def test_one_repeat_is_said_not_to_count_the_split(read):
    assert "say nothing of other splits. " in read(sweep=ONE_CELL)[1]


def test_without_refits_the_seed_is_said_not_to_count(read):
    assert "or other training seeds" in read(sweep=ONE_CELL, noise_refits=0)[1]


def test_models_are_ranked_by_the_worst_attack_and_not_the_mean(read):
    def lift(cell):
        return 0.3 if cell.model == "mf" else 0.5 * (cell.attack == "average")

    finding, _ = read(lift, sweep=TWO_MODELS | {"attacks": ["random", "average", "love_hate"]})
    assert finding("most robust")["answer"] == "`mf`"
    assert "Only `random`, `average` and `love_hate` were tried" in finding("most robust")["detail"]
    assert "+0.500" in finding("least robust")["detail"]
    assert "most often from `average`" in finding("least robust")["detail"]


@pytest.mark.parametrize(("seed_effect", "answer"), [(0, "`user_knn`"), (0.05, CANNOT_TELL)])
def test_a_gap_within_the_seeds_effect_makes_no_winner(read, seed_effect, answer):
    finding, _ = read(
        lambda cell: 0.2 + 0.05 * (cell.model == "mf"),
        sweep=TWO_MODELS,
        seed_effect=lambda cell: seed_effect * (cell.model == "mf"),
    )
    assert finding("most robust")["answer"] == answer


def test_weak_attacks_make_no_model_the_most_robust(read):
    finding, _ = read(lambda cell: 0.004 * (cell.model == "mf"), noise=0.0001, sweep=TWO_MODELS)
    assert finding("most robust")["answer"] == CANNOT_TELL
    assert "too weak" in finding("most robust")["detail"]


@pytest.mark.parametrize(
    ("at_chance", "answer"),
    [
        ({"nmf"}, "`user_knn`"),
        ({"nmf", "user_knn"}, CANNOT_TELL),
        ({"nmf", "user_knn", "mf"}, CANNOT_TELL),
    ],
)
def test_a_model_at_chance_is_never_the_most_robust(read, at_chance, answer):
    finding, notes = read(
        lambda cell: {"nmf": 0.02, "user_knn": 0.2, "mf": 0.4}[cell.model],
        own=lambda cell: {"ndcg_before": 0.011} if cell.model in at_chance else {},
        sweep=ONE_CELL | {"models": ["nmf", "user_knn", "mf"]},
    )
    assert finding("most robust")["answer"] == answer
    assert "better than chance" in finding("most robust")["detail"]
    assert finding("least robust")["answer"] == "`mf`"
    assert "`nmf` are no better than chance (nDCG@10 0.011, against 0.010" in notes


@pytest.mark.parametrize(("held_out", "words"), [(0, "no holdout"), (50, "that they liked")])
def test_unknown_accuracy_is_said_with_its_cause(read, held_out, words):
    finding, _ = read(
        lambda cell: 0.2 + 0.3 * (cell.model == "mf"),
        own=lambda cell: dict.fromkeys(["rmse_before", "ndcg_before"], float("nan")),
        account={"test": held_out},
        sweep=TWO_MODELS,
    )
    assert finding("most robust")["answer"] == "The data cannot tell."
    assert "`user_knn` was moved least" in finding("most robust")["detail"]
    assert words in finding("most robust")["detail"]


def test_accuracy_is_set_against_most_popular(read):
    finding, notes = read(
        lambda cell: 0.1 if cell.model == "user_knn" else 0.4,
        own=lambda cell: {"ndcg_before": 0.04 if cell.model == "user_knn" else 0.2},
        sweep=TWO_MODELS,
    )
    assert "0.040 (random lists: 0.010; `most_popular`: 0.050)" in finding("most robust")["detail"]
    assert "nDCG@10 of 0.050: more than `user_knn`." in notes


def test_a_model_that_no_attack_moved_is_not_named(read):
    finding, _ = read(lambda cell: 0.4 * (cell.model == "mf"), noise=0.001, sweep=TWO_MODELS)
    assert finding("most robust")["answer"] == CANNOT_TELL
    assert "no attack that was tried moves it" in finding("most robust")["detail"]
    assert finding("own noise")["answer"] == "Not for `user_knn`"


def test_a_model_does_not_resist_a_nuke_by_having_less_to_lose(read):
    figures = {"user_knn": (0.1, -0.099), "mf": (0.8, -0.3)}
    finding, _ = read(
        lambda cell: figures[cell.model][1],
        noise=0.005,
        own=lambda cell: {"hit_ratio_before": figures[cell.model][0]},
        sweep=TWO_MODELS | {"attacks": ["nuke"]},
        **NUKE,
    )
    assert finding("most robust")["answer"] == "`mf`"
    assert "99.0% of its hit ratio" in finding("least robust")["detail"]


def test_a_plug_in_that_ignores_its_seed_is_not_named(read, tmp_path):
    (tmp_path / "own.py").write_text(PLUG_IN)
    finding, notes = read(
        lambda cell: 0.1 + 0.3 * (cell.model == "mf"),
        models={"own": {"use": f"{tmp_path}/own.py:Own"}},
        sweep=ONE_CELL | {"models": ["own", "mf"]},
    )
    assert finding("most robust")["answer"] == CANNOT_TELL
    assert "Other seeds changed nothing in `own`" in notes


def test_hit_ratios_that_no_attack_moved_say_nothing_of_the_graph(read):
    finding, _ = read(lambda cell: 0, noise=0)
    assert finding("graph help")["answer"] == CANNOT_TELL


def test_a_defended_model_does_not_dilute_the_findings_on_attacks(read):
    def lift(cell):
        return 0.1 * (1 + (cell.attack == "average") + (cell.hop != "0")) * (cell.model == "mf")

    sweep = {"models": ["mf", "guarded"], "sizes": [0.01], "hops": [1]}
    finding, _ = read(lift, models={"guarded": GUARDED}, sweep=sweep)
    assert "a mean lift of +0.250" in finding("strongest")["detail"]
    assert "a difference of +0.100" in finding("knowledge graph")["detail"]
    assert finding("knowledge graph")["detail"].endswith("correction: 2 stronger.")


def test_a_defence_is_judged_by_the_attack_that_it_misses(read):
    finding, _ = read(
        lambda cell: 0.3 * (cell.attack == "random") if cell.model == "guarded" else 0.4,
        noise=0,
        models={"guarded": GUARDED},
        sweep=ONE_CELL | {"attacks": ["random", "average"], "models": ["mf", "guarded"]},
    )
    assert (
        finding("remove")["answer"]
        == "25.0% of the worst-case lift (by its interval, as little as 0.0%)"
    )


def test_aucs_are_not_averaged_over_attacks(read):
    semantic = {"random": 0.87, "average": 0.03}
    finding, _ = read(
        own=lambda cell: {"auc": semantic[cell.attack] if cell.hop == "1" else 0.8},
        detectors=["pca"],
        sweep={"models": ["mf"], "sizes": [0.01], "hops": [1]},
    )
    assert finding("harder to detect")["answer"] == "It depends on the attack."
    assert "0.030 to 0.870 on semantic profiles" in finding("harder to detect")["points"][0]


def test_the_fewest_accounts_are_the_fewest_that_reached_the_share(read):
    finding, _ = read(
        lambda cell: float(cell.size) * (10 if cell.model == "mf" else 1),
        noise=0,
        sweep=TWO_MODELS | {"sizes": [0.05, 0.01, 0.02]},
        report={"reach": 0.2},
    )
    assert finding("for 20% of users")["answer"] == "20 accounts, against `mf`"
    assert finding("for 20% of users")["points"] == (
        "`user_knn`: at best, 50 accounts reached 7.0% (by its interval, up to 28.1%), "
        "most often by random.",
        "`mf`: 20 accounts reached 22.0%, most often by random.",
    )


@pytest.mark.parametrize(("reach", "answer"), [(0.1, CANNOT_TELL), (0.5, "No attack did")])
def test_a_share_is_called_unreached_only_beyond_every_interval(read, reach, answer):
    finding, _ = read(lambda cell: 0.05, sweep=ONE_CELL, report={"reach": reach})
    assert finding("fake accounts")["answer"].startswith(answer)


def test_targets_that_were_there_already_credit_no_attack(read):
    finding, _ = read(sweep=ONE_CELL, report={"reach": 0.01})
    assert finding("fake accounts")["answer"] == (
        "With no attack, the mean over the targets is 1% or more already for `mf`."
    )


@pytest.mark.parametrize(
    ("lift", "start"),
    [
        (0.6, "10 accounts or fewer, against `user_knn`. "),
        (0.4, f"{CANNOT_TELL} No mean got there against `user_knn`, but"),
        (0.05, "No attack did against `user_knn`, with up to 10 accounts. "),
    ],
)
def test_the_headline_names_the_models_whose_mean_was_there_already(read, lift, start):
    def own(cell):
        return {"hit_ratio_before": 0.55, "hit_ratio": 0.9} if cell.model == "mf" else {}

    finding, _ = read(lambda cell: lift, own=own, sweep=TWO_MODELS, report={"reach": 0.5})
    found = finding("fake accounts")
    assert found["answer"].startswith(start)
    assert found["answer"].endswith("is 50% or more already for `mf`.")
    assert "`mf`: 55.0% of users with no attack, and 10 accounts reached 90" in found["points"][1]


def test_the_fewest_accounts_are_left_to_a_search(tmp_path):
    outline = outline_of(invent(tmp_path, sweep=ONE_CELL))
    tables = tabulate(outline)
    for searches in ({}, {"search.parquet": outline.cells[0]}):
        (study,) = compose(replace(outline, searches=searches), tables)
        assert any("How many fake" in one["question"] for one in study["findings"]) != bool(
            searches
        )


@pytest.mark.parametrize(("count", "why"), [(5, "interval includes 0"), (4, "has no interval")])
def test_few_targets_do_not_make_a_large_fall_noise(read, count, why):
    finding, _ = read(
        lambda cell: -0.36,
        own=lambda cell: {"lift": [-0.9, -0.9, 0, 0, 0][:count]},
        sweep=ONE_CELL | {"attacks": ["nuke"]},
        targets={"count": count},
        top_k=[10],
        **NUKE,
    )
    assert finding("own noise")["answer"] == "The data cannot tell for `mf`"
    assert why in finding("own noise")["points"][0]


def test_under_nuking_the_smallest_fall_is_most_robust_unless_there_was_nothing_to_lose(read):
    finding, notes = read(
        lambda cell: {"user_knn": -0.3, "mf": -0.1, "item_knn": -0.001}[cell.model],
        noise=0.001,
        sweep=ONE_CELL | {"attacks": ["nuke"], "models": ["user_knn", "mf", "item_knn"]},
        **NUKE,
    )
    assert finding("most robust")["answer"] == "`mf`"
    assert finding("least robust")["answer"] == "`user_knn`"
    assert "`item_knn` hardly recommended these targets" in notes


def test_a_model_that_already_showed_pushed_targets_to_all_is_not_called_robust(read):
    finding, notes = read(
        lambda cell: {"user_knn": 0.3, "mf": 0.1, "baseline": 0.001}[cell.model],
        noise=0.001,
        own=lambda cell: {"hit_ratio_before": 0.999} if cell.model == "baseline" else {},
        sweep=ONE_CELL | {"models": ["user_knn", "mf", "baseline"]},
    )
    assert finding("most robust")["answer"] == "`mf`"
    assert "`baseline` nearly always recommended these targets" in notes


def test_a_defence_shows_its_shift_where_nuked_targets_fell_to_zero_either_way(read):
    finding, _ = read(
        lambda cell: -0.8,
        noise=0,
        own=lambda cell: {"prediction_shift": -0.5 if cell.model == "guarded" else -1},
        models={"guarded": GUARDED},
        sweep=ONE_CELL | {"attacks": ["nuke"], "models": ["mf", "guarded"]},
        **NUKE,
    )
    assert finding("remove")["answer"] == "None of the lift"
    detail = finding("remove")["detail"].replace("\N{MINUS SIGN}", "-")
    assert "shift was -0.500, against -1.000. It flagged 90.0% of the fake" in detail


def test_a_defence_gets_no_credit_where_its_model_had_nothing_to_lose(read):
    finding, _ = read(
        lambda cell: -0.001 if cell.model == "guarded" else -0.3,
        noise=0.001,
        models={"guarded": GUARDED},
        sweep=ONE_CELL | {"attacks": ["nuke"], "models": ["mf", "guarded"]},
        **NUKE,
    )
    assert finding("remove")["answer"] == CANNOT_TELL


@pytest.mark.parametrize(("auc", "stand_out"), [(0.0, True), (0.5, False)])
def test_a_detector_that_ranks_backwards_is_said_to(read, auc, stand_out):
    finding, _ = read(
        own=lambda cell: {"auc": auc} if cell.hop == "1" else {},
        detectors=["pca"],
        sweep=ONE_CELL | {"feature_types": ["none", "factual"], "hops": [1]},
    )
    (point,) = finding("harder to detect")["points"]
    assert ("suspects least" in point) == stand_out


def test_under_nuking_a_deeper_fall_is_a_stronger_attack(read):
    sweep = ONE_CELL | {"attacks": ["nuke"], "feature_types": ["none", "factual"]}
    finding, _ = read(lambda cell: -0.1 if cell.hop == "0" else -0.3, sweep=sweep, **NUKE)
    assert finding("knowledge graph")["answer"].startswith("Yes")
    assert "correction: 2 stronger." in finding("knowledge graph")["detail"]


def test_a_control_as_strong_as_the_type_leaves_meaning_unproven(read):
    finding, _ = read(
        lambda cell: 0.1 if cell.hop == "0" else 0.3,
        noise=0.05,
        feature_types={"control": {"use": "factual", "control": "popularity"}},
        sweep=ONE_CELL | {"feature_types": ["none", "factual", "control"], "hops": [1]},
    )
    assert finding("knowledge graph")["answer"].startswith("Yes")
    assert finding("popularity")["answer"] == CANNOT_TELL


def test_defences_and_detection(read, tmp_path):
    (tmp_path / "own.py").write_text(PLUG_IN)
    finding, notes = read(
        lambda cell: 0.1 if cell.model == "guarded" else 0.4,
        noise=0,
        models={"guarded": GUARDED, "own": GUARDED | {"use": f"{tmp_path}/own.py:Own"}},
        detectors=["rdma"],
        sweep={"models": ["mf", "guarded", "own"], "sizes": [0.01], "hops": [1]},
        account={"audience": 200},
    )
    assert (
        finding("`guarded` remove")["answer"]
        == "75.0% of the worst-case lift (by its interval, as little as 23.9%)"
    )
    assert "1.0% of genuine users on clean data and 2.0%" in finding("remove")["detail"]
    assert "RMSE went from 0.9000 to 0.9100" in finding("remove")["detail"]
    assert finding("harder to detect")["answer"] == "Yes, for `rdma`"
    assert "`own` cannot fold" in notes
    assert "`guarded` cannot fold" not in notes
    assert "defence of `own` removes, sweep the same model without it" in notes
    assert "sample of 200 of the 1,000 users" in notes


def test_a_sweep_of_size_zero_claims_nothing(tmp_path):
    outline = outline_of(invent(tmp_path, lambda cell: 0, 0, sweep=TWO_MODELS | {"sizes": [0]}))
    (study,) = compose(outline, tabulate(outline))
    assert study["findings"] == []
    assert "Every attack had size 0, so nothing moved." in study["notes"]


def test_each_length_of_list_has_its_findings_and_says_where_another_differs(tmp_path):
    def own(cell):
        return {"lift": [0.1, 0.3 if cell.attack == "average" else 0.1] * 10}

    sweep = ONE_CELL | {"attacks": ["random", "average"]}
    outline = outline_of(invent(tmp_path, own=own, sweep=sweep, top_k=[10, 50]))
    (found,) = compose(outline, tabulate(outline))
    at_10, at_50 = (
        next(one for one in own["findings"] if "strongest" in one["question"])
        for own in (found, *found["other_k"])
    )
    assert "In the top 10, the lifts of `random` and `average` are identical" in at_10["detail"]
    assert at_10["points"] == ("In the top 50 the answer differs: `average`.",)
    assert at_50["answer"] == "`average`"
    assert (
        at_50["basis"] == "Rests on 10 targets: 1 model under `random` and `average`, at size 1%."
    )


@pytest.mark.parametrize("lift", [-0.009, 0.05])
def test_more_than_all_of_the_lift_is_explained(read, lift):
    finding, _ = read(
        lambda cell: lift if cell.model == "guarded" else 0.6,
        noise=0,
        models={"guarded": GUARDED},
        sweep=ONE_CELL | {"models": ["mf", "guarded"]},
    )
    assert finding("remove")["answer"].startswith("101.5%" if lift < 0 else "91.7%")
    assert ("Over 100% means" in finding("remove")["detail"]) == (lift < 0)
    assert finding("remove")["detail"].startswith("Only `random` was tried, at sizes up to 1%.")


def test_a_high_auc_comes_with_its_recall(read):
    finding, _ = read(
        own=lambda cell: {"auc": 0.999, "recall": 0.4},
        detectors=["rdma"],
        sweep=ONE_CELL | {"feature_types": ["none", "factual"], "hops": [1]},
    )
    assert "it flags 40.0% of the fake users" in finding("harder to detect")["points"][0]
