"""The cells of a sweep, planned from a config before any job runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import product
from math import prod
from typing import Any, NamedTuple, Self

from shillbench.attacks.base import Attack
from shillbench.config import variants
from shillbench.config.datasets import DatasetPlan
from shillbench.config.layout import Layout
from shillbench.config.obstacles import Obstacles
from shillbench.config.recipe import Recipe
from shillbench.config.schema import MAX_CELLS, REPEAT, Config
from shillbench.config.variants import CLASSIC, FeatureRecipe
from shillbench.core.components import Component, build
from shillbench.core.errors import InputError
from shillbench.defences.base import Defence

USUAL_K = 10


class Cell(NamedTuple):
    """The six wildcards, as they are spelled in paths."""

    dataset: str
    feature_type: str
    hop: str
    attack: str
    size: str
    model: str


def size_text(size: float | str) -> str:
    """A size's one spelling: 0.1, 1, 0.00001, 30accounts."""
    if isinstance(size, str):
        return size.replace(" ", "")
    return f"{Decimal(repr(abs(size))).normalize():f}"


@dataclass(frozen=True)
class Plan:
    """A checked config, with the settings behind each name that its sweep uses."""

    config: Config
    datasets: dict[str, DatasetPlan]
    feature_types: dict[str, FeatureRecipe]
    attacks: dict[str, Component]
    models: dict[str, Recipe]
    detectors: dict[str, Component]

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Check a config and plan its sweep. Raises `InputError` on the first fault."""
        config = Config.parse(dict(values), "")
        sweep = config.sweep
        if (count := config.repeats * prod(map(len, sweep.model_dump().values()))) > MAX_CELLS:
            raise InputError(f"sweep: {count:,} cells are more than the limit of {MAX_CELLS:,}.")

        def resolve(how: Any, used: list[str], defined: Mapping[str, Any]) -> dict[str, Any]:
            # A fault in a definition is reported even if this sweep does not use it.
            found = {name: how(config, name) for name in dict.fromkeys([*used, *defined])}
            return {name: found[name] for name in used}

        endings = ["", *(f"{REPEAT}{number}" for number in range(2, config.repeats + 1))]
        datasets = [name + ending for name in sweep.datasets for ending in endings]
        semantic = [name for name in sweep.feature_types if name != CLASSIC]
        plan = cls(
            config,
            resolve(variants.dataset, datasets, config.datasets),
            resolve(variants.feature_type, semantic, config.feature_types),
            resolve(variants.attack, sweep.attacks, config.attacks),
            resolve(variants.model, sweep.models, config.models),
            resolve(variants.detector, config.detectors, {}),
        )
        resolve(variants.defence, [], config.defences)
        for name, dataset in plan.datasets.items():
            variants.require_files(dataset.own_files(), f"datasets.{name}")
        if not plan.cells:
            raise InputError("\n".join(["sweep: no cell can run.", *plan.left_out_lines()]))
        return plan

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.config.results)

    @cached_property
    def cells(self) -> list[Cell]:
        """The cells to run, in the order of the sweep's lists."""
        return [cell for cell, obstacle in self._obstacles.items() if not obstacle]

    @cached_property
    def left_out(self) -> dict[Cell, str]:
        """The cells that cannot apply, each with the reason."""
        return {cell: obstacle for cell, obstacle in self._obstacles.items() if obstacle}

    @cached_property
    def searches(self) -> list[Cell]:
        """One cell for each search of accounts, which has no size of its own."""
        pushes = [c for c in self.cells if self.attacks[c.attack]["settings"]["intent"] == "push"]
        found = dict.fromkeys(cell._replace(size="") for cell in pushes)
        return list(found) if self.config.accounts.search else []

    @property
    def k(self) -> int:
        """The length of list that the findings and the search of accounts use."""
        return USUAL_K if USUAL_K in self.config.top_k else self.config.top_k[0]

    def left_out_lines(self) -> list[str]:
        """One line for each reason."""
        reasons = list(self.left_out.values())
        return [f"Left out, {reasons.count(why)} cells: {why}." for why in dict.fromkeys(reasons)]

    def each(self, pattern: str) -> list[str]:
        """The distinct paths that a layout pattern takes over the cells."""
        if "{" not in pattern:
            return [pattern]
        return list(dict.fromkeys(pattern.format(**cell._asdict()) for cell in self.cells))

    def features(self, dataset: str, kind: str, hop: int | str) -> str:
        """The file of a feature set. Feature types of one kind share it."""
        return self.layout.features.format(dataset=dataset, feature_type=kind, hop=hop)

    def feature_sets(self, dataset: str) -> dict[tuple[str, str], str]:
        """The file of each feature type and hop that a dataset's cells use."""
        swept = dict.fromkeys(
            (cell.feature_type, cell.hop)
            for cell in self.cells
            if cell.dataset == dataset and cell.feature_type != CLASSIC
        )
        kinds = self.feature_types
        return {
            (name, hop): self.features(dataset, kinds[name]["kind"], hop) for name, hop in swept
        }

    def resolved(self) -> dict[str, Any]:
        """The config with every default filled in and every name spelled out."""
        datasets = {
            name: own.settings.model_dump(mode="json") for name, own in self.datasets.items()
        }
        return self.config.model_dump(mode="json") | {
            "datasets": datasets,
            "feature_types": self.feature_types,
            "attacks": self.attacks,
            "models": self.models,
            "defences": self.detectors,
        }

    def has_endpoint(self) -> bool:
        """Whether any dataset's graph is read from a SPARQL endpoint."""
        return any(dataset.settings.endpoint for dataset in self.datasets.values())

    def detectors_for(self, dataset: str) -> dict[str, Component]:
        """The detectors that can work on a dataset."""
        detectors = self.detectors.items()
        return {name: own for name, own in detectors if not self.detector_obstacle(dataset, own)}

    def detector_obstacle(self, dataset: str, component: Component) -> str | None:
        """Why a defence cannot work on a dataset, if it cannot."""
        return Obstacles.on(dataset, self.datasets[dataset]).of_defence(build(component, Defence))

    @cached_property
    def _obstacles(self) -> dict[Cell, str | None]:
        sweep = self.config.sweep
        features = [
            (name, str(hop))
            for name in sweep.feature_types
            for hop in ([0] if name == CLASSIC else sweep.hops)
        ]
        sizes = list(dict.fromkeys(map(size_text, sweep.sizes)))
        attacks = {name: build(attack, Attack) for name, attack in self.attacks.items()}
        kinds = {name: recipe["kind"] for name, recipe in self.feature_types.items()}
        obstacles = {}
        for dataset, planned in self.datasets.items():
            found = Obstacles.on(dataset, planned)
            of_model = {name: found.of_recipe(name, recipe) for name, recipe in self.models.items()}
            for name, hop in features:
                of_attack = found.of_attacks(attacks, kinds.get(name))
                for attack, size, model in product(sweep.attacks, sizes, sweep.models):
                    cell = Cell(dataset, name, hop, attack, size, model)
                    obstacles[cell] = of_attack[attack] or of_model[model]
        return obstacles
