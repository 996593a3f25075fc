import re
from dataclasses import replace
from html import unescape

import pytest

from shillbench.report.page import render
from tests.report.sweeps import AUDIT, GUARDED, HOSTILE, ONE_CELL, finish, invent


def test_users_text_stays_text(content):
    page = render(content, "")
    assert HOSTILE not in page
    assert HOSTILE in unescape(page)


def test_the_page_opens_with_the_findings(content):
    page = render(content, "")
    assert page.index("Which model is the most robust?") < page.index("<table")
    assert "<code>mf</code>" in page


def test_an_audit_comes_first_in_the_order_of_the_terminal(content):
    page = render(replace(content, audits=[AUDIT]), "")
    texts = ["Audit of shop", "4 (love_hate)", "<code>love_hate</code> may need", "found no ring"]
    places = [page.index(text) for text in [*texts, "<code>defence: cap</code>", "most robust?"]]
    assert places == sorted(places)
    assert HOSTILE not in page
    assert "Audit of" not in render(content, "")


def test_rings_are_shown_without_a_search_for_accounts(content):
    scan = AUDIT | {"title": "", "header": [], "rows": [], "notes": [], "advice": []}
    page = render(replace(content, audits=[scan]), "")
    assert "<table" not in page[: page.index("found no ring")]


def test_the_small_print_of_a_table_is_explained(content):
    tables = re.findall(r'<details class="table".*?</details>', render(content, ""), re.DOTALL)
    assert {("<small>" in t, "Small print" in t) for t in tables} == {(True, True), (False, False)}


REPEATS = {f"again{seed}": {"use": "demo", "seed": seed} for seed in (1, 2)}
ODD_SWEEPS = {
    "together, with repeats": {
        "datasets": REPEATS,
        "targets": {"together": True},
        "detectors": ["rdma"],
        "sweep": {"datasets": ["demo", *REPEATS], "sizes": [0.1], "hops": [1]},
    },
    "size 0 alone": {"lift": lambda cell: 0, "noise": 0, "sweep": ONE_CELL | {"sizes": [0]}},
    "no target measured": {"lift": lambda cell: float("nan"), "sweep": ONE_CELL},
    "a model that only ranks": {"sweep": {"models": ["als"], "sizes": [0.1]}},
    "no classic attack": {"sweep": ONE_CELL | {"feature_types": ["all"], "hops": [2]}},
    "a control alone": {
        "feature_types": {"control": {"use": "all", "control": "popularity"}},
        "sweep": ONE_CELL | {"feature_types": ["control"]},
    },
    "names that look like numbers, and a defence with no undefended model": {
        "models": {"nan": GUARDED, "007": {"use": "user_knn"}},
        "top_k": [20, 5],
        "sweep": ONE_CELL | {"models": ["nan", "007"]},
    },
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ODD_SWEEPS)
def test_an_odd_sweep_gives_a_page_with_no_nan(name, tmp_path):
    page = render(finish(invent(tmp_path, **ODD_SWEEPS[name])), "")
    results = page.partition('<section id="provenance">')[0]
    assert "The models" in results
    assert not re.search(r"\bNaN\b|[ +]nan\b", results)
