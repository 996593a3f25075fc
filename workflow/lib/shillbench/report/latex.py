"""Tables as LaTeX. They need the package booktabs, and long ones longtable."""

from itertools import accumulate

from shillbench.report.printed import Column, Entry, PrintedTable
from shillbench.report.wording import MINUS, MISSING

LONG = 45
"""A table with more rows than this may run over pages."""
_ESCAPES = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "#$%&_{}"},
        # After the \\ that ends a row, these two would be read as its options.
        **{sign: f"{{{sign}}}" for sign in "[*"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\n": " ",
        "\r": " ",
        MINUS: "$-$",
        MISSING: "--",
    }
)
_COMPACT = r"\footnotesize\setlength{\tabcolsep}{4pt}"
_MARKS = {"higher": r"$^{\bigtriangleup}$", "lower": r"$^{\bigtriangledown}$", "": ""}


def escape(text: str) -> str:
    """Text that LaTeX prints as it stands."""
    return text.translate(_ESCAPES)


def to_latex(table: PrintedTable, subject: str) -> str:
    """A table to `\\input`. `subject` says in the caption what it is about."""
    layout = "".join("l" if column.is_text else "r" for column in table.columns)
    title = ": ".join(filter(None, [table.title, subject]))
    caption = rf"\caption{{{escape(f'{title}. {table.note}'.strip())}}}"
    head = [
        r"\toprule",
        *_spans(table),
        _row(list(map(_heading, table.columns))),
        r"\midrule",
    ]
    body = [
        r"\addlinespace " * (line.starts_group and at > 0) + _row(list(map(_entry, line.entries)))
        for at, line in enumerate(table.lines)
    ]
    if len(body) > LONG:
        before = ["{" + _COMPACT, rf"\begin{{longtable}}{{{layout}}}", _row([caption])]
        before += [*head, r"\endfirsthead", *head, r"\endhead"]
        after = [r"\end{longtable}}"]
    else:
        before = [r"\begin{table}", r"\centering" + _COMPACT, caption + r"\smallskip"]
        before += [rf"\begin{{tabular}}{{{layout}}}", *head]
        after = [r"\end{tabular}", r"\end{table}"]
    return "\n".join([*before, *body, r"\bottomrule", *after, ""])


def _spans(table: PrintedTable) -> list[str]:
    if not table.spans:
        return []
    ends = accumulate(width for _, width in table.spans)
    rules = [
        rf"\cmidrule(lr){{{end - width + 1}-{end}}}"
        for (column, width), end in zip(table.spans, ends, strict=True)
        if column.title
    ]
    titles = [rf"\multicolumn{{{n}}}{{c}}{{{escape(column.title)}}}" for column, n in table.spans]
    return [_row(titles), " ".join(rules)]


def _heading(column: Column) -> str:
    """Over narrow figures, each word takes a line."""
    words = escape(column.title).split()
    if column.is_text or len(words) < 2:
        return " ".join(words)
    return r"\begin{tabular}[b]{@{}r@{}}" + r"\\".join(words) + r"\end{tabular}"


def _entry(entry: Entry) -> str:
    text = escape(entry.text)
    return _MARKS[entry.verdict] + (rf"\textbf{{{text}}}" if entry.best else text)


def _row(fields: list[str]) -> str:
    return " & ".join(fields) + r" \\"
