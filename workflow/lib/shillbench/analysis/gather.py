"""Read the many small files of a sweep into a few long tables."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from shillbench.analysis.outline import PROFILE_SET, REPORTED, WILDCARDS, Outline
from shillbench.attacks.shared.budget import fake_count, is_count
from shillbench.core.storage import read_json
from shillbench.evaluation import seeds
from shillbench.evaluation.detection import Quality

POOL_NOTES = ["short_pool", "no_features"]
DETECTION = list(Quality._fields)
_TYPES = {"hop": int, "size": float}


def outcomes(outline: Outline) -> pd.DataFrame:
    """A row for each cell, target and k."""
    rows = _stacked(outline, "outcome", WILDCARDS, _parquet)
    pools = _stacked(outline, "pools", PROFILE_SET, _pools)
    rows = rows.merge(pools, how="left", on=[*PROFILE_SET, "target"])
    rows[POOL_NOTES] = rows[POOL_NOTES].eq(True)
    datasets = dataset_summaries(outline).items()
    of_dataset: dict[str, dict[str, Any]] = {
        "seed": outline.seeds,
        "synthetic": {name: bool(own["synthetic"]) for name, own in datasets},
        "rating_range": {name: float(np.ptp(own["levels"])) for name, own in datasets},
    }
    return rows.assign(**{name: rows["dataset"].map(own) for name, own in of_dataset.items()})


def seed_refits(outline: Outline) -> pd.DataFrame:
    """A row for each cell, training seed, refitted target and k."""
    return _stacked(outline, "seed_refits", WILDCARDS, _parquet)


def with_refits(per_target: pd.DataFrame, refits: pd.DataFrame) -> pd.DataFrame:
    """The rows of both tables, as `Design` takes them. A refit has its target's other columns."""
    filled = refits.merge(per_target.drop(columns=seeds.FIGURES), on=[*WILDCARDS, "target", "k"])
    return pd.concat([per_target.assign(refit=REPORTED), filled], ignore_index=True)


def clean_fits(outline: Outline) -> pd.DataFrame:
    """A row for each dataset, model, refit, target and k."""
    return _stacked(outline, "clean", ["dataset", "model"], _parquet)


def detections(outline: Outline) -> pd.DataFrame:
    """A row for each set of profiles, detector and injection."""
    rows = typed([], [*PROFILE_SET, "detector", "target"], outline)
    rows[DETECTION] = np.nan
    if "detection" in outline.paths:
        found = _stacked(outline, "detection", PROFILE_SET, _parquet)
        rows = found if len(found) else rows
    return rows.assign(
        intent=rows["attack"].map(outline.intents).astype(str),
        seed=rows["dataset"].map(outline.seeds).astype(int),
        refit=REPORTED,
    )


def times(outline: Outline) -> pd.DataFrame:
    """A row for each cell."""
    fits = _stacked(outline, "clean_times", ["dataset", "model"], _record)
    rows = _stacked(outline, "times", WILDCARDS, _record).merge(fits, on=["dataset", "model"])
    return rows[[*WILDCARDS, "fit_seconds", "refit_seconds"]]


def searches(outline: Outline) -> pd.DataFrame:
    """A row for each search of accounts and target."""
    if not outline.searches:
        return pd.DataFrame()
    names = pd.DataFrame(list(outline.searches.values()), columns=WILDCARDS).drop(columns="size")
    return _joined(names.astype({"hop": int}), list(map(_parquet, outline.searches)))


def dataset_summaries(outline: Outline) -> dict[str, dict[str, Any]]:
    """The counts in account.json, for each dataset that has a cell."""
    datasets = dict.fromkeys(cell[0] for cell in outline.cells)
    return {name: read_json(outline.paths["account"].format(dataset=name)) for name in datasets}


def typed(rows: list[list[str]], columns: list[str], outline: Outline) -> pd.DataFrame:
    """A table of text, in which hop and size are numbers. A count of accounts becomes a share."""
    table = pd.DataFrame(rows, columns=columns)
    if "size" in table and any(map(is_count, set(table["size"]))):
        shares = _shares(outline)
        pairs = zip(table["dataset"].map(outline.repeat_of), table["size"], strict=True)
        table["size"] = [
            shares.get(pair, np.nan) if is_count(pair[1]) else pair[1] for pair in pairs
        ]
    return table.astype({name: _TYPES.get(name, str) for name in columns})


def _shares(outline: Outline) -> dict[tuple[str, str], float]:
    """For each dataset and count, the shortest share that gives that count and is not swept too."""
    sizes = {cell[WILDCARDS.index("size")] for cell in outline.cells + outline.left_out}
    swept, shares = {float(size) for size in sizes if not is_count(size)}, {}
    for name, summary in dataset_summaries(outline).items():
        for size in filter(is_count, sizes):
            count, users = fake_count(size, summary["users"]), summary["users"]
            # Rounded up at each number of digits, and then the next share with as many.
            rounded = (
                (step - (-count * 10**digits // users)) / 10**digits
                for digits in range(16)
                for step in (0, 1)
            )
            fitting = (own for own in rounded if fake_count(own, users) == count)
            shares[name, size] = next(own for own in fitting if own not in swept)
    return shares


def _stacked(
    outline: Outline, kind: str, keys: list[str], read: Callable[[str], Any]
) -> pd.DataFrame:
    """The rows of every file of one kind, with its wildcards as the first columns."""
    places = [WILDCARDS.index(key) for key in keys]
    names = list(dict.fromkeys(tuple(cell[at] for at in places) for cell in outline.cells))
    pattern = outline.paths[kind]
    parts = [read(pattern.format(**dict(zip(keys, name, strict=True)))) for name in names]
    return _joined(typed(list(map(list, names)), keys, outline), parts)


def _joined(names: pd.DataFrame, parts: list[Any]) -> pd.DataFrame:
    owner = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    wildcards = names.iloc[owner].reset_index(drop=True)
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
