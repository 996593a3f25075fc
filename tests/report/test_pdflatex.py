"""Every .tex file compiles in a default article with the packages that it names, and fits."""

import re
import shutil
import string
import subprocess

import pytest

from shillbench.report.exports import write_latex
from shillbench.report.latex import to_latex
from shillbench.report.latex_text import escape, width
from shillbench.report.printed import Column, Entry, Line, PrintedTable
from tests.report.sweeps import GUARDED, HOSTILE, finish, invent

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on the PATH"),
]
FAULTS = r"^(?:Overfull|Missing character|.*Float too large|.*multiply.defined).*"
SIGNS = string.printable + "éñÅç中🙂\x00±†△▽≤≥“”\N{MINUS SIGN}\N{EN DASH}"
LONG = ["a_name_that_says_all_about_its_settings_and_then_some", "m" * 60]
CLASSIC = {"feature_types": ["none"], "sizes": [0.01]}
SWEEPS = {
    "long names": {
        "datasets": {LONG[0]: {"use": "demo"}},
        "attacks": {name: {"use": "average"} for name in LONG},
        "models": {LONG[0]: {"use": "mf"}, LONG[1]: GUARDED},
        "detectors": ["rdma"],
        "repeats": 2,
        "sweep": {"datasets": LONG[:1], "attacks": LONG, "models": LONG, "sizes": [0.00125, 0.5]},
    },
    "many attacks": {
        "attacks": {f"attack_{n}": {"use": "average"} for n in range(60)},
        "top_k": [10],
        "sweep": CLASSIC | {"attacks": [f"attack_{n}" for n in range(60)], "models": ["mf"]},
    },
    "many models": {
        "models": {f"model_{n}": {"use": "mf"} for n in range(14)},
        "repeats": 2,
        "sweep": CLASSIC
        | {"attacks": ["random", "average"], "models": [f"model_{n}" for n in range(14)]},
    },
    "many sizes and k": {
        "top_k": [1, 5, 10, 20, 50, 100, 200],
        "repeats": 2,
        "sweep": CLASSIC
        | {"attacks": ["random"], "models": ["mf"], "sizes": [n / 200 for n in range(1, 12)]},
    },
}


def log_of(folder, packages, body):
    document = rf"\documentclass{{article}}{packages}\begin{{document}}{body}\end{{document}}"
    (folder / "paper.tex").write_text(document)
    command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", "-no-shell-escape", "paper"]
    # A long table finds its widths, and LaTeX its labels, on the second run.
    for _ in range(2):
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False, timeout=600)
        log = (folder / "paper.log").read_text("latin-1")
        assert done.returncode == 0, log[-2000:]
    return log


def faults(folder):
    """Those of the files in `folder`/tables. Files that name the same packages share a run."""
    needing = {}
    for path in sorted((folder / "tables").iterdir()):
        packages = path.read_text("ascii").partition("\n")[0].removeprefix("% Needs ")
        needing.setdefault(packages, []).append(
            f"Text.\n\n\\input{{tables/{path.name}}}\\clearpage\n"
        )
    assert needing
    found = []
    for at, (packages, inputs) in enumerate(needing.items()):
        (run := folder / f"run{at}").mkdir()
        (run / "tables").symlink_to(folder / "tables")
        found += re.findall(FAULTS, log_of(run, packages, "".join(inputs)), re.MULTILINE)
    return found


def test_a_report_with_every_part(content, tmp_path):
    write_latex(content, tmp_path / "tables")
    assert faults(tmp_path) == []


@pytest.mark.parametrize("name", SWEEPS)
def test_a_large_sweep(tmp_path, name):
    def lift(cell):
        return (
            0.1
            + 0.2 * (cell.hop == "1")
            + 0.03 * ("repeat" in cell.dataset)
            + len(cell.attack) / 200
        )

    content = finish(invent(tmp_path, lift, **SWEEPS[name]))
    write_latex(content, tmp_path / "tables")
    assert faults(tmp_path) == []


@pytest.mark.parametrize("text", [SIGNS, HOSTILE, r"\input{absent}\end{document}", "[1]", "*"])
def test_any_text_stays_text(tmp_path, text):
    (tmp_path / "tables").mkdir()
    columns = [Column(text, is_text=True), Column(text), Column(text, is_text=True)]
    line = Line([Entry(text), Entry(text, best=True, verdict="higher"), Entry(text)], {})
    for count in (1, 60):
        spans = [(Column(text), 1), (Column(text), 2)]
        table = PrintedTable(
            f"{text}{count}", text, f"{text} " * count, columns, [line] * count, spans
        )
        (tmp_path / f"tables/{count}.tex").write_text(to_latex(table, text))
    assert faults(tmp_path) == []


def test_no_sign_is_wider_than_the_layout_assumes(tmp_path):
    texts = [sign * 10 for sign in SIGNS]
    body = "".join(rf"\sbox0{{\footnotesize {escape(t)}}}\typeout{{wide \the\wd0}}" for t in texts)
    found = map(float, re.findall(r"^wide ([\d.]+)pt", log_of(tmp_path, "", body), re.MULTILINE))
    assert [text for text, own in zip(texts, found, strict=True) if own > width(text)] == []


def test_a_table_that_does_not_fit_is_noticed(tmp_path):
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables/wide.tex").write_text(
        "% Needs \\usepackage{booktabs}\n\\mbox{" + "m" * 60 + "}"
    )
    assert "Overfull" in faults(tmp_path)[0]
