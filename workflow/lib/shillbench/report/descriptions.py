"""A line on each attack, model, defence and type of feature of a sweep."""

from functools import cache
from typing import NamedTuple

import pandas as pd

from shillbench.config.reference import section
from shillbench.core.components import is_plug_in
from shillbench.report import wording
from shillbench.report.changed_settings import Values, changed_settings, name_of


class Described(NamedTuple):
    """The lines of built-ins are those of `shillbench list`, with their changed settings."""

    kinds: dict[str, dict[str, str]]
    """Under each heading, the line of each name."""
    defences_of: dict[str, str]
    """For each model, what its defences are."""


def described(config: Values, cells: pd.DataFrame) -> Described:
    """What the cells tried. `config` is that of a shareable provenance: no plug-in is imported."""
    models = {name: config["models"][name] for name in cells["model"].unique()}
    defences = [(name_of(own), n, own) for n, model in models.items() for own in model["defence"]]
    defences += [(name, "detectors", own) for name, own in config["defences"].items()]
    types = {n: config["feature_types"][n] for n in cells.query("hop > 0")["feature_type"].unique()}
    measures = [(name_of(own := kind["settings"]["measure"]), n, own) for n, kind in types.items()]
    kinds = {
        "Attacks": {n: _attack(n, config["attacks"][n]) for n in cells["attack"].unique()},
        "Models": {name: _model(name, own) for name, own in models.items()},
        "Defences": _shared("defences", defences),
        "Types of feature": {name: _feature_type(own) for name, own in types.items()},
        "Measures of relatedness": _shared("measures", measures),
    }
    defences_of = {
        name: " ".join(
            f"`{name_of(d)}`: {_line('defences', name_of(d), d)}{changed_settings(d)}"
            for d in own["defence"]
        )
        for name, own in models.items()
    }
    return Described({title: lines for title, lines in kinds.items() if lines}, defences_of)


def _attack(name: str, attack: Values) -> str:
    nukes = not isinstance(attack["settings"], str) and attack["settings"]["intent"] == "nuke"
    return _line("attacks", name, attack) + " Here it nukes." * nukes + changed_settings(attack)


def _model(name: str, recipe: Values) -> str:
    defences = [name_of(own) for own in recipe["defence"]]
    line = _line("models", name, recipe["model"])
    line += changed_settings(recipe["model"], recipe["tune"])
    return f"{line} It is defended by {wording.named(defences)}." if defences else line


def _shared(kind: str, uses: list[tuple[str, str, Values]]) -> dict[str, str]:
    """A use is a name, what uses it and the component. Uses of one name may differ in settings."""
    lines = {name: _line(kind, name, own) for name, _, own in uses}
    users: dict[str, dict[str, list[str]]] = {name: {} for name in lines}
    for name, user, own in uses:
        users[name].setdefault(changed_settings(own), []).append(user)
    for name, groups in users.items():
        for text, names in groups.items():
            where = f"In {wording.named(names)}," if len(groups) > 1 else "Here"
            lines[name] += text.replace(" Here `", f" {where} `")
    return lines


def _feature_type(recipe: Values) -> str:
    kind, settings = recipe["kind"], recipe["settings"]
    if settings["control"]:
        return f"A control: random fillers that are as popular as those of `{kind}`."
    return f"{_summaries('feature_types')[kind]} Related by `{name_of(settings['measure'])}`."


def _line(kind: str, name: str, component: Values) -> str:
    if is_plug_in(component):
        return f"The plug-in {component['use']}."
    built_in = name_of(component)
    return f"A variant of `{built_in}`. " * (name != built_in) + _summaries(kind)[built_in]


@cache
def _summaries(kind: str) -> dict[str, str]:
    return {entry.name: entry.summary for entry in section(kind).entries}
