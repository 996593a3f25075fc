"""Run contract checks on a plug-in, and turn whatever it raises into a message."""

import sysconfig
import traceback
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import ValidationError

from shillbench.core.errors import InputError


def faults_in(cases: Iterable[tuple[str, Iterator[str]]]) -> list[str]:
    """Each distinct message that the checks yield or raise, prefixed by its first case's name."""
    faults: dict[str, str] = {}
    for case, check in cases:
        try:
            found = list(check)
        except InputError as error:
            found = [str(error)]
        except Exception as error:  # A plug-in's code can raise anything.
            found = [_described(error)]
        for fault in found:
            faults.setdefault(fault, f"{case}: {fault}")
    return list(faults.values())


def _described(error: Exception) -> str:
    """An error, with the last line of the user's own code that it passed through."""
    libraries = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    libraries.append(str(Path(__file__).parent.parent))
    places = [
        f" ({frame.filename}, line {frame.lineno})"
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).is_file()
        and not any(map(Path(frame.filename).is_relative_to, libraries))
    ]
    place = places[-1] if places else ""
    if isinstance(error, ValidationError) and error.errors()[0]["type"] == "frozen_instance":
        return f"It assigns to `self`{place}, which is frozen. Return what it learns instead."
    return f"It raised {type(error).__name__}: {error}{place}"
