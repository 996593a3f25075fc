"""shillbench writes only into a results folder that is new, empty or its own."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from shillbench.config.plan import Plan
from shillbench.core.bundle import ROOT
from shillbench.core.components import is_plug_in
from shillbench.core.errors import InputError
from shillbench.pipeline.digests import read_record
from shillbench.pipeline.mentions import texts
from shillbench.pipeline.receipts import components, named_files

_NO_CONTENT = {".DS_Store", ".gitignore", ".gitkeep", ".snakemake", "lost+found"}
"""What a system or a tool leaves in a folder that the user thinks of as empty."""


def require_usable(plan: Plan, config_files: Iterable[Path | str]) -> None:
    """Refuse a sweep that could overwrite a file of the user's."""
    results = Path(plan.layout.results)
    for file in filter(os.path.isfile, [results, *results.parents]):
        raise InputError(f"results: {file} is a file. Set `results` to a new or empty folder.")
    if foreign := _foreign_entry(results, Path(plan.config.downloads).resolve()):
        raise InputError(
            f"results: the folder {results} holds {foreign.relative_to(results)}, which shillbench "
            "did not write. Set `results` to a new or empty folder."
        )
    config = plan.resolved()
    inputs = [file for dataset in plan.datasets.values() for file in dataset.own_files()]
    inputs += [*named_files(config), *map(str, config_files)]
    inputs += [part["use"].rpartition(":")[0] for part in components(config)]
    inputs += texts([part["settings"] for part in components(config) if is_plug_in(part)])
    _refuse_inputs_at_outputs(plan, list(map(os.path.expanduser, inputs)))


def claim(cache: str) -> None:
    """Mark a results folder as ours."""
    Path(cache, "receipts").mkdir(parents=True, exist_ok=True)


def is_own(folder: Path) -> bool:
    """Whether a run has used the folder, also one of version 0.1.0, or it is the clone's."""
    has_run = (folder / ".cache/receipts").is_dir() or (folder / ".cache/lock").is_file()
    with suppress(OSError, TypeError, KeyError):  # A copy may lack the hidden folder.
        has_run = has_run or "shillbench" in read_record(folder / "provenance.json")["versions"]
    return has_run or folder.resolve() == ROOT / "results"


def _foreign_entry(folder: Path, downloads: Path) -> Path | None:
    """Other experiments and the downloads may lie in a folder that is otherwise empty."""
    if not folder.exists() or is_own(folder):
        return None
    for entry in sorted(folder.iterdir(), key=lambda path: (path.is_dir(), path.name)):
        if entry.name not in _NO_CONTENT and entry.resolve() != downloads:
            is_folder = entry.is_dir() and (not entry.is_symlink() or is_own(entry))
            if foreign := _foreign_entry(entry, downloads) if is_folder else entry:
                return foreign
    return None


def _refuse_inputs_at_outputs(plan: Plan, inputs: list[str]) -> None:
    layout = plan.layout
    real = {Path(file).resolve(): file for file in inputs if os.path.isfile(file)}
    names = {
        name.casefold() for path, file in real.items() for name in (path.name, Path(file).name)
    }
    outputs = [path for pattern in layout.outputs() for path in plan.each(pattern)]
    for dataset in plan.datasets.values():
        if dataset.built_in_files():
            made = [*dataset.settings.file_names(), "TERMS.txt"]
            outputs += [f"{dataset.folder}/{name}" for name in made]
    namesakes = [path for path in outputs if os.path.basename(path).casefold() in names]
    for path, file in real.items():
        is_output = any(os.path.exists(own) and path.samefile(own) for own in namesakes)
        if is_output or any(
            path.is_relative_to(Path(own).resolve()) for own in (layout.cache, layout.logs)
        ):
            raise InputError(
                f"{file} is an input, and lies where this sweep writes. "
                "Move it, or set `results` to another folder."
            )
