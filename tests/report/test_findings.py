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


def test_a_difference_that_must_be_slight_is_not_called_unknown(read):
    finding, _ = read(noise=0.002, sweep={"sizes": [0.01]})
    assert finding("knowledge graph")["answer"] == "By less than 0.01, if at all"


def test_identical_results_are_called_so(read):
    finding, _ = read(lambda cell: 0.001, noise=0, sweep={"sizes": [0.01]})
    assert finding("second hop")["answer"] == "No: the hit ratios are identical"
    assert finding("most robust")["detail"].endswith("are identical.")
    assert finding("noise")["answer"] == "Not for `mf`"


@pytest.mark.parametrize(
    ("targets", "why"), [({"count": 4}, "5 targets"), ({"together": True}, "3 repeats")]
)
def test_too_few_units_name_no_winner(read, targets, why):
    config = {"sweep": TWO_MODELS, "targets": targets}
    finding, notes = read(lambda cell: 0.1 + 0.5 * (cell.model == "mf"), **config)
    assert finding("most robust")["answer"] == CANNOT_TELL
    assert f"at least {why}" in finding("most robust")["detail"]
    assert f"at least {why}" in notes


def test_intervals_are_said_to_run_narrow_even_with_fifty_targets(read):
    _, notes = read(sweep=ONE_CELL, targets={"count": 50})
    assert "too narrow" in notes


def test_the_fewest_accounts_are_the_fewest_that_reached_the_share(read):
    finding, _ = read(
        lambda cell: float(cell.size) * (10 if cell.model == "mf" else 1),
        noise=0,
        sweep=TWO_MODELS | {"sizes": [0.05, 0.01, 0.02]},
        report={"reach": 0.2},
    )
    assert finding("for 20% of users")["answer"] == "20 accounts, against `mf`"
    assert finding("for 20% of users")["points"] == (
        "`user_knn`: not met. At best, 50 accounts reached 7.0% (random, classic).",
        "`mf`: 20 accounts reached 22.0% (random, classic).",
    )


def test_targets_that_were_there_already_credit_no_attack(read):
    finding, _ = read(sweep=ONE_CELL, report={"reach": 0.01})
    assert finding("fake accounts")["answer"] == "None: the targets were there already."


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
    assert "prediction shift -0.500, against -1.000. It flagged 90.0% of the fake" in detail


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
    assert finding("`guarded` remove")["answer"] == "75.0% of the lift"
    assert "1.0% of genuine users on clean data and 2.0%" in finding("remove")["detail"]
    assert "RMSE changed by +0.0100" in finding("remove")["detail"]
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
