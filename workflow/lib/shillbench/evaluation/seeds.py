"""Refit a cell's first few targets with other training seeds, to measure the seed's effect."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shillbench.core.storage import Columns
from shillbench.data.dataset import Dataset, Intent
from shillbench.data.profiles import Profiles
from shillbench.data.targets import refitted_targets
from shillbench.evaluation.cell import Resume, measure_cell
from shillbench.evaluation.clean import refit_seed
from shillbench.evaluation.metrics import stacked
from shillbench.models.base import Model

FIGURES = ["hit_ratio", "lift", "hit_ratio_published", "prediction_shift"]
_COLUMNS = ["target", "k", *FIGURES]


def measure_seeds(
    dataset: Dataset,
    model: Model,
    intent: Intent,
    fakes: Sequence[Profiles],
    clean: Columns,
    top_k: list[int],
    outcome: Columns,
    resume: Resume | None = None,
) -> Columns:
    """One row per refit of the clean table, refitted target and k. Refit 0 is `outcome` itself.

    Each refit is set against the clean fit of its own seed. All cells take the same targets and
    seeds, so a difference between cells can be computed for each seed. There are no rows without
    clean refits, or with `together`, where the repeats measure the seed.
    """
    refits = int(clean["refit"].max())
    count = refitted_targets(len(fakes)) if refits and not dataset.together else 0
    rows = count * len(top_k)
    table = {name: outcome[name][:rows] for name in _COLUMNS}
    few = replace(dataset, targets=dataset.targets | {intent: dataset.targets[intent][:count]})
    tables = []
    for refit in range(1 + refits):
        if refit and count and model.seeded:
            reseeded = replace(few, seed=refit_seed(dataset.seed, refit))
            before = clean | {"refit": clean["refit"] - refit}
            table = measure_cell(
                reseeded, model, intent, fakes[:count], before, top_k, "none", resume
            )
        tables.append({"refit": np.full(rows, refit), **{name: table[name] for name in _COLUMNS}})
    return stacked(tables)
