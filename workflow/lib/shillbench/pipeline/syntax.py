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
    found, tokens = Syntax(seen, "", [], []), []
    # ast.dump and ast.unparse both change between Python versions, so the tree is spelled out here.
    # It takes no recursion, since a long sum or chain of elifs is a deep tree.
    ahead: list[Any] = [tree]
    while ahead:
        if isinstance(node := ahead.pop(), str):
            tokens.append(node)
        else:
            _note(node, found)
            ahead += reversed(_parts(node))
    return found._replace(digest=sha256(" ".join(tokens).encode()).hexdigest())


def _parts(node: ast.AST) -> list[ast.AST | str]:
    """A node as tokens and child nodes. Empty fields, which new versions add, are left out."""
    parts: list[ast.AST | str] = [type(node).__name__, "("]
    for name, value in ast.iter_fields(node):
        values = value if isinstance(value, list) else [value] * (value is not None)
        kept = [each for each in values if not _is_idle(each, node)]
        if kept and name not in _IGNORED_FIELDS:
            parts += [name, *(each if isinstance(each, ast.AST) else ascii(each) for each in kept)]
    return [*parts, ")"]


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
