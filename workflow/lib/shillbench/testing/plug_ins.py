"""Hold the users' own plug-ins and imported profiles to their contracts, for `shillbench check`."""

from collections.abc import Iterator

import numpy as np

from shillbench.attacks.base import Attack
from shillbench.attacks.imported import Imported
from shillbench.attacks.optimized import Optimized
from shillbench.config import variants
from shillbench.config.plan import Plan
from shillbench.core.arrays import positions
from shillbench.core.components import Component, build, is_plug_in
from shillbench.core.errors import InputError
from shillbench.core.withheld import redacted, runs_user_code
from shillbench.defences.base import Defence
from shillbench.graph.relatedness.base import Measure
from shillbench.models.base import Fit, Model
from shillbench.testing.attacks import check_attack, sample_dataset
from shillbench.testing.defences import check_defence
from shillbench.testing.faults import faults_in
from shillbench.testing.measures import check_measure
from shillbench.testing.models import check_model

Findings = Iterator[tuple[str, list[str]]]
"""The config key of each thing that was checked, with its faults."""
ImportFaults = dict[str, list[str]]
"""For each attack of imported profiles, its faults on the real data, as it fits no other."""


def check_plug_ins(plan: Plan, import_faults: ImportFaults | None = None) -> list[str]:
    """A line for each plug-in that the config defines. Raises `InputError` with all the faults."""
    findings = [*_measures(plan), *_attacks(plan, import_faults or {})]
    findings += [*_models(plan), *_defences(plan)]
    if faults := [f"{where}: {fault}" for where, found in findings for fault in found]:
        raise InputError(redacted("\n".join(faults), plan.resolved()))
    return [f"{where} keeps the contract." for where, _ in findings]


def _measures(plan: Plan) -> Findings:
    for name, own in plan.config.feature_types.items():
        component = variants.feature_type(plan.config, name)["settings"]["measure"]
        if "measure" in own and is_plug_in(component):  # Not again for each type that inherits it.
            yield f"feature_types.{name}.measure", check_measure(build(component, Measure))


def _attacks(plan: Plan, import_faults: ImportFaults) -> Findings:
    for name in plan.config.attacks:
        component = variants.attack(plan.config, name)
        attack = build(component, Attack)
        if isinstance(attack, Imported):
            if name in plan.attacks:
                yield f"attacks.{name}", import_faults.get(name, [])
        elif is_plug_in(component):
            yield f"attacks.{name}", check_attack(attack)
        elif isinstance(attack, Optimized):
            yield from _model(f"attacks.{name}.surrogate", attack.surrogate)


def _models(plan: Plan) -> Findings:
    for name in plan.config.models:
        yield from _model(f"models.{name}", variants.model(plan.config, name)["model"])


def _model(where: str, component: Component) -> Findings:
    model = build(component, Model)
    if runs_user_code(component):
        # What fails its first fit would fail each of the contract's, in slightly other words.
        first = faults_in([("With ratings from 1 to 5", _first_fit_faults(model))])
        yield where, first or check_model(model)


def _first_fit_faults(model: Model) -> Iterator[str]:
    ratings = sample_dataset([1, 2, 3, 4, 5]).train
    fit: object = model.fit(ratings, 0)
    if not isinstance(fit, Fit):
        yield f"`fit` returned {type(fit).__name__}. Return an instance of your subclass of Fit."
        return
    users = positions(len(ratings.users))
    if hasattr(fit.scores(users), "toarray"):
        yield "`scores` returned a sparse matrix. Call its `toarray()`."
        return
    [(_, scores)] = fit.blocks(users, len(ratings.items))
    typical = np.median(scores)
    if model.predicts_ratings and not ratings.bottom <= typical <= ratings.top:
        yield (
            f"Its median score is {typical:.3g}, which is no rating. If its scores only rank, set "
            "`predicts_ratings = False`, or `returns: scores` for a command."
        )


def _defences(plan: Plan) -> Findings:
    for name in plan.config.defences:
        component = variants.defence(plan.config, name)
        if is_plug_in(component):
            yield f"defences.{name}", check_defence(build(component, Defence))
