"""The summary that is printed at the end of a run."""

import csv
import json
import textwrap
from pathlib import Path
from typing import Any

from shillbench.analysis.outline import SLIGHT
from shillbench.report import wording

WIDTH = 100
_HEADER = [
    *("model", "most often worst", "k", "size", "hit ratio before", "worst case", "95% interval"),
    *("RMSE", "nDCG"),
]
_FILES = {"report.html": "findings and figures", "summary.tsv": "a row for each cell"}
_NOTES = {
    "*": "  * Its lists are no better than chance, so a small change does not show robustness.",
    "?": "  ? Without an nDCG, nothing shows that its lists are better than chance.",
    "!": "  ! The attacks tried hardly moved it, and may be too weak. Try others, or larger sizes.",
}


def closing_text(results_folder: Path | str) -> str:
    """Each model's worst case and accuracy, and where the results are. Empty without tables."""
    folder = Path(results_folder)
    if not (folder / "worst_case.tsv").exists():
        return ""
    studies: dict[tuple[str, str], list[dict[str, str]]] = {}
    with (folder / "worst_case.tsv").open(encoding="utf-8", newline="") as file:
        table = list(csv.DictReader(file, delimiter="\t"))
    for row in table:
        if row["worst_size"] == "true":
            studies.setdefault((row["dataset"], row["intent"]), []).append(row)
    models = [row["model"] for row in table]
    for rows in studies.values():
        rows.sort(key=lambda row: (models.index(row["model"]), int(row["k"])))
    places = [[str(folder / name), what] for name, what in _FILES.items()]
    audits = (
        json.loads((folder / "audit.json").read_bytes()) if (folder / "audit.json").exists() else []
    )
    answered = {own["dataset"] for own in audits if own["rows"]}
    others = [
        rows
        for (name, intent), rows in studies.items()
        if not (intent == "push" and answered & {name, f"{name} (synthetic data)"})
    ]
    places += [[str(folder / "accounts.tsv"), "the accounts for each target"]] * bool(answered)
    blocks = [
        *map(_block, others),
        *map(_audit, audits),
        f"Results are in {folder}\n{_aligned(places, 2)}",
    ]
    return "\n\n".join(blocks)


def _audit(audit: dict[str, Any]) -> str:
    def wrapped(texts: list[str], indent: str = "") -> str:
        lines = (textwrap.fill(text.replace("`", ""), WIDTH - len(indent)) for text in texts)
        return textwrap.indent("\n".join(lines), indent)

    table = _aligned([audit["header"], *audit["rows"]], len(audit["header"])) * bool(audit["rows"])
    parts = [
        wrapped([f"{audit['dataset']}: {audit['title']}"]),
        table,
        wrapped(audit["notes"], "  "),
    ]
    blocks = ["\n".join(filter(None, parts)), wrapped([audit["rings"]]), wrapped(audit["advice"])]
    return "\n\n".join(filter(None, blocks))


def _block(rows: list[dict[str, str]]) -> str:
    footnote = [text for mark, text in _NOTES.items() if any(mark in _marks(row) for row in rows)]
    return "\n".join([_title(rows[0]), _aligned([_HEADER, *map(_figures, rows)], 2), *footnote])


def _marks(row: dict[str, str]) -> str:
    """Why a small change may not mean that the model is robust."""
    gain = float(row["lift"] or "nan") * (-1 if row["intent"] == "nuke" else 1)
    is_weak = gain < SLIGHT and not float(row["fakes_flagged"] or 0)
    return {"false": "*", "": "?"}.get(row["above_chance"], "") + "!" * is_weak


def _title(row: dict[str, str]) -> str:
    label = " (synthetic data)" if row["synthetic"] == "true" else ""
    repeats = f" in {row['repeats']} repeats" if row["repeats"] != "1" else ""
    return (
        f"{row['dataset']}{label}: the worst {row['intent']} attack on each of "
        f"{wording.counted(int(row['targets']), 'target')}{repeats}. Tried: {row['attacks']}"
    )


def _figures(row: dict[str, str]) -> list[str]:
    def number(name: str) -> str:
        return wording.number(float(row[name])) if row[name] else "-"

    interval = f"{number('hit_ratio_low')} to {number('hit_ratio_high')}"
    return [
        row["model"] + _marks(row),
        row["attack"],
        row["k"],
        wording.exact_percent(float(row["size"])),
        number("hit_ratio_before"),
        number("hit_ratio"),
        interval if row["hit_ratio_low"] else "-",
        number("rmse_before"),
        number("ndcg_before"),
    ]


def _aligned(rows: list[list[str]], texts: int) -> str:
    """Columns, of which the first `texts` are left-aligned."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    specs = [f"{'<' if at < texts else '>'}{width}" for at, width in enumerate(widths)]
    return "\n".join("  ".join(["", *map(format, row, specs)]).rstrip() for row in rows)
