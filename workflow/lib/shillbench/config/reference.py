"""Every setting with its default and its meaning, read off the classes that check them."""

import inspect
import json
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple, get_args

from pydantic_core import to_jsonable_python

from shillbench.attacks.base import Attack
from shillbench.config.schema import DatasetSettings, ModelExtras
from shillbench.core.components import built_in
from shillbench.core.settings import Settings
from shillbench.data.catalogue import catalogue
from shillbench.defences.base import Defence
from shillbench.graph.relatedness.base import Measure
from shillbench.graph.settings import FeatureType, Kind
from shillbench.models.base import Model


class Key(NamedTuple):
    """One setting."""

    name: str
    default: str
    meaning: str


class Entry(NamedTuple):
    """One built-in name, with the settings that are its own."""

    name: str
    summary: str
    keys: list[Key]


class Section(NamedTuple):
    """One of a config's dicts of definitions: its built-in names, and the settings of them all."""

    entries: list[Entry]
    shared: list[Key]


def section(name: str) -> Section:
    """One of `SECTIONS`."""
    if name == "datasets":
        entries = [Entry(name, values["terms"], []) for name, values in catalogue("").items()]
        return Section(entries, list(keys(DatasetSettings)))
    if name == "feature_types":
        entries = [Entry(kind, _FEATURES[kind], []) for kind in ("none", *get_args(Kind))]
        return Section(entries, list(keys(FeatureType)))
    base, common = _COMPONENTS[name]
    shared = list(keys(common))
    kinds = built_in(base).items()
    return Section(
        [Entry(n, _summary(kind), list(keys(kind, shared))) for n, kind in kinds], shared
    )


def keys(kind: type[Settings], without: Collection[Key] = ()) -> Iterator[Key]:
    """A class's settings, each followed by those nested in it."""
    for name, field in zip(kind.names(), kind.model_fields.values(), strict=True):
        nested = [
            inner
            for inner in (field.annotation, *get_args(field.annotation))
            if isinstance(inner, type) and issubclass(inner, Settings)
        ]
        default = field.get_default(call_default_factory=True)
        if name in getattr(kind, "tuned", {}):
            shown = f"tuned over {_as_yaml(kind.tuned[name])}"  # type: ignore[attr-defined]
        elif field.is_required():
            shown = "required"
        else:
            shown = "" if isinstance(default, Settings) else _as_yaml(default)
        if (key := Key(name, shown, field.description or "")) not in without:
            yield key
        for inner in nested:
            yield from (key._replace(name=f"{name}.{key.name}") for key in keys(inner))


def _as_yaml(value: Any) -> str:
    plain = to_jsonable_python(value)
    if isinstance(plain, list):
        return f"[{', '.join(map(_as_yaml, plain))}]"
    return plain if isinstance(plain, str) and plain[:1].isalpha() else json.dumps(plain)


def _summary(kind: type[Settings]) -> str:
    return " ".join((inspect.getdoc(kind) or "").partition("\n\n")[0].split())


_FEATURES = {
    "none": "The classic attack, which uses no graph. It runs once, as hop 0.",
    "categorical": "The items' categories.",
    "ontological": "The items' classes.",
    "factual": "Every other fact about the items, such as their directors.",
    "all": "The three types together.",
}
_COMPONENTS: dict[str, tuple[type[Settings], type[Settings]]] = {
    "measures": (Measure, Settings),
    "attacks": (Attack, Attack),
    "models": (Model, ModelExtras),
    "defences": (Defence, Settings),
}
SECTIONS = ["datasets", "feature_types", *_COMPONENTS]
