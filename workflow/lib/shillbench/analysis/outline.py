"""What the tables need to know about a sweep, as plain data."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from shillbench.core.components import Component

if TYPE_CHECKING:
    import pandas as pd

Tables = dict[str, "pd.DataFrame"]

SAME = 1e-12
"""Figures that differ by no more than this differ by rounding alone."""
SLIGHT = 0.01
"""A hit ratio or a lift below this is negligible."""
REPORTED = -1
"""The `refit` of a row that enters the means. The rows of `seed_refits` count from 0."""

VARIANT = ["feature_type", "hop"]
PROFILE_SET = ["dataset", *VARIANT, "attack", "size"]
WILDCARDS = [*PROFILE_SET, "model"]

TABLES = (
    "per_target",
    "summary",
    "pooled",
    "by_band",
    "robustness",
    "worst_case",
    "accounts",
    "comparisons",
    "noise_floor",
    "seed_refits",
    "defences",
    "detection",
    "detection_comparisons",
    "times",
    "left_out",
)
"""Every run writes them all, empty if need be, so that none is left over from another sweep."""


@dataclass(frozen=True)
class Outline:
    """A sweep's cells, and how its names relate to each other."""

    cells: list[list[str]]
    """The wildcards of each, as they are written in paths."""
    left_out: list[list[str]]
    """The wildcards, then the reason."""
    searches: dict[str, list[str]]
    """The file of each search of accounts, and its wildcards."""
    named_targets: bool
    detectors: dict[str, list[str]]
    """Those that are tried on each dataset."""
    paths: dict[str, str]
    """The pattern of each kind of file to read."""
    seeds: dict[str, int]
    """The seed of each dataset."""
    repeat_of: dict[str, str]
    """For each dataset, the first in the sweep that differs from it in nothing but the seed."""
    intents: dict[str, str]
    controls: list[str]
    """The feature types whose pools are random, and so carry no semantics."""
    control_of: dict[str, str]
    """A feature type's popularity control, where both are swept."""
    undefended: dict[str, str | None]
    """For each defended model, the swept model that differs only in having no defence."""
    limits: dict[str, Component]
    """The limit on exposure of each model that has one."""
    seeded_plug_ins: list[str]
    """The plug-ins and commands which say that the seed changes their fits."""
    no_fold_in: list[str]
    """The models with a detector that cannot fold a flagged user back in."""
    detectors_left_out: list[list[str]]
    """A dataset, a detector and the reason."""
    together: bool
    k: int
    """The length of list that the findings use."""
    reach: float
