"""Run an attack at one size: set its budget and pool, then check, obfuscate and time it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from shillbench.attacks.base import Attack, Brief, sorted_ids
from shillbench.attacks.shared.budget import fake_count, filler_counts
from shillbench.attacks.shared.obfuscation import obfuscated
from shillbench.attacks.shared.pools import popularity_matched, semantic_pool
from shillbench.attacks.shared.timing import Timing
from shillbench.attacks.shared.validity import checked
from shillbench.core.arrays import Index, positions
from shillbench.core.components import build
from shillbench.core.randomness import key, mix, stream, uniform
from shillbench.data.dataset import Dataset
from shillbench.data.profiles import Profiles

if TYPE_CHECKING:
    from shillbench.graph.features import Features

Control = Literal["popularity"] | None
Notes = dict[str, dict[str, bool]]
"""For each target id, two flags: `short_pool` (too few fillers to take) and `no_features`."""


def semantics(features: "Features | None", feature_type: Any) -> "tuple[Features | None, Control]":
    """The last two arguments of `forge`, for a feature type as a plan has it."""
    if features is None:
        return None, None
    from shillbench.graph.relatedness.base import Measure  # Classic attacks do without.

    settings = feature_type["settings"]
    return features.under(build(settings["measure"], Measure)), settings["control"]


def forge(
    dataset: Dataset,
    attack: Attack,
    size: float | str,
    features: "Features | None" = None,
    control: Control = None,
) -> tuple[list[Profiles], Notes]:
    """One `Profiles` for each of `dataset.target_groups(attack.intent)`, and notes on the pools.

    `size` is fake users / genuine users, or a count. With `features` the attack is semantic.
    """
    counts = [fake_count(size, len(dataset.train.users))]
    counts *= len(dataset.target_groups(attack.intent))
    return forge_counts(dataset, attack, counts, features, control)


def forge_counts(
    dataset: Dataset,
    attack: Attack,
    counts: list[int],
    features: "Features | None" = None,
    control: Control = None,
) -> tuple[list[Profiles], Notes]:
    """Like `forge`, with the number of fake users of each injection."""
    briefs = list(_briefs(dataset, attack, counts, features, control))
    notes = {
        str(dataset.train.items[target]): {
            "short_pool": short,
            "no_features": features is not None and not features.covered[target],
        }
        for brief in briefs
        for short in [brief.count > 0 and attack.pool_is_short(brief)]
        for target in brief.targets
    }
    if not any(brief.count for brief in briefs):
        return [Profiles.of(0, [], [], []) for _ in briefs], notes
    name = " ".join([type(attack).__name__, *attack.files()])
    generated = zip(attack.forge_each(briefs), briefs, strict=True)
    if attack.days != type(attack).model_fields["days"].default:
        dataset.train.times_for("An attack's `days`")
    timing, profiles = Timing.of(dataset.train, attack.days), []
    for fakes, brief in generated:
        fakes = obfuscated(checked(fakes, brief, name), attack, brief)
        profiles.append(timing.applied(fakes, brief) if timing else fakes)
    return profiles, notes


def _briefs(
    dataset: Dataset,
    attack: Attack,
    counts: list[int],
    features: "Features | None",
    control: Control,
) -> Iterator[Brief]:
    train, seed = dataset.train, key(dataset.seed, "attacker") >> 1
    known = train
    if attack.knowledge < 1:
        known = train.where(uniform(train.pair_keys(seed, "knowledge")) < attack.knowledge)
    if attack.weight and known.feedback == "counts":
        known = replace(known, levels=np.array([attack.weight]))
    for targets, count in zip(dataset.target_groups(attack.intent), counts, strict=True):
        ids = sorted_ids(train, targets)
        # Lengths come from all training ratings, so that less knowledge is not also less budget.
        fillers = filler_counts(attack.fillers, train, count, stream(seed, ids, "lengths"))
        pool: Index = np.delete(positions(len(train.items)), targets)
        relatedness = None
        if features is not None and attack.pool:
            others, tie_keys = pool, mix(train.item_keys, key(seed, ids, "pool"))
            relatedness = features.relatedness(targets)
            pool = semantic_pool(attack.pool, others, relatedness, tie_keys)
            if control:
                match = popularity_matched(train, others, tie_keys)
                pool, relatedness = match[pool], relatedness[np.argsort(match)]
        yield Brief(known, targets, fillers, np.sort(pool), relatedness, seed)
