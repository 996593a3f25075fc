"""`shillbench list`: the built-in names and their settings."""

import argparse
import shutil
import textwrap
from collections.abc import Iterable
from itertools import takewhile

from shillbench.config.reference import SECTIONS, Key, section
from shillbench.core.bundle import presets
from shillbench.core.errors import unknown

SUMMARY = "Show the datasets, measures, attacks, models, defences and presets, with settings."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name", nargs="?", help=f"only {', '.join(SECTIONS)} or presets, or one name such as mf"
    )


def run(args: argparse.Namespace) -> int:
    sections = {title: section(title) for title in SECTIONS}
    names = [entry.name for entries, _ in sections.values() for entry in entries]
    if args.name not in (None, *SECTIONS, "presets", *names):
        raise unknown("list", args.name, [*SECTIONS, "presets", *names])
    for title, (entries, shared) in sections.items():
        if chosen := [entry for entry in entries if args.name in (None, title, entry.name)]:
            print(title)
            for entry in chosen:
                _show(f"{entry.name}: {entry.summary}", entry.keys)
            if shared:
                _show(f"All {title.replace('_', ' ')} take:", shared)
            print()
    if args.name in (None, "presets"):
        print("presets")
        for name, file in presets().items():
            lines = file.read_text(encoding="utf-8").splitlines()
            about = takewhile(lambda line: line.startswith("#"), lines)
            _show(f"{name}: {' '.join(line.lstrip('# ') for line in about)}", [])
    return 0


def _show(heading: str, keys: Iterable[Key]) -> None:
    _wrapped(heading, indent=2)
    for name, default, meaning in keys:
        _wrapped(f"{name}: {default}".ljust(28) + f"  # {meaning}", indent=8)


def _wrapped(text: str, indent: int) -> None:
    width = max(shutil.get_terminal_size((120, 0)).columns, 60)
    first, rest = " " * indent, " " * (indent + 2 if indent == 2 else indent + 32)
    print(textwrap.fill(text, width, initial_indent=first, subsequent_indent=rest))
