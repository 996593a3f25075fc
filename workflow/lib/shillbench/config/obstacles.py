"""Why an attack, a model or a defence cannot apply to a dataset. Such cells are left out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from shillbench.attacks.average import Average
from shillbench.attacks.base import Attack
from shillbench.attacks.love_hate import LoveHate
from shillbench.attacks.random import Random
from shillbench.config.datasets import DatasetPlan
from shillbench.config.recipe import Recipe
from shillbench.core.components import build
from shillbench.data.io.feedback import Contents
from shillbench.defences.base import Defence
from shillbench.graph.settings import Kind
from shillbench.models.base import Model


@dataclass(frozen=True)
class Obstacles:
    """Each method gives the reason, or None where there is no obstacle."""

    name: str
    contents: Contents
    has_graph: bool
    lacks: Sequence[Kind] = ()

    @classmethod
    def on(cls, name: str, dataset: DatasetPlan) -> Self:
        return cls(name, dataset.contents, dataset.settings.has_graph(), dataset.settings.lacks)

    def of_attacks(self, attacks: dict[str, Attack], kind: Kind | None) -> dict[str, str | None]:
        """For each attack, semantic or classic. Of two that act alike, the first stays."""
        found = {name: self._of_attack(name, attack, kind) for name, attack in attacks.items()}
        if self.contents.feedback != "ratings":
            first: dict[str, str] = {}
            for name in [name for name, obstacle in found.items() if not obstacle]:
                same = first.setdefault(repr(_without_ratings(attacks[name], kind is None)), name)
                if attacks[same] != attacks[name]:
                    found[name] = f"attack {name} gives the profiles of {same}, as {self._holds()}"
        return found

    def of_recipe(self, name: str, recipe: Recipe) -> str | None:
        defences = [build(defence, Defence) for defence in recipe["defence"]]
        return self.of_model(name, build(recipe["model"], Model), defences)

    def of_model(self, name: str, model: Model, defences: list[Defence]) -> str | None:
        if why := self._lack(model.predicts_ratings, False):
            return f"model {name} {why}; models that only rank, such as als and ease, do not"
        if why := self._lack(False, model.needs_times):
            return f"model {name} {why}"
        why = next(filter(None, map(self.of_defence, defences)), None)
        return why and f"the defence of model {name} {why}"

    def of_defence(self, defence: Defence) -> str | None:
        if defence.needs_graph and not self.has_graph:
            return f"needs a graph, and dataset {self.name} has none"
        return self._lack(defence.needs_ratings, defence.needs_times)

    def _of_attack(self, name: str, attack: Attack, kind: Kind | None) -> str | None:
        if kind and not attack.pool:
            return f"attack {name} has no semantic variant"
        if kind and not self.has_graph:
            return f"semantic attacks need a graph, and dataset {self.name} has none"
        if kind in self.lacks:
            return f"dataset {self.name} lacks {kind} features"
        why = attack.obstacle(*self.contents)
        return why and f"attack {name} {why}, and dataset {self.name} has none"

    def _lack(self, ratings: bool, times: bool) -> str | None:
        if ratings and self.contents.feedback != "ratings":
            return f"needs ratings, and {self._holds()}"
        if times and not self.contents.has_times:
            return f"needs times, and dataset {self.name} has none"
        return None

    def _holds(self) -> str:
        return f"dataset {self.name} holds {self.contents.feedback}"


def _without_ratings(attack: Attack, classic: bool) -> tuple[type, list[tuple[str, Any]]]:
    """What decides an attack's profiles where its ratings of the fillers make no difference."""
    kind, settings = type(attack), attack.model_dump()
    if kind is Average or (kind is LoveHate and attack.intent == "nuke" and classic):
        kind = Random
    if kind.__module__.startswith("shillbench."):
        for name in ("distribution", "spread", "rate_target"):
            settings.pop(name, None)
    return kind, sorted(settings.items())
