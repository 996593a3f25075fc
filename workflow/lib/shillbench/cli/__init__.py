"""The `shillbench` command. Each public module here is one of its commands.

A command has `SUMMARY`, `add_arguments(parser)` and `run(args) -> int`.
"""

import argparse
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

import shillbench
from shillbench.core.bundle import VERSION
from shillbench.core.errors import InputError


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status."""
    words = [*(sys.argv[1:] if argv is None else argv)] or ["--help"]
    parser = _parser(words[0])
    args, rest = parser.parse_known_args(words)
    if rest and "rest" not in args:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    args.rest = rest
    try:
        return int(args.run(args))
    except BrokenPipeError:  # As in `shillbench list | head`. Python would flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (InputError, OSError) as error:
        print(f"shillbench: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="shillbench", description=shillbench.__doc__)
    parser.add_argument("--version", action="version", version=VERSION)
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    names = [module.name for module in pkgutil.iter_modules(__path__) if module.name[0] != "_"]
    # Some commands are slow to import, so only the help loads them all.
    for name in [chosen] if chosen in names else names:
        command = import_module(f"{__name__}.{name}")
        own = subparsers.add_parser(
            name, help=command.SUMMARY, description=command.SUMMARY, allow_abbrev=False
        )
        own.set_defaults(run=command.run)
        command.add_arguments(own)
    return parser
