"""The default sweep: its first run, one with nothing to do, and one after an attack's edit."""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.speed.jobs import shillbench

EDITED = "attacks: {average: {fillers: 20}}"


def table(args):
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "config.yaml")

        def run(text):
            config.write_text(text)
            return shillbench(folder, "run", config, "--cores", args.cores, NUMBA_CACHE_DIR=folder)

        runs = {
            "First, compiling the kernels": run("{}"),
            "With nothing to do, the median of five": sorted(run("{}") for _ in range(5))[2],
            "After an edit to one attack": run(EDITED),
        }
    return pd.DataFrame(runs.values(), list(runs)).round(1).reset_index(names="Run")
