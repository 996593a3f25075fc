"""A digest of the code that a job can reach: its modules' syntax and its libraries' versions."""

import ast
import compileall
import importlib.metadata
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from importlib.machinery import EXTENSION_SUFFIXES, PathFinder
from importlib.util import cache_from_source, find_spec
from pathlib import Path
from typing import NamedTuple

from shillbench.core.errors import InputError
from shillbench.pipeline.digests import signature

LIBRARY = Path(__file__).parent.parent
BOOKKEEPING = ("shillbench.pipeline.", "snakemake.")
"""These run jobs but compute nothing, so a change in them outdates no result."""
_BACKENDS = {"numba": ["llvmlite"], "altair": ["vl_convert"], "pandas": ["pyarrow"]}
"""Libraries that do another library's work without our importing them."""


@dataclass
class Code:
    """The source files and installed libraries that some entry points reach through imports."""

    files: set[Path] = field(default_factory=set)
    libraries: set[str] = field(default_factory=set)

    def add(self, address: str) -> None:
        """Add a script, `file.py:Class` or `package.module:Class`, with all that it imports."""
        source = address if address.endswith(".py") else address.rpartition(":")[0]
        if source.endswith(".py"):
            self._add_file(Path(source).resolve(), beside=Path(source).resolve().parent)
        else:
            self._add_module(source, beside=None, plug_in=True)

    def digest(self) -> str:
        """The same for any place of install, and for any comments and docstrings."""
        parts = sorted(f"{file.name} {_syntax(file).digest}" for file in self.files)
        return sha256(repr([parts, versions(self.libraries)]).encode()).hexdigest()

    def signatures(self) -> dict[str, list[int] | None]:
        """Each file's signature from just before it was read."""
        return {str(file): _syntax(file).signature for file in sorted(self.files)}

    def _add_file(self, file: Path, beside: Path | None, package: str = "") -> None:
        if file not in self.files:
            self.files.add(file)
            for level, name in _syntax(file).imports:
                parent = package.split(".")[: len(package.split(".")) - level + 1] if level else []
                module = ".".join(filter(None, [*parent, name]))
                own = module.partition(".")[0] == package.partition(".")[0]
                self._add_module(module, beside, plug_in=own)

    def _add_module(self, name: str, beside: Path | None, plug_in: bool) -> None:
        top = name.partition(".")[0]
        if not top or top in sys.stdlib_module_names or f"{name}.".startswith(BOOKKEEPING):
            return
        found = _files(name, beside)
        installed = any({"site-packages", "dist-packages"} & set(file.parts) for file, _ in found)
        if top != LIBRARY.name and not plug_in and (installed or not found):
            self.libraries |= {top, *_BACKENDS.get(top, [])}
        else:
            for file, package in found:
                self._add_file(file, beside, package)


def versions(libraries: set[str]) -> dict[str, list[str]]:
    """The installed versions of the libraries that have these import names."""
    return {name: _versions(name) for name in sorted(libraries)}


@cache
def _versions(name: str) -> list[str]:
    try:
        return [importlib.metadata.version(name)]
    except importlib.metadata.PackageNotFoundError:
        return sorted(map(importlib.metadata.version, _distributions().get(name, [])))


_distributions = cache(importlib.metadata.packages_distributions)


@cache
def _files(name: str, beside: Path | None) -> list[tuple[Path, str]]:
    """The source files that importing a name runs, each with its package. Nothing is imported."""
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


class _Syntax(NamedTuple):
    signature: list[int] | None
    digest: str
    imports: list[tuple[int, str]]
    """Each with its number of leading dots."""


@cache
def _syntax(file: Path) -> _Syntax:
    seen = signature(file)
    if file.suffix != ".py":
        return _Syntax(seen, sha256(file.read_bytes()).hexdigest(), [])
    _renew_bytecode(file)
    try:
        tree = ast.parse(file.read_bytes(), file)
    except SyntaxError as error:
        raise InputError(f"{file}, line {error.lineno}: {error.msg}.") from None
    imports = list(_strip(tree))
    # ast.dump differs between Python versions; ast.unparse does not.
    return _Syntax(seen, sha256(ast.unparse(tree).encode()).hexdigest(), imports)


def _renew_bytecode(file: Path) -> None:
    """Python would trust the old one after an edit that kept the file's size and second."""
    with suppress(OSError):
        if Path(cache_from_source(str(file))).stat().st_ctime_ns < file.stat().st_ctime_ns:
            compileall.compile_file(file, force=True, quiet=2)


def _strip(node: ast.AST) -> Iterator[tuple[int, str]]:
    """Remove the docstrings below a statement, and yield its imports."""
    if isinstance(node, ast.Import):
        yield from ((0, alias.name) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        for alias in node.names:
            yield node.level, ".".join(filter(None, [node.module, alias.name]))
    for name in ("body", "orelse", "finalbody", "handlers", "cases"):
        block = getattr(node, name, [])
        block[:] = [statement for statement in block if not _is_text(statement)]
        for statement in block:
            yield from _strip(statement)


def _is_text(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


@cache
def reached(*addresses: str) -> tuple[str, dict[str, list[int] | None]]:
    """The digest of the code behind some entry points, and the signatures of its files."""
    found = Code()
    for address in addresses:
        found.add(address)
    return found.digest(), found.signatures()


def forget() -> None:
    """Have the source files read again."""
    for remembering in (_files, _syntax, reached):
        remembering.cache_clear()
