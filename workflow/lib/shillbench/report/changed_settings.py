"""Sentences on the settings in which a built-in differs from its defaults."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic_core import to_jsonable_python

from shillbench.core.components import is_plug_in, locate
from shillbench.core.settings import Settings

Values = Mapping[str, Any]
_ALWAYS = {("cap", "ratio")}
"""A guarantee means nothing without these, so they are given even at their defaults."""


def name_of(component: Values) -> str:
    """A built-in's name, or a plug-in's class."""
    source, _, name = str(component["use"]).rpartition(":")
    return name if is_plug_in(component) else source.rpartition(".")[2]


def changed_settings(component: Values, tune: Values | None = None) -> str:
    """A sentence on each, after a space. `component` is from a shareable provenance."""
    return "".join(
        f" Here `{key}` is {value}: {meaning[:1].lower()}{meaning[1:]}"
        for key, value, meaning in _changes(component, tune or {})
    )


def _changes(component: Values, tune: Values) -> Iterator[tuple[str, str, str]]:
    """Each key, its value and its meaning. A plug-in or a command has none, and is not imported."""
    settings = component["settings"]
    if is_plug_in(component) or isinstance(settings, str):
        return
    found = locate(component["use"], Settings, "provenance.json")
    assert found
    kind, tuned = found[0], getattr(found[0], "tuned", {})
    for key, field in zip(kind.names(), kind.model_fields.values(), strict=True):
        # Only the path of a file has no default. An attack's own line gives its intent.
        if field.is_required() or key == "intent":
            continue
        value, meaning = settings[key], field.description or ""
        default = to_jsonable_python(field.get_default(call_default_factory=True))
        if key in tune:
            if tune[key] != to_jsonable_python(tuned.get(key)):
                yield key, f"tuned over {_shown(tune[key])}", meaning
        elif isinstance(value, dict):
            if is_plug_in(value) or name_of(value) != default:
                yield key, name_of(value), meaning
            for inner, shown, own in _changes(value, {}):
                yield f"{key}.{inner}", shown, own
        elif value != default or key in tuned or (name_of(component), key) in _ALWAYS:
            yield key, _shown(value), meaning


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0")
