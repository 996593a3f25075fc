"""Tell installed libraries from the user's own files, and find their versions."""

import importlib.metadata
from collections.abc import Iterable
from functools import cache
from pathlib import Path

_DISTRIBUTIONS = {"vl_convert": "vl-convert-python", "yaml": "pyyaml"}
"""Of our own dependencies, since searching all installs for an import name is slow."""


def is_installed(file: Path) -> bool:
    """Whether an installer put the file there."""
    return bool({"site-packages", "dist-packages"} & set(file.parts) or installer_record(file))


def installer_record(file: Path) -> Path | None:
    """The RECORD that lists a file, in any folder above it, as after `pip install --target`."""
    return next((record for root in file.parents if (record := _records(root).get(file))), None)


def versions(libraries: Iterable[str]) -> dict[str, list[str]]:
    """The installed versions of the libraries that have these import names."""
    return {name: _versions(name) for name in sorted(libraries)}


@cache
def _records(root: Path) -> dict[Path, Path]:
    return {
        root / line.rsplit(",", 2)[0].strip('"'): record
        for record in root.glob("*.dist-info/RECORD")
        for line in record.read_text(encoding="utf-8").splitlines()
    }


@cache
def _versions(name: str) -> list[str]:
    try:
        return [importlib.metadata.version(_DISTRIBUTIONS.get(name, name))]
    except importlib.metadata.PackageNotFoundError:
        return sorted(map(importlib.metadata.version, set(_distributions().get(name, []))))


_distributions = cache(importlib.metadata.packages_distributions)
