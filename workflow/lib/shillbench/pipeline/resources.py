"""What each job asks a scheduler for, and which jobs go in batches."""

import os
from collections.abc import Callable
from functools import cache
from itertools import product
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np

from shillbench.config.plan import Plan
from shillbench.core.components import Component, build, is_plug_in
from shillbench.data.io.compressed import COMPRESSIONS
from shillbench.data.settings import RatingsSource
from shillbench.data.targets import refitted_targets
from shillbench.graph.settings import GraphSource
from shillbench.models.base import Model, Needs

BASE_MB = 800
"""Python, the libraries and numba's compiler."""
GRAPH_MB = 4000
"""A dump is streamed, so beyond this its size says nothing about the memory needed."""
BASE_MINUTES = 5
MOST_MINUTES = 24 * 60
"""For any submission, be it one job or a batch. Many partitions never start a longer one."""
MARGIN = 3
"""How many times its measured time a job asks for, since nodes differ."""
RETRIES = 2
BYTES_PER_RATING = 16
"""In the arrays that jobs pass on, and about the same in a line of text."""
COMPRESSION = 5
_COMPRESSED = (*COMPRESSIONS, ".parquet")


class Rate(NamedTuple):
    """What a job takes for each million ratings. The times are those of docs/results/speed.md."""

    mb: float = 200
    seconds: float = 5
    seconds_per_fit: float | None = 0
    """For each refit or injection. None takes the model's."""
    fits: int | None = None
    """None is one for each target."""


RATES = {
    "graph": Rate(mb=100, seconds=10),
    "forge": Rate(seconds_per_fit=0.1),
    "detect": Rate(mb=400, seconds_per_fit=2),
    "tune": Rate(mb=400, seconds_per_fit=None, fits=30),
    "clean": Rate(mb=400, seconds=20, seconds_per_fit=None, fits=3),
    "scan": Rate(mb=400, seconds=20),
    "search": Rate(mb=400, seconds=30, seconds_per_fit=None),
    "cell": Rate(mb=400, seconds=30, seconds_per_fit=None),
}
SEARCH_REFITS = 12
"""For each target."""
SLOWEST_FIT = 20
"""Seconds for a million ratings: `bpr`'s. It stands in for plug-ins."""
FITS = {
    **dict.fromkeys(["Baseline", "MostPopular", "Mf", "RobustMf", "Pmf"], 1.5),
    **dict.fromkeys(["Nmf", "UserKnn", "ItemKnn", "SlopeOne", "Ease"], 2.5),
    **{"Als": 1, "ItemCosine": 1, "Bpmf": 4, "Chiron": 4},
    **{"Lightgcn": 60, "MultVae": 80, "Neumf": 60},
}
DEFENCE_SECONDS = 2
"""What each defence adds to a refit on a million ratings: a detector's pass, or a cap's lists."""
EASE_SECONDS, EASE_ITEMS = 0.4, 2626
"""A fit of `ease` on so many items. It grows with their cube, however few the ratings."""
FORGES = {"Optimized": SLOWEST_FIT, "Gradient": 2, "Revadv": 80}
"""Seconds for one injection into a million ratings, of the attacks that search."""
FORGE_MB = {"Gradient": 500, "Revadv": 8500}
"""For their surrogates, which have a limit on their size."""
_QUADRATIC = ("UserKnn", "ItemKnn", "SlopeOne")
"""For these, ranking for every user grows as users times ratings."""
_GROUPS = {"features": "feature_sets", "forge": "forges", "detect": "detections", "cell": "cells"}
_FITTING = ("tune", "clean", "cell", "search")
_READERS: dict[str, Any] = {"read": RatingsSource, "graph": GraphSource}

Resource = Callable[[Any, Any, int], int]


