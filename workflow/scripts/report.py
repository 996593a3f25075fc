"""Write the page, its figures as vector files and its tables as LaTeX."""

import shutil
from pathlib import Path

from shillbench.pipeline.job import running
from shillbench.report.content import Content
from shillbench.report.exports import write_figures, write_latex
from shillbench.report.page import render

with running(globals()) as job:
    content = Content.read(job.settings["sources"], job.settings["repeat_of"])
    chart_library = Path(job.input.chart_library).read_text(encoding="utf-8")
    job.output.page.write_text(render(content, chart_library), encoding="utf-8")
    write_figures(content, job.output.figures)
    write_latex(content, job.output.latex)
    for name, destination in job.settings["folders"].items():
        shutil.copytree(getattr(job.output, name), job.folder(destination))
