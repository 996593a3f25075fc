import csv
from dataclasses import replace
from itertools import count
from xml.etree import ElementTree

import pytest
import vl_convert

from shillbench.report.latex import to_latex
from shillbench.report.page import render
from tests.report.chromium import PROGRAM, browser
from tests.report.sweeps import AUDIT, HOSTILE, ONE_CELL, finish, invent

pytestmark = pytest.mark.skipif(not PROGRAM, reason="chromium is not on the PATH")
DESKTOP, PHONE = 1200, 360
VIEW = ".view:not([hidden])"


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    folder, library = tmp_path_factory.mktemp("browser"), vl_convert.javascript_bundle()
    pages = (folder / f"report{number}.html" for number in count())
    with browser(folder / "profile") as tab:

        def opened(content, width):
            page = next(pages)
            page.write_text(render(content, library), encoding="utf-8")
            tab.open(page, width)
            return tab

        yield opened


def part(name):
    return f"{VIEW} [data-part={name}]"


def unfold(tab):
    tab.click(f"{VIEW} details:not([open]) > summary")


def filters(tab):
    return tab.run("[...document.querySelectorAll('#filters select')].map((own) => own.value)")


def saved_rows(tab, selector):
    name, text = tab.saved(f"{selector} [data-action=csv]")
    return name, list(csv.DictReader(text.splitlines()))


def assert_quiet(tab):
    assert tab.complaints() == []
    assert tab.requests() == [tab.run("location.href").partition("#")[0]]
    assert tab.run("document.documentElement.scrollWidth <= innerWidth")
    assert tab.run("document.images.length") == 0


def test_every_part_follows_the_filters_or_says_that_it_does_not(visit, content):
    tab = visit(content, DESKTOP)
    assert len(tab.texts(".chart svg")) == 2
    assert not tab.texts(".unfiltered")
    tab.choose("model", "mf")
    tab.choose("attack", "average")
    unfold(tab)
    assert len(tab.texts(".chart svg")) == 7  # Lift removed is about defended models alone.
    assert not {"mf_guarded", "random"} & set(tab.texts(f"{VIEW} :is(.chart text, th)"))
    shown = tab.run(f"""[...document.querySelectorAll("{VIEW} [data-part]:not([hidden])")]
        .filter((e) => !e.querySelector(".unfiltered").hidden).map((e) => e.dataset.part)""")
    assert shown == ["models", "accuracy-and-robustness", "lists", "detection"]
    assert not {"mf_guarded", "random"} & set(tab.texts(f"{VIEW} td:first-child"))

    name, svg = tab.saved(f"{part('accuracy-and-robustness')} [data-action=svg]")
    words = " ".join(ElementTree.fromstring(svg).itertext())
    assert name == "demo-push-top10-accuracy-and-robustness-mf.svg"
    assert "model: mf" in words and "worst case of random, average" in words
    assert "attack: average" not in words

    name, rows = saved_rows(tab, part("hit-ratio"))
    assert name == "demo-push-top10-hit-ratio-mf-average.csv"
    assert [(row["Attack"], row["mf 5%"]) for row in rows] == [
        ("average", figure) for figure in ("0.120", "0.320", "0.120")
    ]
    assert rows[1]["mf 5% test"] == "higher than the classic attack"
    assert " to " in rows[1]["mf 5% 95% interval"] and "mf_guarded 5%" not in rows[1]

    view, _, tables = content.parts[0]
    button = f"{part('models')} [data-action=latex]"
    assert tab.texts(button) == ["Save as LaTeX, unfiltered"]
    assert tab.saved(button) == ["demo-push-top10-models.tex", to_latex(tables[0], view.title)]
    assert_quiet(tab)


def test_filters_find_their_view_survive_a_reload_and_can_be_cleared(visit, content):
    push, nuke = (own.view.title for own in content.parts)
    tab = visit(content, DESKTOP)
    tab.choose("model", "mf")
    tab.choose("attack", "nuke")
    tab.click("nav a")
    tab.reload()
    assert filters(tab) == [nuke, "mf", "nuke"]
    assert len(tab.texts(".chart svg")) == 2
    assert saved_rows(tab, part("models"))[1][0]["Lift"].startswith("-0.3")
    tab.choose("view", push)
    assert filters(tab) == [push, "mf", ""]
    tab.press_enter("#filters button")
    assert filters(tab) == [push, "", ""]
    assert_quiet(tab)


