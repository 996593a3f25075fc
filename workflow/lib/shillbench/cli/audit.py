"""`shillbench audit`: how many fake accounts it takes, from an export and no config."""

import argparse
import os
import re
import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any, get_args

from shillbench.audit.choices import Question
from shillbench.audit.written import is_current, read_remarks, write_config
from shillbench.cli._export import add_export_arguments, export_settings, with_events, with_set_hint
from shillbench.config.schema import NAME, Accounts, ReportSettings
from shillbench.core.bundle import VERSION
from shillbench.core.errors import InputError
from shillbench.models.command.files import Returns
from shillbench.pipeline.digests import signature

SUMMARY = "Find how many fake accounts it takes to push an item in your data, and what helps."
OWN_MODEL = "mine"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_export_arguments(parser, "events.csv", "split")
    add = parser.add_argument
    add(
        "--model",
        action="append",
        default=[],
        metavar="NAME",
        help="a built-in model, or a plug-in as file.py:Class; may be repeated. "
        "Default: some that suit the data",
    )
    add("--command", metavar="LINE", help="your own program, such as './fit {ratings} {users}'")
    add("--returns", choices=get_args(Returns), default="scores", help="what --command writes")
    add(
        "--item",
        action="append",
        default=[],
        metavar="ID",
        help="an item that you care about; may be repeated. Default: tail, middle and head items",
    )
    add("-k", "--k", type=int, default=10, help="the length of the lists (default: %(default)s)")
    add(
        "--reach",
        type=float,
        default=ReportSettings().reach,
        metavar="SHARE",
        help="a push succeeds at this share of the users who lack the item (default: %(default)s)",
    )
    add(
        "--ceiling",
        default=Accounts().ceiling,
        metavar="SIZE",
        help="the most accounts to try: a share of the users, or '500 accounts' "
        "(default: %(default)s)",
    )
    add("--minutes", type=float, help="the budget of time (default: 3, or 15 on large data)")
    add("--cores", "-c", type=int, metavar="N", help="default: all")
    add("--name", default="audit", help="it writes NAME.yaml and results/NAME (default: audit)")
    add("--dry-run", "-n", action="store_true", help="only write the config and tell the time")


def run(args: argparse.Namespace) -> int:
    if not re.fullmatch(NAME, args.name):
        raise InputError(f"--name {args.name}: it may hold only a-z, 0-9 and _.")
    for option in ("minutes", "cores", "k"):
        if (value := getattr(args, option)) is not None and not value > 0:
            raise InputError(f"--{option} {value}: expected a number above 0.")
    dataset = export_settings(args, "split")
    with with_set_hint():
        dataset = with_events(dataset)
    question = Question(
        dataset,
        _own_models(args),
        args.item,
        args.k,
        ReportSettings.parse({"reach": args.reach}, "").reach,
        Accounts.parse({"ceiling": args.ceiling}, "").ceiling,
        f"results/{args.name}",
    )
    if not question.ceiling:
        raise InputError("--ceiling 0: expected a size above 0.")
    file, cores = Path(f"{args.name}.yaml"), args.cores or _cores()
    asked = [asdict(question), args.minutes, cores, VERSION, list(map(signature, args.ratings))]
    if is_current(file, asked):
        said = [f"{file} is the config of this audit already. From the start:", *read_remarks(file)]
    else:
        from shillbench.audit.planning import plan_audit  # Slow to import.

        print("Reading the data, and timing one of each step.", file=sys.stderr, flush=True)
        with with_set_hint():
            planned = plan_audit(question, args.minutes, cores)
        write_config(file, planned.config, asked, planned.about_run)
        said = [*planned.about_data, *planned.about_run, f"Wrote {file}."]
    print(*said, sep="\n", file=sys.stderr, flush=True)
    if not args.dry_run:
        _exec_run(file, cores)
    return 0


def _exec_run(file: Path, cores: int) -> None:
    """In a new process image, which does not hold the data while the jobs run."""
    sys.stdout.flush()
    os.execv(
        sys.executable, [sys.executable, "-m", "shillbench", "run", str(file), f"--cores={cores}"]
    )


def _own_models(args: argparse.Namespace) -> dict[str, dict[str, Any]]:
    own: list[dict[str, Any]] = [{"use": name} for name in args.model if ":" in name]
    if args.command is not None:
        try:
            own.append(
                {"use": "command", "run": shlex.split(args.command), "returns": args.returns}
            )
        except ValueError as error:
            raise InputError(f"--command: {error}.") from None
    names = [OWN_MODEL + str(n + 1) * (len(own) > 1) for n in range(len(own))]
    return dict(zip(names, own, strict=True)) | {n: {} for n in args.model if ":" not in n}


def _cores() -> int:
    usable = getattr(os, "sched_getaffinity", None)
    return len(usable(0)) if usable else os.cpu_count() or 1
