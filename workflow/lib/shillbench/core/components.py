"""Find attacks, models and detectors by name, and carry their settings to the jobs."""

import ast
import importlib
import importlib.util
import inspect
import math
import os
import pkgutil
import re
import sys
from collections.abc import Mapping
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, TypedDict, TypeVar, cast

from pydantic import SecretStr
from pydantic_core import to_jsonable_python

from shillbench.core.errors import InputError
from shillbench.core.settings import Settings

Kind = TypeVar("Kind", bound=Settings)

_FOLDERS: list[Path] = []
"""Where plug-ins' own modules are looked for, in order."""


class Component(TypedDict):
    """An attack, model or detector as plain data. Its code and files decide when a job reruns."""

    use: str
    """`package.module:Class` or `file.py:Class`."""
    settings: dict[str, Any]
    files: list[str]


def is_component(value: Any) -> bool:
    """Whether a piece of plain data is a `Component`."""
    return isinstance(value, dict) and value.keys() == Component.__annotations__.keys()


def is_plug_in(component: Mapping[str, Any]) -> bool:
    """Whether a component's class is the user's own."""
    source = component["use"].rpartition(":")[0]
    return source.endswith(".py") or not source.startswith("shillbench.")


def describe(instance: Settings, use: str, values: dict[str, Any]) -> Component:
    """The plain form of a component that was made from `values`, with the class at `use`."""
    files = [os.path.expanduser(file) for file in instance.files()]
    if is_plug_in({"use": use}):
        return {"use": use, "settings": _as_given(instance, values), "files": files}
    return {"use": use, "settings": instance.model_dump(mode="json"), "files": files}


def _as_given(instance: Settings, values: dict[str, Any]) -> dict[str, Any]:
    """The values as the config has them, and the plain defaults.

    pydantic's own dump would mask a `SecretStr`, drop an excluded field and run a validator twice.
    """
    settings = {}
    for key, name in zip(instance.names(), type(instance).model_fields, strict=True):
        value = getattr(instance, name)
        if name not in instance.model_fields_set:
            if isinstance(value, str | int) or is_component(value) or _is_finite(value):
                settings[key] = value
        elif key in values:
            given, text = values[key], isinstance(value, str | SecretStr)
            # A number that stands for text becomes text, since only text is withheld.
            given = str(given) if text and isinstance(given, int | float) else given
            settings[key] = value if is_component(value) else to_jsonable_python(given)
    return values | settings


def _is_finite(value: Any) -> bool:
    return isinstance(value, float) and math.isfinite(value)


def build(component: Component, base: type[Kind], changes: dict[str, Any] | None = None) -> Kind:
    """The attack, model or detector that `describe` was given, with some settings changed."""
    values = component["settings"] | (changes or {})
    return cast(Kind, _class_at(component["use"]).model_validate(values))


def built_in(base: type[Kind]) -> dict[str, type[Kind]]:
    """Every built-in kind of `base`, by its name in a config."""
    folder = Path(inspect.getfile(base)).parent
    names = (module.name for module in pkgutil.iter_modules([str(folder)]))
    return {name: found for name in names if (found := _built_in(name, base))}


def locate(use: str, base: type[Kind], where: str) -> tuple[type[Kind], str] | None:
    """The class that a config's `use` means, and its full address. None for an unknown name."""
    if ":" not in use:
        if "." in use:
            raise InputError(
                f'{where}: {use} names no class. Write "file.py:Class" or "module:Class".'
            )
        found = _built_in(use, base)
        return (found, f"{found.__module__}:{found.__name__}") if found else None
    try:
        plug_in = _class_at(use)
    except Exception as error:  # Importing a plug-in runs the user's code.
        raise InputError(f"{where}: cannot load {use}: {type(error).__name__}: {error}") from None
    if not (isinstance(plug_in, type) and issubclass(plug_in, base)):
        raise InputError(f"{where}: {use} must be a subclass of {base.__module__}.{base.__name__}.")
    if inspect.isabstract(plug_in):
        missing = ", ".join(sorted(plug_in.__abstractmethods__))
        raise InputError(f"{where}: {use} must define {missing}.")
    if plug_in.__init__ is not Settings.__init__:
        raise InputError(
            f"{where}: {use} has an __init__. Make each setting a field: `k: int = 3`."
        )
    return plug_in, use


def _built_in(name: str, base: type[Kind]) -> type[Kind] | None:
    module = f"{base.__module__.rpartition('.')[0]}.{name}"
    if not re.fullmatch("[a-z][a-z0-9_]*", name) or not importlib.util.find_spec(module):
        return None
    found = getattr(importlib.import_module(module), name.title().replace("_", ""), None)
    usable = isinstance(found, type) and issubclass(found, base) and not inspect.isabstract(found)
    return found if usable else None


def _class_at(address: str) -> Any:
    source, _, name = address.rpartition(":")
    if not is_plug_in({"use": address}):
        return getattr(importlib.import_module(source), name)
    # Only some ways of starting Python look in the current folder, and a job's is not one.
    _import_from(Path.cwd())
    # A dry run must leave no __pycache__ among the user's files.
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        if source.endswith(".py"):
            return getattr(_run(Path(source).expanduser().resolve()), name)
        return getattr(importlib.import_module(source), name)
    finally:
        sys.dont_write_bytecode = before


@cache
def _run(file: Path) -> ModuleType:
    """Import a plug-in's file, which may import the modules beside it."""
    # Python trusts a .pyc whose source has the same size and second, and would miss a quick edit.
    module = ModuleType(f"plug_in_{len(sys.modules)}_{file.stem}")
    module.__file__ = str(file)
    code = compile(file.read_bytes(), file, "exec")
    sys.modules[module.__name__] = module
    _import_from(file.parent)
    _refuse_namesakes(file, file.parent, {file})
    exec(code, module.__dict__)
    return module


def _import_from(folder: Path) -> None:
    if folder not in _FOLDERS:
        _FOLDERS.append(folder)
        sys.path.append(str(folder))


def _refuse_namesakes(file: Path, folder: Path, seen: set[Path]) -> None:
    """Python has one module of each name, so a plug-in could silently get another's `utils`."""
    nodes = list(ast.walk(ast.parse(file.read_bytes(), file)))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    for name in sorted({name.partition(".")[0] for name in names} - {""}):
        own = PathFinder.find_spec(name, [str(folder)])
        if not (own and own.origin) or Path(own.origin) in seen:
            continue
        first = PathFinder.find_spec(name, list(map(str, _FOLDERS)))
        if first and first.origin != own.origin:
            raise ImportError(
                f"{first.origin} would be taken for {own.origin}. Rename one of them."
            )
        if own.origin.endswith(".py"):
            seen.add(Path(own.origin))
            _refuse_namesakes(Path(own.origin), folder, seen)
