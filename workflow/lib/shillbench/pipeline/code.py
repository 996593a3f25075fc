"""A digest of the code that a job can reach through import statements, without running it."""

import sys
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from importlib.machinery import EXTENSION_SUFFIXES, PathFinder
from importlib.util import find_spec
from pathlib import Path

from shillbench.pipeline.libraries import is_installed, versions
from shillbench.pipeline.syntax import syntax

BOOKKEEPING = ("shillbench.pipeline.", "snakemake.")
"""These run jobs but compute nothing, so a change in them outdates no result."""
_BACKENDS = {"numba": ["llvmlite"], "pandas": ["pyarrow"]}
"""Libraries that do another library's work without our importing them."""

Signatures = dict[str, list[int] | None]
_Module = tuple[Path, str]
"""A source file and its package."""


@dataclass
class Code:
    """The source files and installed libraries that some entry points reach."""

    files: set[Path] = field(default_factory=set)
    libraries: set[str] = field(default_factory=set)

    def add(self, address: str, unused: tuple[str, ...] = ()) -> None:
        """Add a script, `file.py:Class` or `package.module:Class`, with all that it imports.

        Of its own imports, those from the `unused` packages are not followed.
        """
        source = address if address.endswith(".py") else address.rpartition(":")[0]
        entry = Path(source).expanduser().resolve() if source.endswith(".py") else None
        beside = entry.parent if entry else None
        ahead = [(entry, "")] if entry else list(_modules(source, None))
        while ahead:
            file, package = ahead.pop()
            if file not in self.files:
                self.files.add(file)
                for name in _imported_names(file, package):
                    if not (file == entry and name.startswith(unused)):
                        ahead += self._follow(name, package, beside)

    def digest(self) -> str:
        """The same for any place of install, and for any comments and docstrings."""
        parts = sorted(f"{file.name} {syntax(file).digest}" for file in self.files)
        return sha256(repr([parts, versions(self.libraries)]).encode()).hexdigest()

    def signatures(self) -> Signatures:
        """Each file's signature from just before it was read."""
        return {str(file): syntax(file).signature for file in sorted(self.files)}

    def _follow(self, name: str, importer: str, beside: Path | None) -> list[_Module]:
        """The files behind a name. Of another installed library, only the version counts."""
        top = name.partition(".")[0]
        if not top or top in sys.stdlib_module_names or f"{name}.".startswith(BOOKKEEPING):
            return []
        found = _modules(name, beside)
        is_own = top in ("shillbench", importer.partition(".")[0])
        if is_own or (found and not is_installed(found[0][0])):
            return found
        self.libraries |= {top, *_BACKENDS.get(top, [])}
        return []


def _imported_names(file: Path, package: str) -> list[str]:
    parts = package.split(".")
    return [
        ".".join(filter(None, [*(parts[: len(parts) - level + 1] if level else []), name]))
        for level, name in syntax(file).imports
    ]


@cache
def _modules(name: str, beside: Path | None) -> list[_Module]:
    """The source files that importing a name runs. Nothing is imported."""
    top, *rest = name.split(".")
    spec = find_spec(top) or PathFinder.find_spec(top, [str(beside)] if beside else [])
    found, dotted = [], top
    while spec:
        folders = list(spec.submodule_search_locations or [])
        if spec.origin and spec.origin.endswith((".py", *EXTENSION_SUFFIXES)):
            found.append((Path(spec.origin), dotted if folders else dotted.rpartition(".")[0]))
        if not (rest and folders):
            break
        dotted = f"{dotted}.{rest[0]}"
        spec = PathFinder.find_spec(rest.pop(0), folders)
    return found


@cache
def reached(script: str, unused: tuple[str, ...], *components: str) -> tuple[str, Signatures]:
    """The digest of the code behind a script and its components, and its files' signatures."""
    found = Code()
    found.add(script, unused)
    for address in components:
        found.add(address)
    return found.digest(), found.signatures()


def forget() -> None:
    """Have the source files read again."""
    for remembering in (_modules, syntax, reached):
        remembering.cache_clear()
