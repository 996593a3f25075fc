from shillbench.report.closing import closing_text
from tests.report.sweeps import ONE_CELL, finish, invent


def test_a_run_closes_with_each_models_worst_case_beside_its_accuracy(tmp_path):
    assert closing_text(tmp_path) == ""
    plan = invent(
        tmp_path,
        lambda cell: float(cell.size) * (10 if cell.attack == "average" else 1),
        own=lambda cell: {"ndcg_before": 0.0091} if cell.model == "user_knn" else {},
        sweep=ONE_CELL
        | {"attacks": ["random", "average"], "sizes": [0.01, 0.05], "models": ["user_knn", "mf"]},
    )
    finish(plan)
    title, _, at_chance, learned, footnote, *_ = (text := closing_text(tmp_path)).splitlines()
    assert title == (
        "demo (synthetic data): the worst push attack on each of 10 targets. Tried: random, average"
    )
    assert learned.split()[:6] == ["mf", "average", "10", "5%", "0.020", "0.520"]
    assert learned.split()[-2:] == ["0.900", "0.100"]
    assert at_chance.split()[0] == "user_knn*"
    assert "no better than chance" in footnote
    assert str(tmp_path / "report.html") in text


def test_the_models_keep_their_order_whatever_their_worst_sizes(tmp_path):
    def lift(cell):
        return 0.3 if (cell.model == "mf") == (float(cell.size) == 0.01) else 0.1

    sweep = ONE_CELL | {"sizes": [0.01, 0.05], "models": ["user_knn", "mf"]}
    finish(invent(tmp_path, lift, sweep=sweep))
    rows = [line.split() for line in closing_text(tmp_path).splitlines()[2:4]]
    assert [(row[0], row[3]) for row in rows] == [("user_knn", "5%"), ("mf", "1%")]


def test_it_marks_weak_attacks_and_unknown_accuracy(tmp_path):
    finish(invent(tmp_path, lambda cell: 0.001, noise=0, sweep=ONE_CELL, holdout=0))
    text = closing_text(tmp_path)
    assert "mf?!" in text and "may be too weak" in text and "Without an nDCG" in text
