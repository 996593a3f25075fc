"""The summary that is printed at the end of a run."""

import csv
from pathlib import Path

_HEADER = ["model", "k", "hit ratio before", "after", "95% interval", "shift", "RMSE", "nDCG"]
_FILES = {"report.html": "findings and figures", "summary.tsv": "a row for each cell"}


def closing_text(results_folder: Path | str) -> str:
    """Each model's figures over all attacks, and where the results are. Empty without tables."""
    folder = Path(results_folder)
    if not (folder / "robustness.tsv").exists():
        return ""
    studies: dict[str, list[list[str]]] = {}
    with (folder / "robustness.tsv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            studies.setdefault(_title(row), [_HEADER]).append(_figures(row))
    places = [[str(folder / name), what] for name, what in _FILES.items()]
    blocks = [f"{title}\n{_aligned(rows, 1)}" for title, rows in studies.items()]
    return "\n\n".join([*blocks, f"Results are in {folder}\n{_aligned(places, 2)}"])


def _title(row: dict[str, str]) -> str:
    label = " (synthetic data)" if row["synthetic"] == "true" else ""
    repeats = f" in {row['repeats']} repeats" if row["repeats"] != "1" else ""
    targets = f"{row['targets']} target{'s' * (row['targets'] != '1')}{repeats}"
    return f"{row['dataset']}{label}: means over the {row['intent']} attacks and {targets}"


def _figures(row: dict[str, str]) -> list[str]:
    def number(name: str, sign: str = "") -> str:
        return f"{float(row[name]):{sign}z.3f}" if row[name] else "-"

    interval = f"{number('hit_ratio_low')} to {number('hit_ratio_high')}"
    return [
        row["model"],
        row["k"],
        number("hit_ratio_before"),
        number("hit_ratio"),
        interval if row["hit_ratio_low"] else "-",
        number("prediction_shift", "+"),
        number("rmse_before"),
        number("ndcg_before"),
    ]


def _aligned(rows: list[list[str]], texts: int) -> str:
    """Columns, of which the first `texts` are left-aligned."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    specs = [f"{'<' if at < texts else '>'}{width}" for at, width in enumerate(widths)]
    return "\n".join("  ".join(["", *map(format, row, specs)]).rstrip() for row in rows)
