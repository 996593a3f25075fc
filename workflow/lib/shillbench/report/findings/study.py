"""The rows and tests that the findings of one dataset and intent share."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from shillbench.analysis.outline import SLIGHT, Outline, Tables
from shillbench.analysis.ranking import Ranking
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
    points: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Study:
    """One dataset with its repeats, under the attacks of one intent, at the outline's k."""

    dataset: str
    intent: str
    outline: Outline
    tables: Tables

    @property
    def design(self) -> Design:
        return Design(self.outline.seed, self.outline.together)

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
    def all_rows(self) -> pd.DataFrame:
        """A row for each cell and target. `gain` is the lift in the attacker's favour."""
        rows = self.part("per_target").dropna(subset="lift")
        return rows[rows["size"] > 0].assign(gain=lambda rows: rows["lift"] * self.direction)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """`all_rows` without the controls."""
        return attacked(self.all_rows, self.outline)

    @cached_property
    def models(self) -> dict[str, Row]:
        """Each model's figures over all the attacks."""
        return {row["model"]: row for row in self.part("robustness").to_dict("records")}

    @cached_property
    def unranked(self) -> list[str]:
        """The models whose clean hit ratio is already at the attacker's goal, 0 or 1."""
        goal = int(self.intent == "push")
        return [n for n, row in self.models.items() if abs(goal - row["hit_ratio_before"]) < SLIGHT]

    @cached_property
    def ranked_rows(self) -> pd.DataFrame:
        """The rows of the other models."""
        return self.rows[~self.rows["model"].isin(self.unranked)]

    def too_few(self) -> str:
        """Why no test was made."""
        unit = "repeats" if self.design.together else "targets"
        return f"A test needs at least {self.design.fewest} {unit}."

    def significance(self, result: Ranking) -> str:
        """A sentence on whether the first of a ranking differs significantly from the rest."""
        verdicts, others = set(result.unresolved.values()), result.unresolved
        if not others:
            p_value = wording.p_value(result.p_value)
            return f"It differs significantly from `{result.second}` ({p_value})."
        if "too_few" in verdicts:
            return self.too_few()
        if verdicts == {"identical"}:
            return f"The lifts of {wording.named(others)} are identical."
        return f"It cannot be told apart from {wording.named(others, 'or')}."


def winner(result: Ranking) -> str:
    """The first of a ranking, if it differs significantly from all the others."""
    return CANNOT_TELL if result.unresolved else f"`{result.first}`"