class JobResources:
    """Makes the functions for the rules' `resources` and `group`, given a script's name."""

    def __init__(self, plan: Plan, batch_size: Callable[[str], int]) -> None:
        self._plan, self._asked_size = plan, batch_size
        self._expected_millions = cache(self._millions_in_source)
        self._candidates = cache(self._built_candidates)
        self._most = cache(self._most_needed)

    def threads(self, wildcards: Any) -> int:
        """Of a job that fits a model. Snakemake gives it no more than `--cores`."""
        return self._needs(wildcards).threads

    def gpus(self, wildcards: Any) -> int | None:
        """Of a job that fits a model."""
        return self._needs(wildcards).gpus or None

    def cpus(self, is_on_cluster: Callable[[], bool]) -> Callable[[Any], int | None]:
        """The threads again, for Slurm, whose profile keeps `--cores` at 1."""
        return lambda wildcards: (
            threads if (threads := self.threads(wildcards)) > 1 and is_on_cluster() else None
        )

    def memory(self, script: str) -> Resource:
        """Each retry doubles it."""

        def mem_mb(wildcards: Any, input: Any, attempt: int) -> int:
            mb = RATES.get(script, Rate()).mb * self._millions(script, wildcards, input)
            if script in _FITTING:
                mb += self._needs(wildcards, *self._shape(wildcards, input.dataset)).memory_mb
            if script in ("forge", "search"):
                attack = _class_name(self._plan.attacks[wildcards.attack])
                mb += FORGE_MB.get(attack, 0)
            return ceil(BASE_MB + (min(mb, GRAPH_MB) if script == "graph" else mb)) << (attempt - 1)

        return mem_mb

    def minutes(self, script: str) -> Resource:
        """Each retry doubles it, up to the job's share of the longest submission."""

        def runtime(wildcards: Any, input: Any, attempt: int) -> int:
            _, items = self._shape(wildcards, input.dataset) if script in _FITTING else (0, 0)
            millions = self._millions(script, wildcards, input)
            first = self._minutes(script, wildcards, millions, items)
            return min(first << (attempt - 1), MOST_MINUTES // self._batch_size(script, wildcards))

        return runtime

    def batch(self, script: str) -> Callable[[Any], str | None]:
        """The job's group, or None if it is to be submitted alone."""
        return lambda wildcards: (
            _GROUPS[script] if self._batch_size(script, wildcards) > 1 else None
        )

    def _batch_size(self, script: str, wildcards: Any) -> int:
        """Snakemake adds up the times of a batch, so only jobs whose retries fit are batched."""
        size = self._asked_size(_GROUPS.get(script, ""))
        # A whole batch would hold the threads and GPUs that one of its jobs needs.
        if size == 1 or (
            script == "cell" and (self.threads(wildcards) > 1 or self.gpus(wildcards))
        ):
            return 1
        millions = self._expected_millions(wildcards.dataset)
        minutes = self._minutes(script, wildcards, millions, self._expected_shape(wildcards)[1])
        return (
            size if size * max(minutes, (minutes - BASE_MINUTES) << RETRIES) <= MOST_MINUTES else 1
        )

    def _minutes(self, script: str, wildcards: Any, millions: float, items: int) -> int:
        rate, plan = RATES.get(script, Rate()), self._plan
        targets = plan.config.targets
        per_fit, inversion = rate.seconds_per_fit, 0.0
        if per_fit is None:
            recipe = plan.models[wildcards.model]
            model = _class_name(recipe["model"])
            per_fit = FITS.get(model, SLOWEST_FIT) + DEFENCE_SECONDS * len(recipe["defence"])
            # Any refit may be a whole fit. A catalogue that `ease` refuses needs nothing.
            if model == "Ease" and self._needs(wildcards, 0, items).memory_mb:
                inversion = EASE_SECONDS * (items / EASE_ITEMS) ** 3
            if model in _QUADRATIC and not plan.config.sample_users:
                millions *= max(millions, 1)
        if script in ("forge", "search"):
            per_fit += FORGES.get(_class_name(plan.attacks[wildcards.attack]), 0)
        fits = rate.fits or len(targets.items) or targets.count
        if script == "cell":
            fits += plan.config.noise_refits * refitted_targets(fits)
        elif script == "search":
            fits *= SEARCH_REFITS
        seconds = (rate.seconds + per_fit * fits) * millions + inversion * fits
        return ceil(BASE_MINUTES + MARGIN * seconds / 60)

    def _needs(self, wildcards: Any, users: int = 0, items: int = 0) -> Needs:
        return self._most(wildcards.model, users, items)

    def _most_needed(self, name: str, users: int, items: int) -> Needs:
        """Tuning fits every candidate, and may choose any of them."""
        needs = [model.needs(users, items) for model in self._candidates(name)]
        return Needs(*map(max, zip(*needs, strict=True)))

    def _built_candidates(self, name: str) -> list[Model]:
        recipe = self._plan.models[name]
        choices = product(*([(key, v) for v in grid] for key, grid in recipe["tune"].items()))
        return [build(recipe["model"], Model, dict(choice)) for choice in choices]

    def _shape(self, wildcards: Any, file: str) -> tuple[int, int]:
        """The users and items. Snakemake asks again once the dataset is made."""
        try:
            return _shape_in(str(file), os.stat(file).st_mtime_ns)
        except (OSError, EOFError, ValueError, KeyError, BadZipFile):
            return self._expected_shape(wildcards)

    def _expected_shape(self, wildcards: Any) -> tuple[int, int]:
        sizes = self._plan.datasets[wildcards.dataset].settings.generate
        return (sizes.users, sizes.items) if sizes else (0, 0)

    def _millions(self, script: str, wildcards: Any, inputs: Any) -> float:
        """The size of a job's input, in millions of ratings."""
        if script in _READERS:
            dataset = self._plan.datasets[wildcards.dataset]
            inputs = [*inputs, *_READERS[script].files(dataset.settings)]
        elif script == "source" or (
            script in ("clean", "cell", "search") and not Path(inputs.dataset).exists()
        ):
            return self._expected_millions(wildcards.dataset)
        return _millions_in(inputs)

    def _millions_in_source(self, name: str) -> float:
        """Jobs are grouped before any has run. No dataset that we fetch has more than a million."""
        dataset = self._plan.datasets[name]
        if sizes := dataset.settings.generate:
            return (sizes.ratings or 25 * sizes.users) / 1e6
        return _millions_in(dataset.own_files(RatingsSource)) or 1


@cache
def _shape_in(dataset: str, modified: int) -> tuple[int, int]:
    with np.load(dataset) as arrays:
        return len(arrays["user_keys"]), len(arrays["item_keys"])


def _class_name(component: Component) -> str:
    return component["use"].rpartition(":")[2] if not is_plug_in(component) else ""


def _millions_in(files: Any) -> float:
    return sum(map(_plain_bytes, map(str, files))) / BYTES_PER_RATING / 1e6


def _plain_bytes(file: str) -> int:
    """A file that is not made yet counts when the job is ready: Snakemake then asks again."""
    try:
        return os.path.getsize(file) * (COMPRESSION if file.endswith(_COMPRESSED) else 1)
    except OSError:
        return 0
