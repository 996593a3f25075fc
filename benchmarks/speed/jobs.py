"""Run `shillbench`, and find what it and each of its jobs cost. Times include the start-up."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import pandas as pd
import yaml

HERE = Path(__file__).parent
CONFIGS = HERE.parent / "configs"


class Seconds(NamedTuple):
    clock: float
    processor: float


class Run(NamedTuple):
    jobs: pd.DataFrame
    """One row a job, with its wildcards, its costs and its requests."""
    times: pd.DataFrame
    """The result table of that name."""
    seconds: Seconds


def shillbench(folder, *arguments, **environment):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    command, began, before = (
        [sys.executable, "-m", "shillbench", *arguments],
        perf_counter(),
        used(),
    )
    done = subprocess.run(
        command, cwd=folder, env=os.environ | environment, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return Seconds(perf_counter() - began, used() - before)


def probed(folder, *arguments, forked=True):
    """The command's jobs, and its seconds.

    Each job also gets an equal share of the time of the shells, the fork server and its clients.
    A forked job seems smaller than on a cluster, so memory is measured without `forked`.
    """
    path = os.pathsep.join([str(HERE / "probe"), *filter(None, [os.getenv("PYTHONPATH")])])
    costs = Path(folder, "costs.jsonl")
    probe = {"SHILLBENCH_COSTS": str(costs), "SHILLBENCH_AS_ON_A_CLUSTER": "" if forked else "1"}
    seconds = shillbench(folder, *arguments, PYTHONPATH=path, **probe)
    processes = pd.read_json(costs, lines=True, dtype=False)
    jobs, shared = processes.query("rule != 'run'"), seconds.processor - processes["seconds"].sum()
    return jobs.assign(seconds=jobs["seconds"] + shared / len(jobs)), seconds


def read(config):
    return yaml.safe_load((CONFIGS / f"{config}.yaml").read_text())


def run(args, *configs, datasets=(), forked=True):
    """Run files of benchmarks/configs, laid over each other, in an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        for entry in args.data.iterdir():
            Path(folder, entry.name).symlink_to(entry)
        files = [CONFIGS / f"{name}.yaml" for name in configs]
        only = ["--config", f"sweep={{datasets: [{', '.join(datasets)}]}}"] if datasets else []
        jobs, seconds = probed(folder, "run", *files, "--cores", args.cores, *only, forked=forked)
        return Run(jobs, pd.read_parquet(Path(folder, "results", "times.parquet")), seconds)


def run_compiled(args, *configs, **options):
    """Like `run`, and a second time if the first compiled any kernel."""
    cache = Path(os.environ["NUMBA_CACHE_DIR"])
    before, first = set(cache.rglob("*")), run(args, *configs, **options)
    return first if set(cache.rglob("*")) == before else run(args, *configs, **options)
