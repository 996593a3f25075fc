"""The report's figures as vector files, and its tables as LaTeX."""

from pathlib import Path

import vl_convert

from shillbench.report.content import Content
from shillbench.report.latex import to_latex
from shillbench.report.paper import paper_tables

_FILE_NAMES = {"detection": "auc"}
"""Users' documents `\\input` these tables under a name that the page does not use."""


def write_figures(content: Content, folder: Path) -> None:
    """Each figure's first choice, as SVG and PDF."""
    folder.mkdir()
    for view, figures, _ in content.headline:
        for figure in figures:
            svg = vl_convert.vegalite_to_svg(figure.standalone(view.title), allowed_base_urls=[])
            path = folder / f"{view.name}-{figure.name}.svg"
            path.write_text(svg, encoding="utf-8")
            path.with_suffix(".pdf").write_bytes(vl_convert.svg_to_pdf(svg))


def write_latex(content: Content, folder: Path) -> None:
    """Each table of the page, and those for a paper. A table's label is its file's name."""
    folder.mkdir()
    files = {table.name: (table, "") for table in content.data_tables}
    for view, _, tables in content.parts:
        for table in tables:
            files[f"{view.name}-{_FILE_NAMES.get(table.name, table.name)}"] = table, view.title
    for table, subject in paper_tables([part.view for part in content.parts]):
        files[table.name] = table, subject
    for name, (table, subject) in files.items():
        (folder / f"{name}.tex").write_text(to_latex(table, subject, name), encoding="utf-8")
