"""Read the many small files of a sweep into a few long tables."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from shillbench.analysis.outline import PROFILE_SET, WILDCARDS, Outline
from shillbench.core.storage import read_json

POOL_NOTES = ["short_pool", "no_features"]
DETECTION = ["auc", "average_precision", "recall", "false_positive_rate"]
_TYPES = {"hop": int, "size": float}


def outcomes(outline: Outline) -> pd.DataFrame:
    """A row for each cell, target and k."""
    rows = _stacked(outline, "outcome", WILDCARDS, _parquet)
    pools = _stacked(outline, "pools", PROFILE_SET, _pools)
    rows = rows.merge(pools, how="left", on=[*PROFILE_SET, "target"])
    rows[POOL_NOTES] = rows[POOL_NOTES].eq(True)
    synthetic = {name: bool(own["synthetic"]) for name, own in dataset_summaries(outline).items()}
    return rows.assign(
        seed=rows["dataset"].map(outline.seeds), synthetic=rows["dataset"].map(synthetic)
    )


def clean_fits(outline: Outline) -> pd.DataFrame:
    """A row for each dataset, model, refit, target and k."""
    return _stacked(outline, "clean", ["dataset", "model"], _parquet)


def detections(outline: Outline) -> pd.DataFrame:
    """A row for each set of profiles, detector and injection."""
    rows = typed([], [*PROFILE_SET, "detector", "target"])
    rows[DETECTION] = np.nan
    if "detection" in outline.paths:
        found = _stacked(outline, "detection", PROFILE_SET, _parquet)
        rows = found if len(found) else rows
    return rows.assign(
        intent=rows["attack"].map(outline.intents).astype(str),
        seed=rows["dataset"].map(outline.seeds).astype(int),
    )


def times(outline: Outline) -> pd.DataFrame:
    """A row for each cell."""
    fits = _stacked(outline, "clean_times", ["dataset", "model"], _record)
    rows = _stacked(outline, "times", WILDCARDS, _record).merge(fits, on=["dataset", "model"])
    return rows[[*WILDCARDS, "fit_seconds", "refit_seconds"]]


def dataset_summaries(outline: Outline) -> dict[str, dict[str, Any]]:
    """The counts in account.json, for each dataset that has a cell."""
    datasets = dict.fromkeys(cell[0] for cell in outline.cells)
    return {name: read_json(outline.paths["account"].format(dataset=name)) for name in datasets}


def typed(rows: list[list[str]], columns: list[str]) -> pd.DataFrame:
    """A table of text, in which hop and size are numbers."""
    table = pd.DataFrame(rows, columns=columns)
    return table.astype({name: _TYPES.get(name, str) for name in columns})


def _stacked(
    outline: Outline, kind: str, keys: list[str], read: Callable[[str], Any]
) -> pd.DataFrame:
    """The rows of every file of one kind, with its wildcards as the first columns."""
    places = [WILDCARDS.index(key) for key in keys]
    names = list(dict.fromkeys(tuple(cell[at] for at in places) for cell in outline.cells))
    pattern = outline.paths[kind]
    parts = [read(pattern.format(**dict(zip(keys, name, strict=True)))) for name in names]
    owner = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    wildcards = typed(list(map(list, names)), keys).iloc[owner].reset_index(drop=True)
    filled = [part for part in parts if len(part)] or parts[:1]
    return wildcards.join(pa.concat_tables(filled, promote_options="permissive").to_pandas())


def _parquet(path: str) -> Any:
    with pq.ParquetFile(path) as file:
        return file.read(use_threads=False)


def _record(path: str) -> Any:
    return pa.Table.from_pylist([read_json(path)])


def _pools(path: str) -> Any:
    notes = read_json(path)
    flags = {name: [note[name] for note in notes.values()] for name in POOL_NOTES}
    return pa.table({"target": pa.array(list(notes), pa.string()), **flags})
