"""audit.json: for each dataset, the accounts that it takes, the rings found, and what to do."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from shillbench.analysis import gather
from shillbench.analysis.accounts import median_target
from shillbench.analysis.accuracy import above_chance
from shillbench.analysis.outline import Outline, Tables
from shillbench.analysis.tables import pool
from shillbench.core.storage import read_json
from shillbench.report.advice import Standing, advice
from shillbench.report.wording import (
    MISSING,
    counted,
    dataset_label,
    exact_percent,
    listed,
    named,
    number,
)

BANDS = ("tail", "middle", "head")
OWN_COLUMNS = 3
"""So few named targets each get a column. More are grouped by their popularity bands."""


def audit(outline: Outline, tables: Tables) -> list[dict[str, Any]]:
    """For each dataset: a `title`, a table's `header` and `rows`, `notes`, `rings` and `advice`."""
    found, summaries = pool(tables["accounts"], outline), gather.dataset_summaries(outline)
    figures = tables["robustness"].query("intent == 'push' and k == @outline.k")
    answers = []
    for name in dict.fromkeys(map(outline.repeat_of.__getitem__, summaries)):
        answer: dict[str, Any] = {"dataset": dataset_label(summaries[name] | {"dataset": name})}
        answer |= {"title": "", "header": [], "rows": [], "notes": [], "rings": "", "advice": []}
        if len(rows := found[found["dataset"] == name]):
            accuracy = figures[figures["dataset"] == name].set_index("model")
            answer |= _Accounts(outline, name, rows, accuracy, summaries[name]).answer()
        if "rings" in outline.paths:
            answer["rings"] = _rings(read_json(outline.paths["rings"].format(dataset=name)))
        answers += [answer] * bool(answer["rows"] or answer["rings"])
    return answers


@dataclass(frozen=True)
class _Accounts:
    outline: Outline
    dataset: str
    rows: pd.DataFrame
    accuracy: pd.DataFrame
    summary: dict[str, Any]

    def answer(self) -> dict[str, Any]:
        groups = self._groups()
        standings = [self._standing(model, groups) for model in self.rows["model"].unique()]
        return {
            "title": f"The fake accounts that put an item in the top {self.outline.k} of "
            f"{exact_percent(self.outline.reach)} of the users who lack it. There are "
            f"{counted(self.summary['users'], 'genuine user')}.",
            "header": ["model", f"nDCG@{self.outline.k}", *groups, "guaranteed", "noticed by"],
            "rows": list(map(self._row, standings)),
            "notes": list(self._notes(standings)),
            "advice": list(advice(standings, self.summary["users"])),
        }

    def _groups(self) -> dict[str, pd.DataFrame]:
        if self.outline.named_targets and self.rows["target"].nunique() <= OWN_COLUMNS:
            return {f"item {name}": own for name, own in self.rows.groupby("target", sort=False)}
        groups = {f"{band} item": self.rows[self.rows["band"] == band] for band in BANDS}
        return {name: own for name, own in groups.items() if len(own)}

    def _standing(self, model: str, groups: dict[str, pd.DataFrame]) -> Standing:
        own = {name: group[group["model"] == model] for name, group in groups.items()}
        least = {
            n: rows["guaranteed"].quantile(0.5, interpolation="lower") for n, rows in own.items()
        }
        return Standing(
            model,
            self.accuracy["ndcg_before"][model],
            bool(above_chance(self.accuracy).fillna(False)[model]),
            {name: median_target(rows) for name, rows in own.items()},
            {name: int(count) for name, count in least.items() if model in self.outline.limits},
            model in self.outline.undefended,
            self.outline.undefended.get(model),
        )

    def _row(self, standing: Standing) -> list[str]:
        medians = list(standing.medians.values())
        return [
            standing.model + "*" * (not standing.has_learned),
            number(standing.ndcg),
            *map(_count, medians),
            " / ".join(f"{count:,}" for count in standing.guaranteed.values()) or MISSING,
            _noticed_by(medians) if self.outline.detectors[self.dataset] else MISSING,
        ]

    def _notes(self, standings: list[Standing]) -> Iterator[str]:
        targets = self.rows["target"].nunique()
        sample = self.summary["audience"] < self.summary["users"]
        attacks = named(self.rows["attacks"].iloc[0].split(", "))
        yield (
            f"Each count is that of the median target of its column ({counted(targets, 'target')} "
            f"in all), to within 20%, under the best of {attacks}."
            + f" It is measured on {counted(self.summary['audience'], 'sampled user')}."
            * sample
            + ' A better attack may need fewer. "More than N": none got there with up to N. '
            '"There already": it is in that many lists with no attack.'
        )
        if self.outline.limits:
            yield (
                "Under a cap on exposure, no attack can do with fewer than the guaranteed counts, "
                "one for each column. They are for a model that trains on all the data, held-out "
                "part included."
            )
        if not all(row["steady"] for own in standings for row in own.medians.values()):
            yield (
                "~ The hit ratio did not rise steadily with the count. So more accounts may "
                "fail where fewer succeed, and a smaller count that was not tried may be enough."
            )
        if not all(own.has_learned for own in standings):
            yield "* Nothing shows that its lists are better than chance, so its counts say little."


def _noticed_by(medians: list["pd.Series"]) -> str:
    needed = [row for row in medians if row["reached"] and row["accounts"]]
    noticed = [row["noticed_by"] for row in needed if row["noticed_by"]]
    if not noticed:
        return "none" if needed else MISSING
    names = ", ".join(dict.fromkeys(", ".join(noticed).split(", ")))
    return f"{names} ({len(noticed)} of {len(needed)})"


def _count(row: "pd.Series") -> str:
    mark = "~" * (not row["steady"])
    if not row["reached"]:
        return f"more than {row['accounts']:,}{mark}"
    return f"{row['accounts']:,}{mark} ({row['attack']})" if row["accounts"] else "there already"


def _rings(found: dict[str, Any]) -> str:
    by = listed(found["detectors"])
    if not found["rings"]:
        return f"In the data today, {by} found no ring. A small or well disguised one may remain."
    return (
        f"In the data today, {by} found {counted(found['rings'], 'ring')}, of "
        f"{counted(found['users'], 'account')} on {counted(found['items'], 'item')}. "
        "`shillbench scan` names them. Fans can form a ring too, so look before you remove anyone."
    )
