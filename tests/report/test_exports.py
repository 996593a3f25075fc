import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from shillbench.report.exports import write_figures, write_latex
from shillbench.report.latex import to_latex
from shillbench.report.latex_text import escape, width, wrap
from shillbench.report.printed import Column, Entry, Line, PrintedTable


def table_named(content, name):
    return next(table for table in content.parts[0].tables if table.name == name)


def test_latex_prints_text_as_it_stands():
    assert escape(r"[\input{x}_1 & 5% $#~^") == (
        r"{[}\textbackslash{}input\{x\}\_1 \& 5\% $\$$\#\textasciitilde{}\textasciicircum{}"
    )


def test_signs_beyond_ascii_are_accented_or_named():
    assert escape("é--\n中\x00") == r"\'{e}-{}- {[}U+4E2D{]}{[}U+0000{]}"


def test_a_name_is_wrapped_at_underscores_where_it_can_be_and_loses_nothing():
    assert wrap("user_knn_guarded", 45) == ["user_knn_", "guarded"]
    lines = wrap("m" * 50 + "_x", 45)
    assert "".join(lines) == "m" * 50 + "_x"
    assert max(map(width, lines)) <= 45


def test_the_hit_ratio_table_holds_each_cells_figure(content):
    table, cells = table_named(content, "hit-ratio"), content.parts[0].view["pooled"]
    own = cells.query("attack == 'average' and hop == 1").sort_values(["model", "share"])
    assert [entry.text for entry in table.lines[4].entries[1:]] == [
        "categorical, hop 1",
        *(f"{value:.3f}" for value in own["hit_ratio"]),
    ]
    marked = [line.entries[2].best and line.entries[2].verdict == "higher" for line in table.lines]
    assert marked == [False, True, False] * 2


def test_every_table_has_a_caption_a_label_of_its_own_and_its_packages(content, tmp_path):
    write_latex(content, tmp_path / "tables")
    texts = {path.stem: path.read_text("ascii") for path in (tmp_path / "tables").iterdir()}
    names = ["models", "hit-ratio", "hit-ratio-published", "prediction-shift", "comparisons"]
    assert {f"demo-push-top10-{name}" for name in [*names, "defences", "auc"]} <= set(texts)
    assert {"datasets", "demo-nuke-top10-models"} <= set(texts)
    assert {"demo-push-paper-1pct", "demo-nuke-paper-5pct"} <= set(texts)
    for name, text in texts.items():
        assert re.findall(r"\\caption\[.+\\label\{(.*?)\}", text) == [f"tab:{name}"]
        packages = "booktabs" + ",longtable" * (r"\begin{longtable}" in text)
        assert text.startswith(f"% Needs \\usepackage{{{packages}}}\n")
        assert "synthetic" in text


def test_without_a_name_the_label_still_tells_the_views_apart(content):
    texts = [to_latex(table, view.title) for view, _, tables in content.parts for table in tables]
    assert len({re.search(r"\\label\{(.*?)\}", text)[1] for text in texts}) == len(texts)


def test_a_long_table_may_run_over_pages(content):
    table = table_named(content, "hit-ratio")
    assert r"\begin{longtable}" not in to_latex(table, "")
    assert r"\begin{longtable}" in to_latex(replace(table, lines=table.lines * 10), "")


def test_a_wide_table_is_split_between_models_and_repeats_its_labels():
    models = [Column(f"model{n}") for n in range(12)]
    figures = [f"0.{n:03}" for n in range(36)]
    columns = [Column("Attack", is_text=True), *[Column("k")] * 36]
    line = Line([Entry("average"), *map(Entry, figures)], {})
    spans = [(Column(""), 1), *((model, 3) for model in models)]
    text = to_latex(PrintedTable("wide", "Wide", "", columns, [line], spans), "")
    rows = [row for row in text.splitlines() if row.startswith("average & ")]
    assert len(rows) > 1
    assert re.findall(r"0\.\d+", "".join(rows)) == figures
    assert re.findall(r"\\multicolumn\{3\}.*?(model\d+)", text) == [own.title for own in models]


@pytest.mark.parametrize("before", range(12))
def test_a_split_keeps_the_size_with_each_row_and_an_interval_with_its_figure(before):
    titles = ["Size", *["Other"] * before, "Lift", "95% interval", *["Other"] * 12]
    columns = [Column("Model", is_text=True), *map(Column, titles)]
    figures = [*["0.000"] * before, "0.5", "0.4 to 0.6", *["0.000"] * 12]
    lines = [Line(list(map(Entry, ["mf", size, *figures])), {}) for size in ("1", "2")]
    text = to_latex(PrintedTable("wide", "Wide", "", columns, lines), "")
    assert text.count("\nmf & 1 & ") == text.count("\nmf & 2 & ") == text.count(r"\toprule") > 1
    assert "0.5 & 0.4 to 0.6" in text


def test_figures_are_vector_files_that_say_what_they_show(content, tmp_path):
    write_figures(replace(content, parts=content.parts[:1]), tmp_path / "figures")
    drawings = sorted((tmp_path / "figures").glob("*.svg"))
    assert len(drawings) == 8
    for path in drawings:
        assert "demo (synthetic data)" in "".join(ElementTree.parse(path).getroot().itertext())
        assert path.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
