"""Time one of each step on the user's data, and choose how much of an audit fits a budget."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from threadpoolctl import threadpool_limits

from shillbench.attacks.base import Attack
from shillbench.attacks.shared.forge import forge_counts
from shillbench.audit.choices import Extent
from shillbench.data.dataset import Dataset
from shillbench.data.targets import refitted_targets
from shillbench.defences.base import Detector
from shillbench.evaluation.metrics import evaluation_set
from shillbench.evaluation.stopwatch import timed
from shillbench.models.base import EvaluationSet, Injection, Model

TARGETS = (30, 15, 9, 6, 3)
"""Each is the same number from each popularity band."""
MANY_USERS, SAMPLED_USERS = 5000, 2000
LONG_SECONDS = 3
JOB_SECONDS = 1.5
"""To start a job and load its libraries."""
PLAIN_REFITS, CAPPED_REFITS = 8, 4
"""In the search for one target. Under a cap it starts at the guaranteed minimum."""
CAPPED = 1.3
"""A refit under a cap takes about this many times a plain one."""
SEARCHED_CEILINGS = 2.5
"""The counts that one search tries add up to about this many times its ceiling."""


class Cost(NamedTuple):
    """Processor seconds."""

    once: float
    each: float

    def of(self, count: float) -> float:
        return self.once + self.each * count


@dataclass(frozen=True)
class Pilot:
    """What the steps of an audit took, once each."""

    models: dict[str, Cost]
    """For a job, and for each refit."""
    attacks: list[Cost]
    """For an injection, and for each account."""
    screen: float
    """One pass of a detector."""
    ceiling: int

    @classmethod
    def run(
        cls,
        dataset: Dataset,
        models: dict[str, Model],
        attacks: list[Attack],
        detector: Detector,
        k: int,
        ceiling: int,
    ) -> Self:
        one = replace(dataset, targets={"push": dataset.targets["push"][:1]})
        counts, costs = (1, max(2, ceiling // 4)), []
        for attack in attacks:
            few, more = (_seconds(forge_counts, one, attack, [count]) for count in counts)
            costs.append(Cost(min(few, more), max(more - few, 0) / (counts[1] - 1)))
        injection = Injection(forge_counts(one, attacks[0], [counts[1]])[0][0], one.targets["push"])
        eval_set = evaluation_set(dataset, [k])
        refits = {
            name: _refit_cost(own, dataset, injection, eval_set) for name, own in models.items()
        }
        return cls(refits, costs, _seconds(detector.screen, dataset.train), ceiling)

    def seconds(self, extent: Extent) -> float:
        """The processor time of the whole audit."""
        targets, attacks = extent.targets, len(self.attacks)
        in_cell = targets + extent.noise_refits * refitted_targets(targets)
        total = (6 + 2 * attacks) * JOB_SECONDS + 2 * self.screen * (1 + attacks * targets)
        for cost in map(self.models.__getitem__, extent.models):
            capped = Cost(cost.once, CAPPED * cost.each + self.screen)
            for own, refits in ((cost, PLAIN_REFITS), (capped, CAPPED_REFITS)):
                fits = own.of(1) * (2 + extent.noise_refits)
                search = refits * own.of(targets) + targets * self.screen
                total += fits + JOB_SECONDS + attacks * (own.of(in_cell) + search + 2 * JOB_SECONDS)
                accounts = SEARCHED_CEILINGS * self.ceiling * refits / PLAIN_REFITS
                total += targets * sum(refits * a.once + accounts * a.each for a in self.attacks)
        return total


def sample_size(users: int) -> int | None:
    """A hit ratio of 10% in the sample has a standard error of 0.7 points."""
    return SAMPLED_USERS if users > MANY_USERS else None


def within(
    pilot: Pilot, full: Extent, seconds: float, named_targets: bool, named_models: bool
) -> Extent:
    """The largest extent that fits, or else the smallest. What the user named is never cut.

    It goes down to six targets, does without the refits with other seeds, and keeps two models.
    Only then does it go down to three targets, and to one model.
    """
    extents = [full]

    def cut(**changes: Any) -> None:
        extents.append(replace(extents[-1], **changes))

    def drop(names: list[str]) -> None:
        for name in [] if named_models else names:
            cut(models=[own for own in extents[-1].models if own != name])

    counts = [] if named_targets else [count for count in TARGETS if count < full.targets]
    slowest = sorted(full.models, key=lambda name: -pilot.models[name].of(TARGETS[-2]))[:-1]
    for count in counts[:-1]:
        cut(targets=count)
    cut(noise_refits=0)
    drop(slowest[:-1])
    for count in counts[-1:]:
        cut(targets=count)
    drop(slowest[-1:])
    return next((own for own in extents if pilot.seconds(own) <= seconds), extents[-1])


def _refit_cost(
    model: Model, dataset: Dataset, injection: Injection, eval_set: EvaluationSet
) -> Cost:
    def refit(count: int) -> None:
        train = replace(dataset.train)  # A model may keep work for ratings that it has seen.
        list(model.refit(train, [injection] * count, eval_set, dataset.seed))

    one = _seconds(refit, 1)
    if one < LONG_SECONDS:  # The first call also loads libraries.
        one = _seconds(refit, 1)
    if type(model).refit is Model.refit:
        return Cost(0, one)
    each = max(_seconds(refit, 3) - one, 0) / 2
    return Cost(max(one - each, 0), each)


def _seconds(work: Callable[..., object], *arguments: object) -> float:
    """On one thread, as in a job, and with those of the programs that it started."""
    before = sum(os.times()[2:4])
    with threadpool_limits(1), timed() as watch:
        work(*arguments)
    return watch.seconds + sum(os.times()[2:4]) - before
