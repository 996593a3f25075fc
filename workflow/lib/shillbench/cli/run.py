"""`shillbench run`: Snakemake on the bundled workflow, in the current folder."""

import argparse
import atexit
import gc
from pathlib import Path

from shillbench.config.files import load_config
from shillbench.core.bundle import ROOT, preset_file, presets

SUMMARY = "Run a sweep, or the part of it that is out of date."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [my.yaml ...] [options] [Snakemake's options and targets]"
    parser.epilog = (
        "Everything else goes to Snakemake: -n for a dry run, --config seed=1, "
        "or a stage to stop at (features, profiles)."
    )
    parser.add_argument("--preset", metavar="NAME", help=f"start from: {', '.join(presets())}")
    parser.add_argument(
        "--configfile",
        "--configfiles",
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="your settings; later files win",
    )
    parser.add_argument("--cores", "-c", nargs="?", const="all", metavar="N", help="default: all")
    parser.add_argument("--jobs", "-j", metavar="N", help="the most cluster jobs at a time")
    parser.add_argument("--profile", metavar="NAME", help="slurm, or a profile of your own")
    parser.set_defaults(rest=[])


def run(args: argparse.Namespace) -> int:
    # Modules and jobs live to the end. Searching them for garbage was a quarter of an idle run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from snakemake.cli import main as snakemake

    bare = _bare_configs(args.rest)
    files = [*([str(preset_file(args.preset))] if args.preset else []), *bare, *args.configfile]
    load_config(files)  # Snakemake's own message for a faulty file names no line.
    options = {
        "--configfile": files,
        "--cores": [args.cores or (None if args.jobs or args.profile else "all")],
        "--jobs": [args.jobs],
        "--profile": [args.profile and _profile(args.profile)],
        "--workflow-profile": [ROOT / "profiles" / "default"],
        "--snakefile": [ROOT / "Snakefile"],
    }
    words = [
        str(word) for flag, values in options.items() if any(values) for word in (flag, *values)
    ]
    return int(snakemake([*words, *(word for word in args.rest if word not in bare)]))


def _bare_configs(words: list[str]) -> list[str]:
    """The YAML files that Snakemake would take for targets, and not for an option's value."""
    from snakemake.cli import get_argument_parser

    files = [word for word in words if word.endswith((".yaml", ".yml"))]
    if files == words[: len(files)]:  # The usual case, which spares building the parser twice.
        return files
    known, others = get_argument_parser().parse_known_args(words)
    return [file for file in files if file in [*known.targets, *others]]


def _profile(name: str) -> Path | str:
    bundled = ROOT / "profiles" / name.removeprefix("profiles/")
    return bundled if bundled.is_dir() and not Path(name).exists() else name
