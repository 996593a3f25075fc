import re
from dataclasses import replace
from xml.etree import ElementTree

from shillbench.report.exports import write_figures, write_latex
from shillbench.report.latex import LONG, escape, to_latex


def table_named(content, name):
    return next(table for table in content.parts[0].tables if table.name == name)


def test_latex_prints_text_as_it_stands():
    assert escape(r"[\input{x}_1 & 5% $#~^") == (
        r"{[}\textbackslash{}input\{x\}\_1 \& 5\% \$\#\textasciitilde{}\textasciicircum{}"
    )


def test_the_hit_ratio_table_holds_each_cells_figure(content):
    table, cells = table_named(content, "hit-ratio"), content.parts[0].view["pooled"]
    own = cells.query("attack == 'average' and hop == 1").sort_values(["model", "share"])
    assert [entry.text for entry in table.lines[4].entries[1:]] == [
        "categorical, hop 1",
        *(f"{value:.3f}" for value in own["hit_ratio"]),
    ]
    marked = [line.entries[2].best and line.entries[2].verdict == "higher" for line in table.lines]
    assert marked == [False, True, False] * 2


def test_every_table_is_written_as_booktabs_with_whole_rows(content, tmp_path):
    write_latex(content, tmp_path / "tables")
    texts = {path.stem: path.read_text("ascii") for path in (tmp_path / "tables").iterdir()}
    assert {"datasets", "demo-push-top10-defences", "demo-nuke-top10-models"} <= set(texts)
    for text in texts.values():
        width = len(re.search(r"\\begin\{tabular\}\{([lr]+)\}", text)[1])
        body = text.partition("\\midrule\n")[2].partition("\\bottomrule")[0]
        assert {line.count(" & ") + 1 for line in body.splitlines()} == {width}
        assert "synthetic" in text
        assert not re.search(r"(?<!\\)[_%]", text)


def test_a_long_table_may_run_over_pages(content):
    table = table_named(content, "hit-ratio")
    assert r"\begin{longtable}" in to_latex(replace(table, lines=table.lines * LONG), "")


def test_figures_are_vector_files_that_say_what_they_show(content, tmp_path):
    write_figures(replace(content, parts=content.parts[:1]), tmp_path / "figures")
    drawings = sorted((tmp_path / "figures").glob("*.svg"))
    assert len(drawings) == 8
    for path in drawings:
        assert "demo (synthetic data)" in "".join(ElementTree.parse(path).getroot().itertext())
        assert path.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
