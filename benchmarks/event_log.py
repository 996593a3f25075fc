"""Write a synthetic shop's event log, on which to time `shillbench audit`.

python -m benchmarks.event_log events.csv
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from shillbench.data.synthetic.demo import Demo

PAIRS = Demo(users=100_000, items=20_000, ratings=4_400_000, top_item=0.3, top_user=0.1)
ROWS = 5_000_000


def main() -> None:
    """Each rating of the generator is a view, and the best rated pairs are also bought."""
    with TemporaryDirectory() as folder:
        PAIRS.write(folder)
        views = pd.read_csv(Path(folder, "ratings.csv"))
    bought = views.nlargest(ROWS - len(views), "rating")
    log = pd.concat([views.assign(event_type="view"), bought.assign(event_type="purchase")])
    log["event_time"] = log["timestamp"].to_numpy().astype("datetime64[s]")
    log = log.iloc[np.argsort(log["timestamp"].to_numpy(), kind="stable")]
    log[["event_time", "event_type", "item", "user"]].to_csv(sys.argv[1], index=False)


if __name__ == "__main__":
    main()
