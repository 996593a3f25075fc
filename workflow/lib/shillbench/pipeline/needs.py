"""The memory and the time that each job asks a scheduler for, scaled to its data."""

from functools import partial
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

from shillbench.config.plan import Plan
from shillbench.data.settings import RatingsSource
from shillbench.graph.settings import GraphSource

BASE_MB = 800
"""Python, the libraries and numba's compiler."""
BASE_MINUTES = 5
MOST_MINUTES = 24 * 60
"""For a first attempt. Many clusters refuse more."""
GRAPH_MB = 4000
"""A dump is streamed, so beyond this its size says nothing about the memory needed."""
BYTES_PER_RATING = 16
"""In the arrays that jobs pass on, and about the same in a line of text."""
COMPRESSION = 5
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst", ".zip", ".parquet")


class Need(NamedTuple):
    """What a job needs on top of the base, for each million ratings that its inputs amount to."""

    mb: float = 400
    minutes: float = 1
    minutes_per_fit: float = 0
    """For each target, where the job fits a model or forges profiles once a target."""


NEEDS = {
    "graph": Need(mb=100, minutes=0.1),
    "forge": Need(minutes_per_fit=0.2),
    "detect": Need(mb=900, minutes_per_fit=0.5),
    "tune": Need(mb=900, minutes=60),
    "clean": Need(mb=900, minutes=10),
    "cell": Need(mb=900, minutes_per_fit=0.5),
}
_OWN_FILES: dict[str, Any] = {"read": RatingsSource, "graph": GraphSource}


def request_resources(workflow: Any, plan: Plan) -> None:
    """Give every rule `mem_mb` and `runtime`, unless the user has set them for that rule."""
    settings = workflow.resource_settings
    if settings.nodes is None and "mem_mb" not in workflow.global_resources:
        return  # Nothing would read them, and the scheduler works them out again and again.
    for rule in workflow.rules:
        chosen = settings._parsed_overwrite_resources.get(rule.name, {})
        for name, function in (("mem_mb", memory_mb), ("runtime", minutes)):
            if name not in chosen:
                rule.resources[name] = partial(function, plan, rule.name)
    # Compute nodes often cannot reach the internet.
    workflow.localrules("source")
    if any(dataset.settings.endpoint for dataset in plan.datasets.values()):
        workflow.localrules("graph")


def memory_mb(plan: Plan, rule: str, wildcards: Any, input: list[str], attempt: int) -> int:
    """Each retry doubles it."""
    mb = NEEDS.get(rule, Need()).mb * _millions(plan, rule, wildcards, input)
    return ceil(BASE_MB + (min(mb, GRAPH_MB) if rule == "graph" else mb)) << (attempt - 1)


def minutes(plan: Plan, rule: str, wildcards: Any, input: list[str], attempt: int) -> int:
    """Each retry doubles it."""
    need, targets = NEEDS.get(rule, Need()), plan.config.targets
    fits = len(targets.items) or targets.count
    work = _millions(plan, rule, wildcards, input)
    if rule in ("clean", "cell") and not plan.config.sample_users:
        work *= max(work, 1)  # Ranking for every user grows as users times ratings.
    rate = need.minutes + need.minutes_per_fit * fits
    return min(ceil(BASE_MINUTES + rate * work), MOST_MINUTES) << (attempt - 1)


def _millions(plan: Plan, rule: str, wildcards: Any, inputs: list[str]) -> float:
    """The size of a job's input files, in millions of ratings."""
    files = list(inputs)
    if rule in _OWN_FILES:
        files += plan.datasets[wildcards.dataset].own_files(_OWN_FILES[rule])
    return sum(map(_plain_bytes, files)) / BYTES_PER_RATING / 1e6


def _plain_bytes(file: str) -> int:
    path = Path(file)
    if path.is_dir():
        return sum(_plain_bytes(str(inner)) for inner in path.iterdir())
    # A file that is not made yet counts when the job is ready: Snakemake then asks again.
    size = path.stat().st_size if path.exists() else 0
    return size * COMPRESSION if path.suffix in _COMPRESSED else size
