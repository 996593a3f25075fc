"""What the tables and the report say of a model under `cap`."""

import re

import pandas as pd
import pytest

from shillbench.analysis.bound import fewest_accounts
from shillbench.defences.cap import Cap
from shillbench.defences.shared.limited import Quotas
from shillbench.report.page import render
from tests.report.sweeps import ONE_CELL, finish, invent


def report(folder, lift, attack="random", defence="cap", **rest):
    plan = invent(
        folder,
        lambda cell: lift[cell.model == "capped"],
        attacks={"nuke": {"use": "average", "intent": "nuke"}},
        defences={"cap": {"ratio": 2}},
        models={"capped": {"use": "mf", "defence": defence}},
        sweep=ONE_CELL | {"attacks": [attack], "models": ["mf", "capped"]},
        **rest,
    )
    content = finish(plan)
    [study] = content.studies
    found = {one["question"]: f"{one['answer']} | {one['detail']}" for one in study["findings"]}
    defences = pd.read_parquet(plan.layout.parquet["defences_parquet"])
    return found, " ".join(study["notes"]), defences, render(content, "")


def about(found, words):
    [text] = (text for question, text in found.items() if words in question)
    return text


def test_the_fewest_accounts_are_the_first_at_which_the_mean_bound_gets_there():
    rows = pd.DataFrame({"target": list("aab"), "target_positives": [0, 0, 30], "users": 1000})
    quotas = Quotas(Cap(ratio=2), 1000, 1000)
    found = [fewest_accounts(own, quotas, 0.1) for own in (rows, rows[:1], rows[2:])]
    assert found == [35, 50, 20]
    assert fewest_accounts(rows[2:], quotas, 0.06) == 0
    assert fewest_accounts(rows, Quotas(Cap(ratio=1e-9), 1000, 1000), 0.1) is None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("defence", ["cap", ["rdma", "cap"]])
def test_a_push_gets_the_guarantee_with_its_limits_and_costs(tmp_path, defence):
    found, notes, defences, page = report(tmp_path, [0.6, 0.03], defence=defence)
    # 2 x (8 positives + 42 fakes) is the first quota to reach a tenth of the 988 users.
    guarantee = about(found, "could possibly")
    assert guarantee.startswith("At least 42 accounts, whatever the attack")
    assert "loose for an item that is already popular, and it does not bound a nuke" in guarantee
    removed = about(found, "defence of `capped`")
    assert "share of the lists went from 30.0% to 10.0%" in removed and "5.0% to 0.0%" in removed
    assert ("It flagged" in removed) == (defence != "cap")
    assert "cannot fold" not in notes and "fill only" not in notes
    costs = defences[["tail_exposure_cost", "new_exposure_cost", "hit_ratio_bound"]]
    assert costs.to_numpy().tolist() == [pytest.approx([0.2, 0.05, 0.5])]
    assert "Limits on exposure" in page
    assert not re.search(r"\bNaN\b|[ +]nan\b", page.partition('<section id="provenance">')[0])


def test_popular_targets_get_no_guarantee_and_short_lists_a_note(tmp_path):
    def own(cell):
        return {"target_positives": 400, "filled_before": 0.7}

    found, notes, _, _ = report(tmp_path, [0.6, 0.03], own=own)
    assert about(found, "could possibly").startswith("The bound rules out no attack")
    assert "quotas of `capped` fill only 70.0%" in notes


def test_having_less_to_lose_earns_no_credit_against_a_nuke(tmp_path):
    def own(cell):
        return {"hit_ratio_before": 0.4} if cell.model == "capped" else {}

    found, notes, defences, _ = report(tmp_path, [-0.8, -0.3], "nuke", own=own)
    assert about(found, "defence of `capped`").startswith("25.0% of the worst-case lift")
    assert not any("could possibly" in question for question in found)
    assert "does not bound a nuke" in notes and defences["lift_removed"].isna().all()


def test_raising_the_targets_before_a_push_earns_no_credit(tmp_path):
    def own(cell):
        return {"hit_ratio_before": 0.32} if cell.model == "capped" else {}

    found, _, defences, _ = report(tmp_path, [0.6, 0.15], own=own)
    assert defences["lift_removed"].tolist() == pytest.approx([0.25], abs=0.01)
    assert about(found, "defence of `capped`").startswith("25.0% of the worst-case lift")


def test_a_sweep_with_no_limit_says_nothing_of_one(content):
    assert "on exposure" not in render(content, "")
