"""One dataset in memory, and the workflow's steps as calls that give the workflow's numbers."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from shillbench.attacks.base import Attack
from shillbench.attacks.shared.forge import Notes, forge, semantics
from shillbench.attacks.shared.stored import profile_columns
from shillbench.config import variants
from shillbench.config.datasets import DatasetPlan
from shillbench.config.obstacles import Obstacles
from shillbench.config.recipe import DEFENCE_FEATURES, assemble, needs_features
from shillbench.config.schema import Config, Sweep
from shillbench.core.components import build
from shillbench.core.errors import InputError
from shillbench.core.storage import Coded
from shillbench.data.dataset import Dataset, Intent
from shillbench.data.io.feedback import Contents
from shillbench.data.io.read import read_ratings
from shillbench.data.prepare import prepare_reading
from shillbench.data.profiles import Profiles
from shillbench.data.settings import Origin
from shillbench.data.source import make_files
from shillbench.defences.base import Defence
from shillbench.defences.shared.defended import defences_of
from shillbench.evaluation.cell import Lists, measure_cell
from shillbench.evaluation.clean import measure_clean
from shillbench.evaluation.tuning import tune
from shillbench.graph.extract import extract
from shillbench.graph.features import Features
from shillbench.graph.read import read_graph
from shillbench.graph.relatedness.base import Measure
from shillbench.graph.settings import Kind
from shillbench.models.base import Model

Named = str | Mapping[str, Any]
"""As in a config: a name, or a definition such as {"use": "mf", "factors": 20}."""


@dataclass(frozen=True, eq=False)
class Forged:
    """The fake profiles of one attack at one size."""

    dataset: Dataset
    intent: Intent
    profiles: list[Profiles]
    """One for each injection."""
    notes: Notes

    def table(self) -> pd.DataFrame:
        """What profiles.parquet would hold."""
        columns = profile_columns(self.dataset, self.intent, self.profiles).items()
        return pd.DataFrame(
            {n: c.values[c.codes] if isinstance(c, Coded) else c for n, c in columns}
        )


class Bench:
    """Read, filter and split a dataset, and choose its targets.

    `config` takes the top-level keys of a config file, such as `seed`, `targets` and `models`.
    """

    def __init__(self, dataset: Named = "demo", **config: Any) -> None:
        self.config = Config.parse(config, "")
        defining, name = self._defining("datasets", dataset)
        # A built-in dataset is unpacked elsewhere, so that no results folder changes.
        with TemporaryDirectory(prefix="shillbench-") as scratch:
            planned = variants.dataset(defining.model_copy(update={"results": scratch}), name)
            variants.require_files(planned.own_files(), f"datasets.{name}")
            self._load(planned)
        train = self.dataset.train
        contents = Contents(train.feedback, train.period is not None)
        self._obstacles = Obstacles(_label(dataset), contents, self.graph is not None)

    def features(
        self, kind: Kind = "all", hop: int = 1, measure: Named | Measure = "cosine"
    ) -> Features:
        """The items' features of one built-in type, whose `relatedness` is by this measure."""
        if self.graph is None:
            raise InputError("This dataset has no graph. Give it a `mapping` and a `graph`.")
        if not isinstance(measure, Measure):
            measure = build(variants.measure(measure, "measure"), Measure)
        items = self.dataset.train.items
        return extract(self.graph, items, self.settings, kind, hop).under(measure)

    def forge(
        self,
        attack: Named | Attack,
        size: float | str,
        feature_type: Named = variants.CLASSIC,
        hop: int = 1,
    ) -> Forged:
        """The profiles for every target. `size` is fake users / genuine users, or a count."""
        (size,) = Sweep.parse({"sizes": [size]}, "").sizes
        given = attack
        if not isinstance(attack, Attack):
            attack = build(variants.attack(*self._defining("attacks", attack)), Attack)
        features = recipe = None
        if feature_type != variants.CLASSIC:
            recipe = variants.feature_type(*self._defining("feature_types", feature_type))
            features = self.features(recipe["kind"], hop)
        name, kind = _label(given), recipe["kind"] if recipe else None
        _refuse(self._obstacles.of_attacks({name: attack}, kind)[name])
        fakes, notes = forge(self.dataset, attack, size, *semantics(features, recipe))
        return Forged(self.dataset, attack.intent, fakes, notes)

    def evaluate(self, model: Named | Model, fakes: Forged) -> pd.DataFrame:
        """One cell's outcome: a row for each target and k. An instance is used as it is."""
        dataset, top_k = self.dataset, self.config.top_k
        if fakes.dataset is not dataset:
            raise InputError("These profiles were forged on another Bench. Forge them on this one.")
        if isinstance(model, Model):
            self._require_usable(_label(model), model, [*defences_of(model)])
        else:
            model = self._assembled(model)
        clean, _ = measure_clean(dataset, model, top_k, all_lists=self.config.all_lists)
        lists: Lists = "all" if self.config.all_lists else "some"
        return pd.DataFrame(
            measure_cell(dataset, model, fakes.intent, fakes.profiles, clean, top_k, lists)
        )

    def _load(self, planned: DatasetPlan) -> None:
        self.settings = settings = planned.settings
        if planned.built_in_files():
            source = planned.source()
            make_files(Origin(**source["origin"]), source["downloads"], Path(planned.folder))
        reading, self.graph = read_ratings(settings), None
        if settings.has_graph():
            self.graph = read_graph(settings, reading.ratings.items, self.config.downloads)
        described = self.graph.described() if self.graph else None
        self.dataset, self.account = prepare_reading(reading, described, planned.preparation())

    def _assembled(self, model: Named) -> Model:
        """Tuned and defended, as its definition asks."""
        recipe = variants.model(*self._defining("models", model))
        defences = [build(defence, Defence) for defence in recipe["defence"]]
        self._require_usable(_label(model), build(recipe["model"], Model), defences)
        tuning = tune(self.dataset, recipe["model"], recipe["tune"]) if recipe["tune"] else None
        features = self.features(*DEFENCE_FEATURES) if needs_features(*recipe["defence"]) else None
        return assemble(recipe, tuning, features)

    def _require_usable(self, name: str, model: Model, defences: list[Defence]) -> None:
        _refuse(self._obstacles.of_model(name, model, list(filter(_declares_needs, defences))))

    def _defining(self, section: str, given: Named) -> tuple[Config, str]:
        """A config in which `given` has a name, and that name."""
        if isinstance(given, str):
            return self.config, given
        if not isinstance(given, Mapping):
            raise InputError(
                f"{section}: expected a name or a dict as in a config, and got a "
                f"{type(given).__name__}. Give ratings as a file, and a class as an instance."
            )
        values = {key: str(v) if isinstance(v, Path) else v for key, v in given.items()}
        definitions = {**getattr(self.config, section), "_given": values}
        return self.config.model_copy(update={section: definitions}), "_given"


def _label(given: object) -> str:
    """What a message calls a name, a definition or an instance."""
    if isinstance(given, Mapping):
        return str(given.get("use", "(unnamed)"))
    return given if isinstance(given, str) else type(given).__name__


def _declares_needs(defence: Defence) -> bool:
    """A user's own detector may well work on clicks, unless its class says otherwise."""
    kind = type(defence)
    own = [vars(base) for base in kind.__mro__ if base is not Defence]
    is_declared = any(name.startswith("needs_") for names in own for name in names)
    return is_declared or kind.__module__.startswith("shillbench.")


def _refuse(obstacle: str | None) -> None:
    if obstacle:
        raise InputError(f"This cannot be measured: {obstacle}.")
