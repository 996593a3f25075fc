"""`shillbench init`: a config to start from."""

import argparse
import shlex
from pathlib import Path

from shillbench.core.bundle import ROOT, preset_file, presets
from shillbench.core.errors import InputError

SUMMARY = "Write a short, commented config to start from."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="my.yaml", help="default: my.yaml")
    parser.add_argument("--preset", metavar="NAME", help=f"copy one of: {', '.join(presets())}")


def run(args: argparse.Namespace) -> int:
    source = preset_file(args.preset) if args.preset else ROOT / "resources" / "starter.yaml"
    try:
        with Path(args.file).open("xb") as file:
            file.write(source.read_bytes())
    except FileExistsError:
        raise InputError(f"{args.file} exists already. Name another file.") from None
    name = shlex.quote(args.file)
    print(f"Wrote {args.file}. Edit it, then:")
    print(f"  shillbench check {name}\n  shillbench run --configfile {name}")
    return 0
