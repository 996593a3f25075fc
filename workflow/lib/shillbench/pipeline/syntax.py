"""A Python file without its comments, docstrings and formatting: its digest and its imports."""

import ast
import compileall
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any, NamedTuple

from shillbench.core.errors import InputError
from shillbench.pipeline.digests import signature

_IGNORED_FIELDS = ("ctx", "kind", "type_comment", "type_ignores")
_BLOCKS = ("body", "orelse", "finalbody")
_NOTED = {ast.Import, ast.ImportFrom, ast.JoinedStr, ast.Constant}


class Syntax(NamedTuple):
    """Of a file that is not Python, only the digest of its bytes."""

    signature: list[int] | None
    """From just before the file was read."""
    digest: str
    imports: list[tuple[int, str]]
    """Each with its number of leading dots. Those for type checkers alone are left out."""
    strings: list[str]


@cache
def syntax(file: Path) -> Syntax:
    """Raises `InputError` if the file cannot be parsed."""
    seen = signature(file)
    if file.suffix != ".py":
        return Syntax(seen, sha256(file.read_bytes()).hexdigest(), [], [])
    renew_bytecode(file)
    try:
        tree = ast.parse(file.read_bytes(), file)
    except SyntaxError as error:
        raise InputError(f"{file}, line {error.lineno}: {error.msg}.") from None
    found = Syntax(seen, "", [], [])
    return found._replace(digest=sha256(ascii(_flattened(tree, found)).encode()).hexdigest())


def _flattened(tree: ast.AST, found: Syntax) -> list[Any]:
    """The tree as a list of tokens, breadth first. Notes the imports and strings on the way.

    ast.dump and ast.unparse both change between Python versions, and recurse too deeply for a long
    sum. Empty fields, which new versions add, are left out.
    """
    tokens: list[Any] = []
    ahead: list[Any] = [tree]
    for node in ahead:
        kind: Any = type(node)
        if not isinstance(node, ast.AST):
            tokens.append([node])
            continue
        if kind in _NOTED:
            _note(node, found)
        tokens.append(kind.__name__)
        for name in _fields(kind):
            if type(value := getattr(node, name)) is list:
                if value and (name in _BLOCKS or kind is ast.JoinedStr):
                    value = [each for each in value if not _is_idle(each, node)]
                if value:
                    tokens += name, len(value)
                    ahead += value
            elif value is not None:
                tokens.append(name)
                ahead.append(value)
    return tokens


@cache
def _fields(kind: Any) -> list[str]:
    return [name for name in kind._fields if name not in _IGNORED_FIELDS]


def _is_idle(node: Any, parent: ast.AST) -> bool:
    """Whether it is a docstring, a block for type checkers, or an empty part of an f-string."""
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    if isinstance(node, ast.If):
        return getattr(node.test, "id", "") == "TYPE_CHECKING" and not node.orelse
    return isinstance(parent, ast.JoinedStr) and getattr(node, "value", None) == ""


def _note(node: ast.AST, found: Syntax) -> None:
    if isinstance(node, ast.Import):
        found.imports.extend((0, alias.name) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        names = (".".join(filter(None, [node.module, alias.name])) for alias in node.names)
        found.imports.extend((node.level, name) for name in names)
    elif isinstance(node, ast.JoinedStr):
        parts = (own.value if isinstance(own, ast.Constant) else "{}" for own in node.values)
        found.strings.append("".join(map(str, parts)).removeprefix("{}/"))
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        found.strings.append(node.value)


def renew_bytecode(file: Path) -> None:
    """Python would trust the old one after an edit that kept the file's size and second."""
    with suppress(OSError):
        if Path(cache_from_source(str(file))).stat().st_ctime_ns < file.stat().st_ctime_ns:
            compileall.compile_file(file, force=True, quiet=2)
