"""What a results folder was made from."""

import platform
from collections.abc import Iterable
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from shillbench.core.bundle import VERSION
from shillbench.core.withheld import withheld
from shillbench.pipeline.digests import digest

FORMAT_VERSION = 1
"""Of the files that docs/reference/outputs.md describes."""
LIBRARIES = ("numpy", "scipy", "numba", "llvmlite", "pandas", "pyarrow", "implicit", "pyoxigraph")


def versions() -> dict[str, str]:
    """Of everything that computes."""
    own = {"shillbench": VERSION, "python": platform.python_version()}
    installed = [*LIBRARIES, *["torch"] * bool(find_spec("torch"))]
    return own | {name: version(name) for name in installed}


def provenance(config: dict[str, Any], inputs: Iterable[str], cache: str) -> dict[str, Any]:
    """`inputs` are files, or folders of them. `cache` remembers the checksums of large ones."""
    found = (each for path in map(Path, inputs) for each in (path, *sorted(path.rglob("[!.]*"))))
    return {
        "format_version": FORMAT_VERSION,
        "config": withheld(config),
        "versions": versions(),
        "inputs": {str(file): digest(file, cache) for file in found if file.is_file()},
    }
