"""Turn each name in a config into the checked settings that it stands for."""

import re
from collections.abc import Mapping
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, TypedDict, TypeVar, cast, get_args

from shillbench.attacks.base import Attack
from shillbench.config.datasets import DatasetPlan
from shillbench.config.files import merged
from shillbench.config.layout import Layout
from shillbench.config.recipe import Recipe
from shillbench.config.schema import (
    MAX_CANDIDATES,
    NAME,
    REPEAT,
    Config,
    DatasetSettings,
    ModelExtras,
)
from shillbench.core.components import Component, build, built_in, describe, locate
from shillbench.core.errors import InputError, unknown
from shillbench.core.randomness import key as keyed
from shillbench.core.settings import Settings
from shillbench.data.catalogue import catalogue
from shillbench.defences.base import Defence, Detector, ExposureLimit
from shillbench.graph.features import SKIPPED_EDGES
from shillbench.graph.relatedness.base import Measure
from shillbench.graph.settings import FeatureType, Kind
from shillbench.models.base import Model

Part = TypeVar("Part", bound=Settings)

CLASSIC = "none"
"""The feature type of an attack that does not use the graph."""
_IN_JAVASCRIPT = ("constructor", "__proto__")
"""Every JavaScript object has these, so the chart library cannot look a series up by them."""
_TAKEN = {"attacks": _IN_JAVASCRIPT, "models": (*_IN_JAVASCRIPT, "profiles")}
"""profiles.parquet lies beside each model's file."""


class FeatureRecipe(TypedDict):
    """A feature type as plain data."""

    kind: Kind
    settings: dict[str, Any]


def dataset(config: Config, name: str) -> DatasetPlan:
    """A dataset, built in or the user's own, or a repeat such as `shop-repeat2`."""
    folder = Layout(config.results).source.format(dataset=name)
    name, _, repeat = name.partition(REPEAT)
    known = catalogue(folder)
    base, values = _follow(config, "datasets", name)
    is_own = "ratings" in config.datasets.get(base, {}) and "use" not in config.datasets[base]
    if not is_own and base in known:
        values = merged(known[base], values)
    elif base not in config.datasets:
        raise unknown(_where(config, "datasets", name), base, [*known, *config.datasets])
    if values.get("seed") is None:
        values["seed"] = config.seed
    settings = DatasetSettings.parse(values, f"datasets.{name}")
    if repeat:  # Not seed + 1, which may be another dataset's or another run's.
        seed = keyed(settings.seed or 0, "repeat", repeat) % 2**31
        settings = settings.model_copy(update={"seed": seed})
    return DatasetPlan(config, settings, folder)


def feature_type(config: Config, name: str) -> FeatureRecipe:
    """A feature type other than `none`."""
    base, values = _follow(config, "feature_types", name)
    if name == CLASSIC:
        raise InputError(f"feature_types: {CLASSIC} is the classic attack. Choose another name.")
    if base not in get_args(Kind):
        own = [] if name in config.feature_types else [CLASSIC, *config.feature_types]
        raise unknown(_where(config, "feature_types", name), base, [*get_args(Kind), *own])
    settings = FeatureType.parse(values, f"feature_types.{name}")
    chosen = measure(settings.measure, f"feature_types.{name}.measure")
    sweep = config.sweep
    if name in sweep.feature_types and 2 in sweep.hops and build(chosen, Measure).needs_edges:
        for swept in sweep.datasets:  # Now, and not after hours of queries.
            own_graph = dataset(config, swept).settings
            if own_graph.is_linked() and own_graph.second_hop_from > 1:
                raise InputError(f"feature_types.{name}, on dataset {swept}: {SKIPPED_EDGES}")
    return {"kind": cast(Kind, base), "settings": settings.model_dump() | {"measure": chosen}}


def measure(given: str | Mapping[str, Any], where: str) -> Component:
    """A measure of relatedness, built in or plugged in, from its name or its definition."""
    values = dict(given) if isinstance(given, Mapping) else {"use": given}
    if not isinstance(use := values.pop("use", None), str):
        raise InputError(f"{where}: name the measure, as in `{{use: katz, alpha: 0.5}}`.")
    if not (found := locate(use, Measure, where)):
        raise unknown(where, use, built_in(Measure))
    return _component(*found, values, where)


def attack(config: Config, name: str) -> Component:
    """An attack, built in or plugged in."""
    kind, use, values = _find(config, "attacks", name, Attack)
    field = kind.model_fields.get("surrogate")
    surrogate = values.get("surrogate", field and field.default)
    if isinstance(surrogate, str) and surrogate in config.models:
        values["surrogate"] = model(config, surrogate)["model"]
    return _component(kind, use, values, f"attacks.{name}")


def defence(config: Config, name: str, where: str = "defences") -> Component:
    """A detector or a limit on exposure, which the key `where` names."""
    kind, use, values = _find(config, "defences", name, Defence, where)
    if not issubclass(kind, Detector | ExposureLimit):
        raise InputError(f"defences.{name}: {use} must be a subclass of Detector or ExposureLimit.")
    return _component(kind, use, values, f"defences.{name}")


