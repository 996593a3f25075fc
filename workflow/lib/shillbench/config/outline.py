"""Work out how a sweep's names relate: repeats, popularity controls and undefended baselines."""

import json
from typing import Any

from shillbench.analysis.outline import Outline
from shillbench.config.plan import Plan
from shillbench.core.components import Component, build
from shillbench.core.withheld import runs_user_code
from shillbench.defences.base import Defence, Detector, ExposureLimit
from shillbench.models.base import Model


def outline(plan: Plan) -> Outline:
    """What the analysis needs to know about a planned sweep."""
    config, models = plan.config, plan.models
    defended = [name for name, recipe in models.items() if recipe["defence"]]
    kinds = ["outcome", "seed_refits", "pools", "times", "clean", "clean_times", "account"]
    kinds += ["detection"] if plan.detectors else []
    kinds += ["rings"] if config.scan else []
    return Outline(
        cells=[list(cell) for cell in plan.cells],
        left_out=[[*cell, reason] for cell, reason in plan.left_out.items()],
        searches={
            plan.layout.search.format(**cell._asdict()): list(cell) for cell in plan.searches
        },
        named_targets=bool(config.targets.items),
        detectors={name: list(plan.detectors_for(name)) for name in plan.datasets},
        paths={kind: getattr(plan.layout, kind) for kind in kinds},
        seeds={name: dataset.settings.seed or 0 for name, dataset in plan.datasets.items()},
        repeat_of=repeat_of(plan),
        intents={name: attack["settings"]["intent"] for name, attack in plan.attacks.items()},
        controls=[name for name, kind in plan.feature_types.items() if kind["settings"]["control"]],
        control_of=_controls(plan),
        undefended={name: _named(models, {**models[name], "defence": []}) for name in defended},
        limits=_defences(plan, ExposureLimit),
        seeded_plug_ins=[
            name
            for name, recipe in models.items()
            if runs_user_code(recipe["model"]) and build(recipe["model"], Model).seeded
        ],
        no_fold_in=[
            name
            for name in _defences(plan, Detector)
            if not build(models[name]["model"], Model).folds_in
        ],
        detectors_left_out=[
            [dataset, name, why]
            for dataset in plan.datasets
            for name, detector in plan.detectors.items()
            if (why := plan.detector_obstacle(dataset, detector))
        ],
        together=config.targets.together,
        k=plan.k,
        reach=config.report.reach,
    )


def repeat_of(plan: Plan) -> dict[str, str]:
    """For each dataset, the first in the sweep that differs from it in nothing but the seed."""
    # A built-in dataset's files are in a folder that bears its name.
    unseeded = {
        name: json.dumps(
            dataset.settings.model_dump(mode="json", exclude={"seed"}), sort_keys=True
        ).replace(json.dumps(dataset.folder)[:-1], "")
        for name, dataset in plan.datasets.items()
    }
    return {name: _named(unseeded, settings) or name for name, settings in unseeded.items()}


def _defences(plan: Plan, kind: type[Defence]) -> dict[str, Component]:
    """The models that have a defence of one kind, each with its last."""
    return {
        name: defence
        for name, recipe in plan.models.items()
        for defence in recipe["defence"]
        if isinstance(build(defence, Defence), kind)
    }


def _controls(plan: Plan) -> dict[str, str]:
    kinds = plan.feature_types
    found = {
        name: _named(kinds, {**kind, "settings": kind["settings"] | {"control": "popularity"}})
        for name, kind in kinds.items()
    }
    return {name: control for name, control in found.items() if control and control != name}


def _named(definitions: dict[str, Any], wanted: Any) -> str | None:
    """The first name that has this definition."""
    return next((name for name, found in definitions.items() if found == wanted), None)
