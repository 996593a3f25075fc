import re
from copy import deepcopy
from dataclasses import replace
from html import unescape

import pytest

from shillbench.attacks.average import Average
from shillbench.report import listings
from shillbench.report.latex import to_latex
from shillbench.report.page import render
from tests.report.sweeps import AUDIT, GUARDED, HOSTILE, ONE_CELL, finish, invent


def test_users_text_stays_text(content):
    page = render(content, "")
    assert HOSTILE not in page
    assert HOSTILE in unescape(page)


def test_the_page_opens_with_one_table_and_one_figure_and_then_the_findings(content):
    page = render(content, "")
    opening = page[: page.index("Which model is the most robust?")]
    assert re.findall('data-part="(.*?)"', opening) == ["models", "accuracy-and-robustness"]
    terms = {"fillers", "classic", "semantic", "hops", "size", "cell", "lift", "hit ratio"}
    assert terms <= set(re.findall("<dfn>(.*?)</dfn>", opening[: opening.index("<table")]))
    assert "1% is 10 accounts and 5% is 50 accounts" in opening
    assert "ESWC 2020" in page and "arXiv:1604.03757" in page


def test_each_name_has_the_line_of_its_docstring(content):
    kinds, defences_of = content.described
    assert kinds["Attacks"]["nuke"] == f"A variant of `average`. {Average.__doc__} Here it nukes."
    assert kinds["Models"]["mf_guarded"].endswith("defended by `rdma`.")
    assert defences_of == {"mf": "", "mf_guarded": f"`rdma`: {kinds['Defences']['rdma']}"}
    page = render(content, "")
    finding = page[page.index("What did the defence of") :].partition("</dd>")[0]
    assert "Suspects users who disagree" in finding


def test_a_plug_in_is_named_and_not_run(content):
    config = deepcopy(content.provenance["config"])
    config["attacks"]["random"] = {"use": f"{HOSTILE}.py:Own", "settings": "(withheld)"}
    page = render(replace(content, provenance=content.provenance | {"config": config}), "")
    assert HOSTILE not in page and f"The plug-in {HOSTILE}.py:Own." in unescape(page)


def test_defences_are_shown_at_every_size_and_detectors_with_their_recall(content):
    tables = {table.name: table for table in content.parts[0].tables}
    sizes = {tuple(e.text for e in line.entries[3:5]) for line in tables["defences"].lines}
    assert sizes == {("1%", "10"), ("5%", "50")}
    assert {"AUC", "Recall", "Genuine flagged"} <= {c.title for c in tables["detection"].columns}


def test_the_size_is_a_label_where_it_tells_rows_apart(content):
    tables = {table.name: table for table in content.parts[0].tables}
    for name in ("defences", "detection", "comparisons"):
        assert [c.title for c in tables[name].columns if c.is_text][-1] == "Size"


def test_a_name_with_a_hyphen_is_marked(tmp_path):
    page = render(finish(invent(tmp_path, sweep=ONE_CELL, repeats=2)), "")
    assert "<code>demo-repeat2</code>" in page
    assert "`" not in page.partition('<section id="provenance">')[0]


def test_a_captions_subject_follows_the_first_sentence_of_its_title():
    table = listings.audit(AUDIT | {"title": "The fake accounts. There are 150 genuine users."})
    assert "{The fake accounts: shop. There are 150 genuine users. A" in to_latex(table, "shop")


def test_a_nuke_is_not_said_to_gain_or_to_raise_its_targets(content):
    nuke = render(content, "").partition('data-intent="nuke"')[2].partition("</section>")[0]
    assert "while the targets fall" in nuke
    assert not re.search(r"\b(gain(s|ed)?|ris(e|ing)|raised)\b", nuke)


def test_clicks_with_no_graph_show_nothing_of_ratings_or_features(tmp_path):
    clicks = {"shop": {"use": "demo", "clicks": "all"}}
    sweep = ONE_CELL | {"datasets": ["shop"], "models": ["als"]}
    page = render(finish(invent(tmp_path, lambda cell: 0.001, 0, datasets=clicks, sweep=sweep)), "")
    results = page.partition("<main>")[2].partition('<section id="provenance">')[0]
    assert not re.search("as published|Features|classic|Prediction shift", results)
    assert "These attacks hardly moved als, but others might." in results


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


def test_the_first_figure_names_the_models_that_learned_nothing(tmp_path):
    def own(cell):
        return {"ndcg_before": 0.011} if cell.model == "mf" else {}

    plan = invent(tmp_path, own=own, sweep=ONE_CELL | {"models": ["user_knn", "mf"]})
    figure = finish(plan).parts[0].figures[0]
    assert figure.note.endswith("no better than chance: mf.")
    assert "no better than chance: mf;" in figure.standalone("")["title"]["subtitle"]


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
    # In LaTeX, a model named nan stands between spaces.
    results = re.sub('<script type="application/json">".*?</script>', "", results)
    assert "The models" in results
    assert not re.search(r"\bNaN\b|[ +]nan\b", results)
