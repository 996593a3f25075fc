"""The rows and tests that the findings of one dataset and intent share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from shillbench.analysis import gather, worst_case
from shillbench.analysis.outline import SAME, SLIGHT, Outline, Tables
from shillbench.analysis.ranking import Ranking, rank
from shillbench.analysis.statistics import Design
from shillbench.analysis.tables import attacked, pool
from shillbench.report import wording
from shillbench.report.wording import Row

CANNOT_TELL = "The data cannot tell."


class Conclusion(NamedTuple):
    """One finding: a question, its short answer, and the figures behind the answer."""

    question: str
    answer: str
    detail: str
    basis: str
    """The measurements that it rests on."""
    points: tuple[str, ...] = ()
    model: str = ""
    """The defended model that it is about, if any."""


@dataclass(frozen=True, eq=False)
class Study:
    """One dataset with its repeats, under the attacks of one intent, at the outline's k."""

    dataset: str
    intent: str
    outline: Outline
    tables: Tables

    @property
    def design(self) -> Design:
        return Design(self.outline.together)

    @property
    def direction(self) -> int:
        """The sign of the lift that the attacker wants."""
        return -1 if self.intent == "nuke" else 1

    def part(self, name: str) -> pd.DataFrame:
        """This study's rows of a table."""
        rows = pool(self.tables[name], self.outline)
        wanted = {"dataset": self.dataset, "intent": self.intent, "k": self.outline.k}
        for column in wanted.keys() & set(rows):
            rows = rows[rows[column] == wanted[column]]
        return rows

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The counts in the dataset's account.json."""
        return gather.dataset_summaries(self.outline)[self.dataset]

    @cached_property
    def all_rows(self) -> pd.DataFrame:
        """A row for each cell, target and refit. `gain` is the lift in the attacker's favour."""
        rows = self.part("with_refits").dropna(subset="lift")
        return rows[rows["size"] > 0].assign(gain=worst_case.gain)

    @cached_property
    def undefended_rows(self) -> pd.DataFrame:
        """Those of the models with no defence, if any: a defence hides how attacks differ."""
        rows = self.all_rows[~self.all_rows["model"].isin(list(self.outline.undefended))]
        return rows if len(rows) else self.all_rows

    @cached_property
    def attack_rows(self) -> pd.DataFrame:
        """`undefended_rows` without the controls."""
        return attacked(self.undefended_rows, self.outline)

    @cached_property
    def models(self) -> dict[str, Row]:
        """Each model's row of `worst_case`, at its worst size."""
        rows = self.part("worst_case").query("worst_size")
        return {row["model"]: row for row in rows.to_dict("records")}

    @cached_property
    def worst_rows(self) -> pd.DataFrame:
        """The rows behind `models`."""
        sizes = {name: row["size"] for name, row in self.models.items()}
        rows = self.all_rows
        return worst_case.worst_rows(rows[rows["size"] == rows["model"].map(sizes)])

    @cached_property
    def unranked(self) -> list[str]:
        """The models whose clean hit ratio is already at the attacker's goal, 0 or 1."""
        goal = int(self.intent == "push")
        return [n for n, row in self.models.items() if abs(goal - row["hit_ratio_before"]) < SLIGHT]

    @cached_property
    def at_chance(self) -> list[str]:
        """The models whose clean lists are no better than random ones."""
        return [name for name, row in self.models.items() if row["above_chance"] is False]

    @cached_property
    def ignoring_seeds(self) -> list[str]:
        """The plug-ins that should have changed with the seed, and did not."""
        moves = self.part("noise_floor").set_index("model")[["prediction", "hit_ratio", "ndcg"]]
        still = moves.max(axis=1).groupby("model").max() <= SAME
        return [name for name in self.outline.seeded_plug_ins if still.get(name, False)]

    def rank_models(self, names: list[str], sign: int) -> Ranking:
        """By the worst case: the most moved first, or with a sign of -1 the least.

        A nuke can take only what is there, so it counts as a share of the model's clean hit ratio.
        """
        rows = self.worst_rows[self.worst_rows["model"].isin(names)]
        if self.intent == "nuke":
            before = {
                name: max(row["hit_ratio_before"], SLIGHT) for name, row in self.models.items()
            }
            rows = rows.assign(gain=rows["gain"] / rows["model"].map(before))
        return rank(rows.assign(gain=sign * rows["gain"]), "model", "gain", self.design)

    def attacks_tried(self) -> str:
        """A sentence on what the worst case is the worst of."""
        rows = self.all_rows
        variants = ", semantic variants included," * bool(rows["hop"].any())
        return (
            f"Only {wording.named(rows['attack'].unique())}{variants} "
            f"{'were' if rows['attack'].nunique() > 1 else 'was'} tried, at sizes up to "
            f"{wording.exact_percent(rows['size'].max())}."
        )

    def basis(self, rows: pd.DataFrame) -> str:
        """A sentence on what was measured in some rows of `all_rows`."""
        if rows.empty:
            return "No target was measured."
        repeats, sizes = rows["seed"].nunique(), sorted(rows["size"].unique())
        return (
            f"Rests on {wording.counted(rows['target'].nunique(), 'target')}"
            f"{f' in {repeats} repeats' * (repeats > 1)}: "
            f"{wording.counted(rows['model'].nunique(), 'model')} under "
            f"{wording.named(rows['attack'].unique())}, at size{'s' * (len(sizes) > 1)} "
            f"{wording.listed(map(wording.exact_percent, sizes))}."
        )

    def basis_of(self, *models: str) -> str:
        """The `basis` of a finding on all that was tried against some models."""
        return self.basis(self.all_rows[self.all_rows["model"].isin(models)])

    def strongest(self, name: str) -> str:
        """What the strongest attack or type of feature did."""
        return f"`{name}` {'lowered' if self.intent == 'nuke' else 'raised'} the hit ratio most"

    def too_few(self) -> str:
        """Why no test was made."""
        unit = "repeats" if self.design.together else "targets"
        return f"A test needs at least {self.design.fewest} {unit}."

    def significance(self, result: Ranking) -> str:
        """A sentence on whether the first of a ranking differs significantly from the rest."""
        verdicts, others = set(result.unresolved.values()), result.unresolved
        if not others:
            p_value = wording.p_value(result.p_value)
            return f"Its lift differs significantly from that of `{result.second}` ({p_value})."
        if "too_few" in verdicts:
            return self.too_few()
        if verdicts == {"identical"}:
            return (
                f"In the top {self.outline.k}, the lifts of "
                f"{wording.named([result.first, *others])} are identical."
            )
        return f"Its lift cannot be told apart from that of {wording.named(others, 'or')}."


def winner(result: Ranking) -> str:
    """The first of a ranking, if it differs significantly from all the others."""
    return CANNOT_TELL if result.unresolved else f"`{result.first}`"
