"""The arguments of the commands that read an export without a config."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from shillbench.config.files import load_config
from shillbench.core.errors import InputError, unknown
from shillbench.data.io.formats import open_ratings
from shillbench.data.io.lines import cell
from shillbench.data.io.roles import event_column
from shillbench.data.io.values import FEW_KINDS, kind_of
from shillbench.data.settings import RatingsSource

KEYS = [key for key in RatingsSource.names() if key not in ("ratings", "test")]


def add_export_arguments(parser: argparse.ArgumentParser, example: str, *more_keys: str) -> None:
    parser.add_argument("ratings", nargs="+", metavar=example, help="files are joined")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help=f"a dataset's key, as in a config: {', '.join([*KEYS, *more_keys])}",
    )


def export_settings(args: argparse.Namespace, *more_keys: str) -> dict[str, Any]:
    """The dataset's keys, as a config would have them."""
    for file in args.ratings:
        if not Path(file).is_file():
            raise InputError(f"There is no file {file}. Paths start from {Path.cwd()}.")
    for setting in args.set:
        if "=" not in setting:
            raise InputError(f"--set {setting}: give a value too, as KEY=VALUE.")
    keys = {setting.partition("=")[0] for setting in args.set}
    for key in keys - {*KEYS, *more_keys}:
        raise unknown("--set", key, [*KEYS, *more_keys])
    given = {key: value for key, value in load_config([], None, args.set).items() if key in keys}
    return {"ratings": args.ratings, **given}


def with_events(settings: dict[str, Any]) -> dict[str, Any]:
    """A log with no settings for its values is read by its kinds of event, each with weight 1."""
    source = RatingsSource.parse({key: settings[key] for key in settings if key != "split"}, "")
    if source.is_summed() or source.clicks or source.columns.rating or source.layout != "table":
        return settings
    file = open_ratings(source.ratings[0], source.model_copy(update={"clicks": "all"}))
    if "rating" in file.roles or not (name := event_column(file.header)):
        return settings
    with_event = settings | {"columns": settings.get("columns", {}) | {"event": name}}
    chosen = source.columns.model_copy(update={"event": name})
    file = open_ratings(source.ratings[0], source.model_copy(update={"columns": chosen}))
    kinds = {kind_of(cell(cells, file.roles["event"])) for cells in file.sample()}
    return with_event if len(kinds) <= FEW_KINDS else settings


@contextmanager
def with_set_hint() -> Iterator[None]:
    """A reader's message names a key of a config, which these commands do not have."""
    try:
        yield
    except InputError as error:
        if not any(f"`{key}" in str(error) for key in KEYS):
            raise
        raise InputError(f"{error}\nHere a dataset's key is given as --set KEY=VALUE.") from None