def test_a_saved_csv_holds_no_formula(visit, content):
    texts = ["=1+1", " @SUM(A1)", "-2+3", '"x",=1', "a;=1", "\N{FULLWIDTH EQUALS SIGN}1"]
    audit = AUDIT | {"rows": [[text, "\N{MINUS SIGN}1,000.5", text] for text in texts]}
    tab = visit(replace(content, parts=content.parts[:1], audits=[audit]), DESKTOP)
    name, rows = saved_rows(tab, ".audit")
    assert name == "shop-audit.csv"
    defused = ["'=1+1", "' @SUM(A1)", "'-2+3", '"x",=1', "a;'=1", f"'{texts[-1]}"]
    assert rows == [{"model": t, "nDCG@10": "-1000.5", f"item {HOSTILE}": t} for t in defused]
    assert "may need fewer" in tab.saved(".audit [data-action=latex]")[1]
    assert_quiet(tab)


def test_one_small_figure_with_no_interval_is_read_by_pointer_and_keyboard(visit, tmp_path):
    plan = invent(
        tmp_path,
        own=lambda cell: {"hit_ratio": 0.0000345},
        sweep=ONE_CELL,
        holdout=0,
        targets={"count": 1},
    )
    tab = visit(finish(plan), PHONE)
    figure = part("hit-ratio-by-size")
    tab.run(f"""document.querySelector("{figure} .mark-symbol.role-mark path").dispatchEvent(
        new PointerEvent("pointermove", {{ bubbles: true }}))""")
    (tip,) = tab.texts("#vg-tooltip-element")
    assert "0.0000345" in tip and "null" not in tip and "95%" not in tip
    tab.press_enter(f"{figure} [data-action=values]")
    assert tab.texts(f"{figure} td:last-child") == ["0.0000345", "0.02"]
    unfold(tab)
    assert len(tab.texts(".chart svg")) == 4
    assert_quiet(tab)


def test_datasets_repeats_lengths_controls_and_cells_left_out(visit, tmp_path):
    plan = invent(
        tmp_path,
        datasets={"shop": {"use": "demo", "clicks": "all", "lacks": ["factual"]}},
        feature_types={"control": {"use": "factual", "control": "popularity"}},
        sweep=ONE_CELL
        | {"datasets": ["demo", "shop"], "models": ["mf", "als"], "hops": [1]}
        | {"feature_types": ["none", "factual", "control"]},
        repeats=2,
        top_k=[10, 50],
    )
    content = finish(plan)
    tab = visit(content, DESKTOP)
    assert len(content.parts) == 4 and content.left_out
    assert "Cells left out" in tab.texts("h3")
    assert any(line.startswith("control: A control") for line in tab.texts("#tried p"))
    for view, figures, _ in content.parts:
        tab.choose("view", view.title)
        unfold(tab)
        (text,) = tab.texts(VIEW)
        assert len(tab.texts(".chart svg")) == len(figures)
        assert f"put a target in the top {view.k} for" in text
        assert "Measured on 10 targets in 2 repeats" in text
        assert "Rests on 10 targets in 2 repeats" in text
        for words in ("as published", "Features", "Did meaning add to popularity?"):
            assert (words in text) == (view.dataset == "demo")
    tab.choose("model", "mf")  # It needs ratings, which the shop lacks.
    assert filters(tab) == ["demo (synthetic data), push attacks, top 50", "mf"]
    assert_quiet(tab)


def test_many_attacks_with_long_names_fit_a_phone(visit, tmp_path):
    attacks = {f"average_with_a_rather_long_name_{n}": {"use": "average"} for n in range(10)}
    models = {"matrix_factorisation_with_a_long_name": {"use": "mf"}}
    sweep = {
        "attacks": list(attacks),
        "models": [*models, "user_knn"],
        "sizes": [0.01],
        "hops": [1],
    }
    content = finish(invent(tmp_path, attacks=attacks, models=models, sweep=sweep))
    tab = visit(content, PHONE)
    unfold(tab)
    assert set(attacks) <= set(tab.texts(f"{part('hit-ratio-by-size')} .role-legend-label text"))
    # A chart that is wider than the screen is shrunk, and its text with it.
    assert tab.run("""[...document.querySelectorAll(".chart svg")]
        .every((svg) => svg.clientWidth > 0.85 * svg.width.baseVal.value)""")

    table = part("comparisons")
    assert tab.texts(f"{table} .wide") == ["Scroll sideways for more columns \N{RIGHTWARDS ARROW}"]
    moved, left, width, labels = tab.run(f"""{{
        const scroll = document.querySelector("{table} .scroll"), cell = scroll.querySelector("td");
        scroll.scrollLeft = 1000;
        const {{ left, width }} = cell.getBoundingClientRect();
        [scroll.scrollLeft, left, width, getComputedStyle(cell, "::after").content];
    }}""")
    assert moved > 0 and left > 0 and width < PHONE / 2
    assert "long_name_0" in labels and "categorical, hop 1" in labels
    assert_quiet(tab)
