"""The Markdown files: their links resolve, and the README leads to every page."""

import re
from collections import Counter

import pytest

from shillbench.core.bundle import ROOT
from shillbench.testing.models import check_model

MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "results/README.md", *MANUAL]


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them: a repeated heading gets -1, -2 and so on."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    names = Counter(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings)
    return {name + f"-{n}" * bool(n) for name, count in names.items() for n in range(count)}


def links(page):
    """Each relative link, with the file and the anchor that it names."""
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)", prose(page)):
        path, _, anchor = link.partition("#")
        yield link, (page.parent / path).resolve() if path else page, anchor


def broken(page):
    return [
        link
        for link, file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_and_anchor_resolves(page):
    assert broken(page) == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text(
        "# The `top_k`, again\n```sh\n# comment\n[x](skipped.md)\n```\n"
        "[a](#the-top_k-again) [b](a.md#comment) ![c](b.png) [d](https://example.org)"
    )
    assert broken(page) == ["a.md#comment", "b.png"]


def test_the_readme_leads_to_every_page():
    assert MANUAL
    assert set(MANUAL) <= {file for _, file, _ in links(ROOT / "README.md")}


def test_the_tutorials_attack_is_the_tested_example():
    attack = (ROOT / "resources/examples/contrarian.py").read_text()
    assert attack in (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")


def test_the_documented_model_keeps_the_contract():
    page = (ROOT / "docs/guides/extending.md").read_text(encoding="utf-8")
    [block] = [part for part in page.split("```") if "class MostLiked(Model):" in part]
    names = {"__name__": __name__}
    exec(block.removeprefix("python"), names)
    assert check_model(names["MostLiked"]()) == []
