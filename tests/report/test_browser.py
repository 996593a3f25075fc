import pytest
import vl_convert

from shillbench.report.page import render
from tests.report.chromium import PROGRAM, browser
from tests.report.sweeps import ONE_CELL, finish, invent

pytestmark = pytest.mark.skipif(not PROGRAM, reason="chromium is not on the PATH")
DESKTOP, PHONE = 1200, 360
DRAWN = "document.querySelectorAll('.view:not([hidden]) .chart svg').length"


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    folder, library = tmp_path_factory.mktemp("browser"), vl_convert.javascript_bundle()
    with browser(folder / "profile") as tab:

        def opened(content, width):
            page = folder / "report.html"
            page.write_text(render(content, library), encoding="utf-8")
            tab.open(page, width)
            return tab

        yield opened


def assert_quiet(tab):
    assert tab.complaints() == []
    assert tab.requests() == [tab.run("location.href")]
    assert tab.run("document.documentElement.scrollWidth <= innerWidth")


def test_a_whole_report_draws_filters_and_shows_tooltips_offline(visit, content):
    tab = visit(content, DESKTOP)
    assert tab.run(DRAWN) == 8
    tab.run("""document.querySelector(".chart .mark-symbol.role-mark path").dispatchEvent(
        new PointerEvent("pointermove", { bubbles: true }))""")
    assert "95% from" in tab.run("document.querySelector('#vg-tooltip-element').innerText")

    saved = tab.run("""new Promise((done) => {
        HTMLAnchorElement.prototype.click = function () { done(decodeURIComponent(this.href)); };
        document.querySelector("figure button").click();
    })""")
    assert "demo (synthetic data), push attacks, top 10; features: classic" in saved

    shown = "document.querySelector('.view:not([hidden])').innerText"
    assert "mf_guarded" in tab.run(shown)
    tab.choose("model", "mf")
    assert "mf_guarded" not in tab.run(
        shown.replace("innerText", "querySelector('table').innerText")
    )
    assert (
        tab.run("document.querySelectorAll('.chart')[0].querySelectorAll('.role-title').length")
        == 1
    )
    tab.choose("view", content.parts[1].view.title)
    assert "nuke" in tab.run(shown)
    assert tab.run("document.images.length") == 0
    assert_quiet(tab)


def test_one_cell_with_one_target_fits_a_phone(visit, tmp_path):
    plan = invent(tmp_path, sweep=ONE_CELL, holdout=0, targets={"count": 1})
    tab = visit(finish(plan), PHONE)
    assert tab.run(DRAWN) == 4
    assert_quiet(tab)
