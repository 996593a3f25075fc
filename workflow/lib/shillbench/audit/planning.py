"""Read the export, time the steps, and settle the audit's config."""

from dataclasses import replace
from time import monotonic
from typing import Any, NamedTuple

from shillbench.attacks.base import Attack
from shillbench.attacks.shared.budget import fake_count
from shillbench.audit.budget import TARGETS, Pilot, sample_size, within
from shillbench.audit.choices import DATASET, Extent, Question, audit_config, usual_models
from shillbench.config.plan import Plan
from shillbench.config.recipe import require_times
from shillbench.config.schema import Config
from shillbench.core.components import build
from shillbench.core.errors import InputError
from shillbench.core.randomness import sample
from shillbench.data.summary import summary_lines
from shillbench.defences.guard import Guard
from shillbench.models.base import Model
from shillbench.notebook import Bench
from shillbench.report.wording import counted

EASE_ITEMS = 5000
"""`ease` is among the usual models up to this catalogue. Its time grows with the cube."""
USED_SHARE = 0.8
"""Of the budget, since the estimate is rough and the last jobs leave cores idle."""
SMALL = 200_000
SMALL_MINUTES, LARGE_MINUTES = 3, 15


class Planned(NamedTuple):
    """An audit's config, and what to tell the user before it starts."""

    config: dict[str, Any]
    about_data: list[str]
    about_run: list[str]


def plan_audit(question: Question, minutes: float | None, cores: int) -> Planned:
    """`minutes` is the budget, this planning included. None chooses it by the size of the data."""
    began = monotonic()
    named = {"items": question.items} if question.items else {}
    bench = Bench(question.dataset, targets=named)
    dataset, train = bench.dataset, bench.dataset.train
    users, items = train.shape
    models = list(question.models) or [
        name for name in usual_models(train) if name != "ease" or items <= EASE_ITEMS
    ]
    count = (
        len(dataset.targets["push"]) if named else min(TARGETS[0], max(items // 10, 1) * 3, items)
    )
    full = Extent(models, count, sample_size(users), Config().noise_refits)
    plan = Plan.of(audit_config(question, train, full))
    if unusable := {why for cell, why in plan.left_out.items() if cell.model in question.models}:
        raise InputError(f"The {min(unusable)}.")

    for recipe in plan.models.values():
        require_times(recipe, train)
    if question.k >= items:
        raise InputError(f"--k {question.k}: such lists would hold all {items:,} items. Lower it.")
    ceiling = fake_count(plan.config.accounts.ceiling, users)

    audience = sample(train.user_keys, full.sample_users, dataset.seed, "audience")
    pilot = Pilot.run(
        replace(dataset, audience=audience),
        {name: build(plan.models[name]["model"], Model) for name in models},
        [build(attack, Attack) for attack in plan.attacks.values()],
        Guard(),
        question.k,
        ceiling,
    )
    minutes = minutes or (SMALL_MINUTES if len(train) <= SMALL else LARGE_MINUTES)
    left = 60 * minutes - (monotonic() - began)
    extent = within(pilot, full, USED_SHARE * left * cores, bool(named), bool(question.models))
    expected = pilot.seconds(extent) / cores / USED_SHARE
    lines = [
        f"Dataset {DATASET}",
        *(f"  {line}" for line in summary_lines(bench.account) if not line.startswith("Targets")),
    ]
    about_run = [
        _extent_line(extent, full, users, ceiling),
        _time_line(expected, left, minutes, cores),
    ]
    return Planned(audit_config(question, train, extent), lines, about_run)


def _extent_line(extent: Extent, full: Extent, users: int, ceiling: int) -> str:
    who = f"a sample of {extent.sample_users:,} of the" if extent.sample_users else "all"
    models = ", ".join(extent.models)
    line = f"Auditing {models} on {counted(extent.targets, 'target')} and {who} {users:,} users, "
    line += f"with up to {ceiling:,} fake accounts."
    cuts = [f"{name} is left out" for name in full.models if name not in extent.models]
    cuts += [f"it has fewer than {full.targets} targets"] * (extent.targets < full.targets)
    cuts += ["nothing is refitted with other seeds"] * (extent.noise_refits < full.noise_refits)
    return line + f" To keep to the budget, {', and '.join(cuts)}." * bool(cuts)


def _time_line(expected: float, left: float, minutes: float, cores: int) -> str:
    line = f"It should take about {max(expected / 60, 0.1):.1f} more minutes with --cores {cores}."
    if expected <= left:
        return f"{line} The budget is --minutes {minutes:g}."
    return f"{line} That passes the budget of --minutes {minutes:g}, and nothing more can be cut."
