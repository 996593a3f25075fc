"""The arguments of the commands that read an export without a config."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from shillbench.config.files import load_config
from shillbench.core.errors import InputError, unknown
from shillbench.data.settings import RatingsSource

KEYS = [key for key in RatingsSource.names() if key not in ("ratings", "test")]


def add_export_arguments(parser: argparse.ArgumentParser, example: str) -> None:
    parser.add_argument("ratings", nargs="+", metavar=example, help="files are joined")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help=f"how to read the files, as for a dataset in a config: {', '.join(KEYS)}",
    )


def export_settings(args: argparse.Namespace) -> dict[str, Any]:
    """The dataset's keys, as a config would have them."""
    for file in args.ratings:
        if not Path(file).is_file():
            raise InputError(f"There is no file {file}. Paths start from {Path.cwd()}.")
    for setting in args.set:
        if "=" not in setting:
            raise InputError(f"--set {setting}: give a value too, as KEY=VALUE.")
    keys = {setting.partition("=")[0] for setting in args.set}
    for key in keys - set(KEYS):
        raise unknown("--set", key, KEYS)
    given = {key: value for key, value in load_config([], None, args.set).items() if key in keys}
    return {"ratings": args.ratings, **given}


@contextmanager
def with_set_hint() -> Iterator[None]:
    """A reader's message names a key of a config, which these commands do not have."""
    try:
        yield
    except InputError as error:
        if not any(f"`{key}" in str(error) for key in KEYS):
            raise
        raise InputError(f"{error}\nHere a dataset's key is given as --set KEY=VALUE.") from None