def detector(config: Config, name: str) -> Component:
    """An entry of `detectors`."""
    component = defence(config, name, "detectors")
    if not isinstance(build(component, Defence), Detector):
        raise InputError(
            f"detectors: {name} limits the lists and flags no user, so it cannot be scored here. "
            f"Give it to a model, as in `models: {{safe: {{use: mf, defence: {name}}}}}`."
        )
    return component


def model(config: Config, name: str) -> Recipe:
    """A model with its defences and the settings to tune."""
    where = f"models.{name}"
    kind, use, values = _find(config, "models", name, Model)
    for key in values.keys() - {*kind.names(), *ModelExtras.names()}:
        raise unknown(where, key, [*kind.names(), *ModelExtras.names()])
    extras = ModelExtras.parse(
        {k: values.pop(k) for k in ModelExtras.names() if k in values}, where
    )
    for key in values.keys() & config.models.get(name, {}).get("tune", {}):
        raise InputError(f"{where}: {key} is both set and tuned. Remove one of the two.")
    for key in extras.tune.keys() - set(kind.names()):
        raise unknown(f"{where}.tune", key, kind.names())
    tune = {key: grid for key, grid in (kind.tuned | extras.tune).items() if key not in values}
    _check_candidates(kind, values, tune, where)
    first = {key: grid[0] for key, grid in tune.items()}
    chain = _defences(config, extras.defence, f"{where}.defence")
    return {"model": _component(kind, use, values | first, where), "tune": tune, "defence": chain}


def _defences(config: Config, names: list[str], where: str) -> list[Component]:
    """Detectors, then at most one limit on exposure."""
    if len(set(names)) < len(names):
        raise InputError(f"{where}: {max(names, key=names.count)} is there twice. Name it once.")
    chain = {name: defence(config, name, where) for name in names}
    limits = [name for name in names if isinstance(build(chain[name], Defence), ExposureLimit)]
    if len(limits) > 1:
        raise InputError(f"{where}: {' and '.join(limits)} each limit the lists. Keep one of them.")
    if limits and limits != names[-1:]:
        raise InputError(f"{where}: {limits[0]} acts on the finished lists. Put it last.")
    return list(chain.values())


def _check_candidates(
    kind: type[Model], values: dict[str, Any], tune: dict[str, list[Any]], where: str
) -> None:
    if (count := prod(map(len, tune.values()))) > MAX_CANDIDATES:
        raise InputError(
            f"{where}.tune: {count:,} combinations are more than the limit of "
            f"{MAX_CANDIDATES:,}. List fewer values."
        )
    for choice in product(*tune.values()):
        try:
            kind.parse(values | dict(zip(tune, choice, strict=True)), where)
        except InputError as fault:
            message = str(fault)
            for key in tune:
                message = message.replace(f"{where}.{key}:", f"{where}.tune.{key}:")
            raise InputError(message) from None


def _find(
    config: Config, section: str, name: str, base: type[Part], where: str = ""
) -> tuple[type[Part], str, dict[str, Any]]:
    use, values = _follow(config, section, name)
    defined = getattr(config, section)
    if name not in defined and ":" in name:
        raise InputError(
            f"{where or f'sweep.{section}'}: give the plug-in a name first, "
            f'as in `{section}: {{mine: {{use: "{name}"}}}}`, and put that name here.'
        )
    where = _where(config, section, name) if name in defined or not where else where
    if not (found := locate(use, base, where)):
        raise unknown(where, use, [*built_in(base), *(other for other in defined if other != name)])
    return *found, values


def _component(kind: type[Settings], use: str, values: dict[str, Any], where: str) -> Component:
    component = describe(kind.parse(values, where), use, values)
    require_files(component["files"], where)
    return component


def require_files(files: list[str], where: str) -> None:
    """Refuse settings that name a file which is not there."""
    for file in files:
        if not Path(file).exists():
            raise InputError(f"{where}: there is no file {file}. Paths start from {Path.cwd()}.")


def _follow(config: Config, section: str, name: str) -> tuple[str, dict[str, Any]]:
    """Follow `use` from a name to what it rests on, and gather the settings on the way."""
    definitions = getattr(config, section)
    values: dict[str, Any] = {}
    visited: list[str] = []
    while name in definitions and name not in visited[-1:]:
        if not re.fullmatch(NAME, name):
            raise InputError(f"{section}: the name {name!r} may hold only a-z, 0-9 and _.")
        if name in _TAKEN.get(section, ()):
            raise InputError(f"{section}: the name {name} is reserved. Choose another name.")
        if name in visited:
            raise InputError(f"{section}: `use` goes in a circle: {' -> '.join([*visited, name])}.")
        visited.append(name)
        own = dict(definitions[name])
        name = own.pop("use", name)
        if not isinstance(name, str):
            raise InputError(f"{section}.{visited[-1]}.use: expected a name (got {name!r}).")
        if isinstance(values.get("tune"), dict):  # To tune a setting overrides an inherited value.
            own = {key: value for key, value in own.items() if key not in values["tune"]}
        values = merged(own, values)
    return name, values


def _where(config: Config, section: str, name: str) -> str:
    return f"{section}.{name}.use" if name in getattr(config, section) else f"sweep.{section}"
