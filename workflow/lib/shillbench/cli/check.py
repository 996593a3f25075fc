"""`shillbench check`: find what would stop a sweep, without running it."""

import argparse
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from shillbench.attacks.base import Attack
from shillbench.attacks.imported import Imported
from shillbench.attacks.shared.budget import fake_count
from shillbench.config.files import load_config
from shillbench.config.plan import Plan
from shillbench.core.bundle import presets
from shillbench.core.components import build
from shillbench.core.errors import InputError
from shillbench.data.settings import RatingsSource
from shillbench.data.summary import sample_lines, summary_lines
from shillbench.graph.coverage import coverage, coverage_lines
from shillbench.notebook import Bench
from shillbench.pipeline.ownership import require_usable
from shillbench.testing.plug_ins import check_plug_ins

SUMMARY = "Check a config, its data and its plug-ins, and count the jobs, without running them."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="my.yaml", help="your settings; later files win"
    )
    parser.add_argument("--preset", metavar="NAME", help=f"start from: {', '.join(presets())}")


def run(args: argparse.Namespace) -> int:
    config = load_config(args.files, args.preset)
    plan = Plan.of(config)
    require_usable(plan, args.files)
    faults: dict[str, list[str]] = defaultdict(list)
    for name in plan.datasets:
        print(f"Dataset {name}", flush=True)
        bench = Bench(name, **config)
        _try_dataset(bench, plan, name)
        for attack, fault in _import_faults(bench, plan, name):
            faults[attack].append(f"On dataset {name}: {fault}")
    for line in [*check_plug_ins(plan, faults), *plan.left_out_lines()]:
        print(line)
    print(f"Cells in the sweep: {len(plan.cells):,}. Jobs to run: {_count_jobs(args):,}.")
    return 0


def _try_dataset(bench: Bench, plan: Plan, name: str) -> None:
    """Say what a dataset holds, and make the features that its cells need."""
    lines = summary_lines(bench.account)
    if not plan.datasets[name].built_in_files(RatingsSource):
        lines += sample_lines(bench.settings)
    if bench.graph:
        lines += coverage_lines(coverage(bench.graph, bench.dataset.train.items, bench.settings))
    print("\n".join(f"  {line}" for line in lines), flush=True)
    for feature_type, hop in plan.feature_sets(name):
        bench.features(plan.feature_types[feature_type]["kind"], int(hop))


def _import_faults(bench: Bench, plan: Plan, dataset: str) -> Iterator[tuple[str, InputError]]:
    count = partial(fake_count, users=len(bench.dataset.train.users))
    contents = plan.datasets[dataset].contents
    for name, component in plan.attacks.items():
        attack = build(component, Attack)
        if isinstance(attack, Imported) and not attack.obstacle(*contents):
            try:
                bench.forge(name, max(plan.config.sweep.sizes, key=count))
            except InputError as fault:
                yield name, fault


def _count_jobs(args: argparse.Namespace) -> int:
    """Ask a dry run, which knows the rules and what is up to date."""
    command = [sys.executable, "-m", "shillbench", "run", "--dry-run", "--quiet", "rules"]
    command += [f"--preset={args.preset}"] if args.preset else []
    command += [f"--configfile={file}" for file in args.files]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise InputError(f"The sweep cannot be planned:\n{done.stdout.strip()}")
    total = re.search(r"^total +(\d+)", done.stdout, re.MULTILINE)
    return int(total[1]) if total else 0
