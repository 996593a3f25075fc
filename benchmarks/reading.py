"""Time the generator, and the ratings reader against pandas, on large synthetic sets and logs.

python benchmarks/reading.py
"""

import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from shillbench.data.io.read import read_ratings
from shillbench.data.settings import RatingsSource
from shillbench.data.synthetic.demo import Demo

SETS = [
    Demo(users=6000, items=3700, ratings=1_000_000, top_item=0.55, top_user=0.6),
    Demo(users=100_000, items=20_000, ratings=5_000_000, top_item=0.3, top_user=0.1),
]
EVENTS = {"view": 1, "cart": 3, "purchase": 5}


def write_log(path: str, rows: int) -> None:
    """A shop's events with dates as text, 50 a user, and one pair in four repeated."""
    rng = np.random.default_rng(0)
    names = ["event_time", "event_type", "product_id", "price", "user_id"]
    with open(path, "wb") as file:
        for block in range(100):
            pair = rng.integers(rows // 60, size=rows // 100)
            user = rng.integers(rows // 50, size=pair.max() + 1)[pair]
            item = (50_000 * rng.random(pair.max() + 1) ** 3).astype(int)[pair]
            time = (1_700_000_000 + rng.integers(10**7, size=len(pair))).astype("datetime64[s]")
            kind = rng.choice(list(EVENTS), len(pair), p=[0.9, 0.07, 0.03])
            table = pa.table([time, kind, item + 10**6, item % 97 + 0.99, user + 10**8], names)
            csv.write_csv(table, file, csv.WriteOptions(include_header=not block))


def read(path: str, events: dict[str, float] | None = None) -> str:
    ratings = read_ratings(RatingsSource(ratings=[path], events=events or {})).ratings
    users, items = ratings.shape
    top_item, top_user = ratings.item_count.max() / users, ratings.user_count.max() / items
    return f"{users} x {items} x {len(ratings)}, top item {top_item:.1%}, top user {top_user:.1%}"


def read_with_pandas(path: str) -> None:
    """The same merged and sorted entries, without any check."""
    frame = pd.read_csv(path, dtype={"user": str, "item": str})
    frame.groupby(["user", "item"])["rating"].mean()


def measured(work: Callable[[], str | None]) -> str:
    began = process_time()
    note = work() or ""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # Bytes on macOS, else KiB.
    peak >>= 20 if sys.platform == "darwin" else 10
    return f"{process_time() - began:5.1f} s {peak:5} MiB  {note}"


def main() -> None:
    # A fresh process for each step, so that each peak is its own.
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with pool, TemporaryDirectory() as folder:
        for demo in SETS:
            steps = {
                "generate": partial(demo.write, folder),
                "read": partial(read, f"{folder}/ratings.csv"),
                "pandas": partial(read_with_pandas, f"{folder}/ratings.csv"),
            }
            for name, work in steps.items():
                print(f"{demo.ratings:>9,} {name:8} {pool.submit(measured, work).result()}")
        for rows in (2_500_000, 25_000_000):
            pool.submit(write_log, f"{folder}/log.csv", rows).result()
            work = partial(read, f"{folder}/log.csv", EVENTS)
            print(f"{rows:>9,} events   {pool.submit(measured, work).result()}")


if __name__ == "__main__":
    main()
