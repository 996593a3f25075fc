"""Tables as LaTeX that fits a default article. Each names the packages that it needs."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from shillbench.report.latex_layout import GAP, TEXT_WIDTH, Field, Placed, blocks, extent, spans
from shillbench.report.latex_text import escape, width, wrap
from shillbench.report.printed import PrintedTable

_TALLEST = 520
"""In points. A taller table runs over pages, since a page has 550."""
_LINE, _CAPTION_LINE, _RULES, _GROUP_SPACE = 10.7, 12, 25, 5
_LONGEST_CAPTION = 25
"""In lines. A longer note follows the table, where it can run over pages."""
_LONGEST_WORD = 90
_KEPT_TOGETHER = 12
"""A page does not break within this many lines of a group's start."""


class _Block(NamedTuple):
    """One tabular."""

    layout: str
    head: list[str]
    body: list[str]
    lines: int


def to_latex(table: PrintedTable, subject: str, name: str = "") -> str:
    """A table to `\\input`. `subject` says in the caption what it is about.

    The label is `tab:` and then `name`, or without one the subject and the table's name.
    """
    label = "-".join(re.findall(r"[\w.]+", name or f"{subject} {table.name}", re.ASCII))
    # The subject belongs to a title's first sentence. Any others go with the note.
    first, _, rest = table.title.partition(". ")
    title = ": ".join(filter(None, [first, subject]))
    note = f"{rest}. {table.note}" if rest else table.note
    # Captions are set a quarter larger than tables.
    caption_lines = 1 + len(wrap(f"{title}. {note}", TEXT_WIDTH / 1.25))
    text, after = f"{title}. {note}".strip(), []
    if caption_lines > _LONGEST_CAPTION:
        text, after = f"{title}.", [rf"{{\sloppy\noindent {_prose(note)}\par}}"]
    caption = rf"\caption[{_prose(title)}]{{{_prose(text)}}}\label{{tab:{label}}}"

    placed = blocks(table)
    parts = [_block(table, columns) for columns in placed]
    has_spread = any(f.spread for block in placed for column in block for f in column.fields)
    stretch = 1.4 if has_spread else 1.1
    style = rf"\footnotesize\setlength{{\tabcolsep}}{{{GAP / 2:g}pt}}"
    style += rf"\renewcommand{{\arraystretch}}{{{stretch}}}"
    spaces = _RULES + _GROUP_SPACE * sum(line.starts_group for line in table.lines)
    height = sum(stretch * _LINE * part.lines + spaces for part in parts)
    if after or height + _CAPTION_LINE * caption_lines > _TALLEST:
        packages, lines = "booktabs,longtable", _over_pages(parts, caption, style)
    else:
        packages, lines = "booktabs", _floating(parts, caption, style)
    return "\n".join([rf"% Needs \usepackage{{{packages}}}", *lines, *after, ""])


def _floating(parts: list[_Block], caption: str, style: str) -> list[str]:
    lines = [r"\begin{table}[htbp]", r"\centering", caption, style]
    for part in parts:
        lines += [rf"\par\medskip\begin{{tabular}}{{{part.layout}}}", *part.head, *part.body]
        lines += [r"\bottomrule", r"\end{tabular}"]
    return [*lines, r"\end{table}"]


def _over_pages(parts: list[_Block], caption: str, style: str) -> list[str]:
    """Every block has the number of the first."""
    lines = [r"\begingroup" + style + r"\setlength{\LTcapwidth}{\linewidth}"]
    continued = r"\caption[]{continued}"
    for at, part in enumerate(parts):
        lines += [r"\addtocounter{table}{-1}"] * (at > 0)
        lines += [rf"\begin{{longtable}}{{{part.layout}}}", _row([continued if at else caption])]
        lines += [*part.head, r"\endfirsthead", _row([continued]), *part.head, r"\endhead"]
        lines += [r"\bottomrule", r"\endfoot", *part.body, r"\end{longtable}"]
    return [*lines, r"\endgroup"]


def _block(table: PrintedTable, columns: list[Placed]) -> _Block:
    sides = ["l" if column.is_text else "r" for column in columns]
    above, count = _spans(table, columns) if table.spans else ([], 0)
    titles = [wrap(column.title, column.width) for column in columns]
    headings = [
        _stacked(list(map(escape, own)), "b", side) for own, side in zip(titles, sides, strict=True)
    ]
    count += max(map(len, titles))
    body: list[str] = []
    since_start = _KEPT_TOGETHER
    for at, line in enumerate(table.lines):
        entries = [_entry(own.fields[at], own.width, own.margin) for own in columns]
        tallest = max(map(len, entries))
        since_start = tallest + (0 if line.starts_group else since_start)
        if body and not line.starts_group and since_start <= _KEPT_TOGETHER:
            body[-1] += "*"
        fields = [_stacked(own, "t", side) for own, side in zip(entries, sides, strict=True)]
        body.append(r"\addlinespace " * (line.starts_group and at > 0) + _row(fields))
        count += tallest
    head = [r"\toprule", *above, _row(headings), r"\midrule"]
    return _Block(f"@{{}}{''.join(sides)}@{{}}", head, body, count)


def _spans(table: PrintedTable, columns: list[Placed]) -> tuple[list[str], int]:
    """The row of headings over runs of columns with its rules, and its height in lines."""
    titles, rules, end, tallest = [], [], 0, 0
    for run in spans(columns):
        title, start, end = table.spans[run[0].span][0].title, end + 1, end + len(run)
        lines = list(map(escape, wrap(title, extent(run))))
        is_last, tallest = end == len(columns), max(tallest, len(lines))
        layout = "@{}" * (start == 1) + "c" + "@{}" * is_last
        titles.append(rf"\multicolumn{{{len(run)}}}{{{layout}}}{{{_stacked(lines, 'b', 'c')}}}")
        rules += [rf"\cmidrule(l{'r' * (not is_last)}){{{start}-{end}}}"] * bool(title)
    return [_row(titles), " ".join(rules)], tallest


@cache
def _entry(field: Field, points: float, margin: float) -> Sequence[str]:
    """Its lines. Every entry of a column leaves the same room for marks, so figures line up."""
    lines = list(map(escape, wrap(field.text, (points - margin) / field.scale)))
    lines = [rf"\textbf{{{line}}}" for line in lines] if field.is_bold else lines
    if margin:
        small = f"^{{{escape(field.marks).replace('$', '')}}}" * bool(field.marks)
        small += rf"_{{\mbox{{\scriptsize{escape(field.spread)}}}}}" * bool(field.spread)
        lines[-1] += rf"\makebox[{margin:.1f}pt][l]{{{small and f'${small}$'}}}"
    # The rule has no width, and keeps the interval nearer to its own figure than to the next.
    under = rf"\scriptsize {escape(field.interval)}\rule[-5.5pt]{{0pt}}{{0pt}}"
    return lines + [under] * bool(field.interval)


def _stacked(lines: Sequence[str], anchor: str, side: str) -> str:
    if len(lines) == 1:
        return lines[0]
    return (
        rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}" + r"\\".join(lines) + r"\end{tabular}"
    )


def _prose(text: str) -> str:
    """Running text, in which a long name may break."""
    return " ".join(
        r"\allowbreak{}".join(map(escape, wrap(word, _LONGEST_WORD / 2)))
        if width(word) > _LONGEST_WORD
        else escape(word)
        for word in text.split(" ")
    )


def _row(fields: list[str]) -> str:
    return " & ".join(fields) + r" \\"
