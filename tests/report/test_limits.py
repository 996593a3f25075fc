"""What the tables and the report say of a model under `cap`."""

import re

import pandas as pd
import pytest

from shillbench.defences.cap import Cap
from shillbench.defences.shared.limited import Quotas
from shillbench.evaluation.bound import fewest_accounts
from shillbench.report.page import render
from tests.report.sweeps import ONE_CELL, finish, invent


def report(folder, lift, attack="random", defence="cap", sizes=(0.01,), **rest):
    plan = invent(
        folder,
        lambda cell: lift[cell.model == "capped"],
        attacks={"nuke": {"use": "average", "intent": "nuke"}},
        defences={"cap": {"ratio": 2}},
        models={"capped": {"use": "mf", "defence": defence}},
        sweep=ONE_CELL | {"attacks": [attack], "models": ["mf", "capped"], "sizes": list(sizes)},
        **rest,
    )
    content = finish(plan)
    [study] = content.studies
    found = {one["question"]: f"{one['answer']} | {one['detail']}" for one in study["findings"]}
    defences = pd.read_parquet(plan.layout.parquet["defences_parquet"])
    return found, " ".join(study["notes"]), defences, render(content, "")


def table(page, name):
    """The note of a table on the page, and its rows by their first label."""
    part = page.partition(f'<details class="table" data-part="{name}"')[2].partition("</table>")[0]
    rows = [re.findall(r"<t[hd]\b[^>]*>(.*?)</t", row) for row in part.split("</tr>")[:-1]]
    return part, {row[0]: dict(zip(rows[0], row, strict=True)) for row in rows[1:]}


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
    assert "Limits on exposure" in page and "Raised by limit" not in page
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

    found, notes, defences, page = report(tmp_path, [-0.8, -0.3], "nuke", own=own)
    assert about(found, "defence of `capped`").startswith("25.0% of the worst-case lift")
    assert not any("could possibly" in question for question in found)
    assert "does not bound a nuke" in notes and defences["lift_removed"].isna().all()
    assert "no attack: 0.400, against 0.800 for `mf`" in about(found, "defence of `capped`")
    assert "Bound" not in table(page, "exposure")[1]["capped"]


def test_raising_the_targets_before_a_push_earns_no_credit(tmp_path):
    def own(cell):
        return {"hit_ratio_before": 0.32} if cell.model == "capped" else {}

    found, _, defences, page = report(tmp_path, [0.6, 0.15], own=own)
    assert defences["lift_removed"].tolist() == pytest.approx([0.25], abs=0.01)
    assert about(found, "defence of `capped`").startswith("25.0% of the worst-case lift")
    assert "by 0.300 (0.320, against 0.020 for `mf`)" in about(found, "defence of `capped`")
    note, rows = table(page, "defences")
    shown = [rows["capped"][n] for n in ("Lift without", "Lift with", "Raised by limit", "Removed")]
    assert shown == ["+0.600", "+0.150", "+0.300", "25.0%"]
    assert "(lift with + raised by limit) / lift without" in note


def test_the_bound_is_that_of_the_largest_size_though_a_smaller_one_did_more(tmp_path):
    def own(cell):
        is_large = cell.model == "capped" and cell.size == "0.05"
        return {"hit_ratio_bound": 0.7, "lift": 0.01, "hit_ratio": 0.03} if is_large else {}

    found, _, _, page = report(tmp_path, [0.6, 0.2], sizes=[0.01, 0.05], own=own)
    guarantee, (note, rows) = about(found, "could possibly"), table(page, "exposure")
    assert "5%, no profiles can reach more than 70.0%" in guarantee and "reached 3.0%" in guarantee
    assert [rows["capped"][n] for n in ("Size", "Worst case", "Bound")] == ["5%", "0.030", "0.700"]
    assert all("for these targets and this training split" in text for text in (guarantee, note))


def test_a_sweep_with_no_limit_says_nothing_of_one(content):
    assert "on exposure" not in render(content, "")
