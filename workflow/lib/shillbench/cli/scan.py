"""`shillbench scan`: look for rings of fake users in a real export."""

import argparse
import sys
from pathlib import Path

from shillbench.config.files import load_config
from shillbench.core.errors import InputError, unknown
from shillbench.data.settings import RatingsSource
from shillbench.defences.guard import Guard

SUMMARY = "List the suspicious users in a ratings file and the items they push, with reasons."
KEYS = [key for key in RatingsSource.names() if key not in ("ratings", "test")]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ratings", nargs="+", metavar="ratings.csv", help="files are joined")
    parser.add_argument(
        "--threshold",
        type=float,
        default=Guard().threshold,
        help="list rings with more evidence than this (default: %(default)g)",
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help=f"how to read the files, as for a dataset in a config: {', '.join(KEYS)}",
    )


def run(args: argparse.Namespace) -> int:
    """The table goes to standard output, and the summary to standard error."""
    import pandas as pd  # These are slow to import, and the help has no use for them.

    from shillbench.core.tsv import write_tsv
    from shillbench.data.io.read import read_ratings
    from shillbench.defences.guard.suspects import Suspect, suspects

    threshold = Guard.parse({"threshold": args.threshold}, "").threshold
    source = _source(args.ratings, args.set)
    try:
        ratings = read_ratings(source).ratings
    except InputError as error:
        raise InputError(f"{error}\nHere a dataset's key is given as --set KEY=VALUE.") from None
    found = list(suspects(ratings, threshold))
    write_tsv(pd.DataFrame(found, columns=Suspect._fields), sys.stdout)

    scale = f"from {ratings.bottom:g} to {ratings.top:g}" if ratings.explicit else "with no values"
    users = sum(row.user != "" for row in found)
    items = len({row.item for row in found})
    print(
        f"Read {len(ratings):,} ratings {scale}, "
        f"by {len(ratings.users):,} users of {len(ratings.items):,} items.",
        f"Rings: {found[-1].ring:,}. Users in them: {users:,}. Items: {items:,}. "
        "Close-knit fans can form a ring too, so look before you remove anyone."
        if found
        else f"No ring has evidence above {threshold:g}. A small or well disguised one may remain.",
        sep="\n",
        file=sys.stderr,
    )
    return 0


def _source(files: list[str], settings: list[str]) -> RatingsSource:
    for file in files:
        if not Path(file).is_file():
            raise InputError(f"There is no file {file}. Paths start from {Path.cwd()}.")
    for setting in settings:
        if "=" not in setting:
            raise InputError(f"--set {setting}: give a value too, as KEY=VALUE.")
    keys = {setting.partition("=")[0] for setting in settings}
    for key in keys - set(KEYS):
        raise unknown("--set", key, KEYS)
    given = {key: value for key, value in load_config([], None, settings).items() if key in keys}
    return RatingsSource.parse({**given, "ratings": files}, "")
