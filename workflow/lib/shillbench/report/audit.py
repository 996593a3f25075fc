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
from shillbench.report.wording import (
    MISSING,
    counted,
    dataset_label,
    exact_percent,
    listed,
    named,
    number,
    percent,
)

BANDS = ("tail", "middle", "head")
OWN_COLUMNS = 3
"""So few named targets each get a column. More are grouped by their popularity bands."""
ACCURATE = 0.95
"""A model is a candidate if it has this share of the best nDCG."""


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
        rows = [self._row(model, list(groups.values())) for model in self._models()]
        return {
            "title": f"The fake accounts that put an item in the top {self.outline.k} of "
            f"{exact_percent(self.outline.reach)} of the users. There are "
            f"{counted(self.summary['users'], 'genuine user')}.",
            "header": ["model", f"nDCG@{self.outline.k}", *groups, "guaranteed", "noticed by"],
            "rows": rows,
            "notes": list(self._notes(any("~" in cell for row in rows for cell in row))),
            "advice": list(self._advice()),
        }

    def _models(self) -> list[str]:
        return list(self.rows["model"].unique())

    def _groups(self) -> dict[str, pd.DataFrame]:
        if self.outline.named_targets and self.rows["target"].nunique() <= OWN_COLUMNS:
            return {f"item {name}": own for name, own in self.rows.groupby("target", sort=False)}
        groups = {f"{band} item": self.rows[self.rows["band"] == band] for band in BANDS}
        return {name: own for name, own in groups.items() if len(own)}

    def _row(self, model: str, groups: list[pd.DataFrame]) -> list[str]:
        own = [group[group["model"] == model] for group in groups]
        medians = list(map(median_target, own))
        least = [group["guaranteed"].quantile(0.5, interpolation="lower") for group in own]
        needed = [row for row in medians if row["reached"] and row["accounts"]]
        noticed = [row["noticed_by"] for row in needed if row["noticed_by"]]
        names = ", ".join(dict.fromkeys(", ".join(noticed).split(", ")))
        return [
            model + "*" * (not self._has_learned(model)),
            number(self.accuracy["ndcg_before"][model]),
            *map(_count, medians),
            " / ".join(f"{n:,.0f}" for n in least) if model in self.outline.limits else MISSING,
            MISSING
            if not (needed and self.outline.detectors[self.dataset])
            else f"{names} ({len(noticed)} of {len(needed)})"
            if noticed
            else "none",
        ]

    def _notes(self, is_unsteady: bool) -> Iterator[str]:
        targets = self.rows["target"].nunique()
        sample = self.summary["audience"] < self.summary["users"]
        attacks = named(self.rows["attacks"].iloc[0].split(", "))
        yield (
            f"Each count is that of the median target of its column ({counted(targets, 'target')} "
            f"in all), to within 20%, under the best of {attacks}."
            + f" It is measured on {counted(self.summary['audience'], 'sampled user')}." * sample
            + " A better attack may need fewer."
        )
        if self.outline.limits:
            yield "No attack can do with fewer than the guaranteed counts, one for each column."
        if is_unsteady:
            yield (
                "~ The hit ratio did not rise steadily with the count. This is the first count "
                "that was enough: more accounts may fail, and a smaller count that was not tried "
                "may succeed."
            )
        if not all(map(self._has_learned, self._models())):
            yield "* Nothing shows that its lists are better than chance, so its counts say little."

    def _advice(self) -> Iterator[str]:
        usable = list(filter(self._has_learned, self._models()))
        if not usable:
            yield "No model has shown that it learns from this data. Try others before you decide."
            return
        ndcg, plain = (
            self.accuracy["ndcg_before"],
            [n for n in usable if n not in self.outline.undefended],
        )
        if plain:
            weakest = min(plain, key=self._strength)
            yield self._exposure(weakest, len(plain) > 1)
        accurate = [name for name in usable if ndcg[name] >= ACCURATE * ndcg[usable].max()]
        best = max(
            accurate, key=lambda name: (self._guarantee(name), self._strength(name), ndcg[name])
        )
        which = f"Of the models within {exact_percent(1 - ACCURATE)} of the best nDCG, " * (
            len(usable) > 1
        )
        if best in self.outline.limits and self._guarantee(best):
            twin = self.outline.undefended[best]
            change = ndcg[best] / ndcg[twin] - 1 if twin in usable else None
            cost = (
                ""
                if change is None
                else f" Its defence changes the nDCG by {number(100 * change, True, 1)}%."
            )
            yield (
                f"{which}{'use' if which else 'Use'} `{best}`: whatever the attack, the median "
                f"target then takes at least {counted(self._guarantee(best), 'account')}.{cost}"
            )
        else:
            advice = "A cap on exposure costs more nDCG than that here, or rules out no attack."
            advice = advice if self.outline.limits else "`defence: cap` would give one."
            yield f"{which}`{best}` took most accounts. That is no guarantee. {advice}"

    def _exposure(self, model: str, is_weakest: bool) -> str:
        rows = self.rows[(self.rows["model"] == model) & (self.rows["accounts"] > 0)]
        if not len(rows):
            return (
                f"The targets are in that many lists of `{model}` with no attack. Raise the reach."
            )
        if not rows["reached"].any():
            where = "any undefended model" if is_weakest else f"`{model}`"
            return (
                f"No attack tried moved a target that far in {where} with up to "
                f"{counted(rows['accounts'].max(), 'account')}. That does not show that none can."
            )
        easiest = rows[rows["reached"]].nsmallest(1, "accounts").iloc[0]
        return (
            f"Undefended, `{model}` is open to a push: {counted(easiest['accounts'], 'account')} "
            f"({percent(easiest['accounts'] / self.summary['users'])} of the users) were "
            f"enough for the easiest target, a {easiest['band']} item."
        )

    def _has_learned(self, model: str) -> bool:
        return bool(above_chance(self.accuracy).fillna(False)[model])

    def _strength(self, model: str) -> list[tuple[bool, int]]:
        """The counts from the easiest target up. Those that need no attack are left out."""
        rows = self.rows[(self.rows["model"] == model) & (self.rows["accounts"] > 0)]
        return sorted(zip(~rows["reached"], rows["accounts"], strict=True)) or [(True, 0)]

    def _guarantee(self, model: str) -> int:
        least = self.rows["guaranteed"][self.rows["model"] == model].fillna(0)
        return int(least.quantile(0.5, interpolation="lower"))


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
