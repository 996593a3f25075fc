"""A line on each attack, model, defence and type of feature of a sweep."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import pandas as pd

from shillbench.config.reference import section
from shillbench.core.components import is_plug_in
from shillbench.report import wording

Values = Mapping[str, Any]


class Described(NamedTuple):
    """The lines of built-ins are those of `shillbench list`."""

    kinds: dict[str, dict[str, str]]
    """Under each heading, the line of each name."""
    defences_of: dict[str, str]
    """For each model, what its defences are."""


def described(config: Values, cells: pd.DataFrame) -> Described:
    """What the cells tried. `config` is that of a shareable provenance: no plug-in is imported."""
    models = {name: config["models"][name] for name in cells["model"].unique()}
    defences = {_name(own): own for model in models.values() for own in model["defence"]}
    defences |= config["defences"]
    types = {n: config["feature_types"][n] for n in cells.query("hop > 0")["feature_type"].unique()}
    measures = {_name(own := kind["settings"]["measure"]): own for kind in types.values()}
    kinds = {
        "Attacks": {n: _attack(n, config["attacks"][n]) for n in cells["attack"].unique()},
        "Models": {name: _model(name, own) for name, own in models.items()},
        "Defences": {name: _line("defences", name, own) for name, own in defences.items()},
        "Types of feature": {name: _feature_type(own) for name, own in types.items()},
        "Measures of relatedness": {n: _line("measures", n, own) for n, own in measures.items()},
    }
    defences_of = {
        name: " ".join(f"`{_name(d)}`: {_line('defences', _name(d), d)}" for d in own["defence"])
        for name, own in models.items()
    }
    return Described({title: lines for title, lines in kinds.items() if lines}, defences_of)


def _attack(name: str, attack: Values) -> str:
    line = _line("attacks", name, attack)
    return line + " Here it nukes." * (
        not isinstance(attack["settings"], str) and attack["settings"]["intent"] == "nuke"
    )


def _model(name: str, recipe: Values) -> str:
    defences = [_name(own) for own in recipe["defence"]]
    line = _line("models", name, recipe["model"])
    return f"{line} It is defended by {wording.named(defences)}." if defences else line


def _feature_type(recipe: Values) -> str:
    kind, settings = recipe["kind"], recipe["settings"]
    if settings["control"]:
        return f"A control: random fillers that are as popular as those of `{kind}`."
    return f"{_summaries('feature_types')[kind]} Related by `{_name(settings['measure'])}`."


def _line(kind: str, name: str, component: Values) -> str:
    if is_plug_in(component):
        return f"The plug-in {component['use']}."
    built_in = _name(component)
    return f"A variant of `{built_in}`. " * (name != built_in) + _summaries(kind)[built_in]


def _name(component: Values) -> str:
    """A built-in's name, or a plug-in's class."""
    source, _, name = str(component["use"]).rpartition(":")
    return name if is_plug_in(component) else source.rpartition(".")[2]


@cache
def _summaries(kind: str) -> dict[str, str]:
    return {entry.name: entry.summary for entry in section(kind).entries}
