"""The one rule for when a job is out of date.

A job that finishes leaves a receipt: a fingerprint of its settings, code and library versions, its
list of inputs, and the checksum of each file that it read or wrote. It is up to date while all of
those still hold.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypedDict

from shillbench.config.layout import Layout
from shillbench.pipeline.digests import read_record, signature, text_digest, write_record

RESULTS = "{results}/"
"""Stands for the results folder in receipts, so that the folder can be moved."""
SIGNAL = ".out_of_date"
"""Ends the name of the input through which the planner says that a job has to run."""


class Order(TypedDict):
    """What the planner tells a job."""

    settings: dict[str, Any]
    script: str
    results: str
    cache: str
    receipt: str
    fingerprint: dict[str, str]
    """A digest of each of the things, other than files, that the job's outputs rest on."""
    sources: dict[str, list[int] | None]
    """The signature of each source file when the fingerprint was taken."""


def order(
    settings: dict[str, Any], script: str, layout: Layout, name: str, environment: str = ""
) -> Order:
    """The order for the job called `name`. `environment` is a digest of its conda environment."""
    code, sources = _code(script, settings)
    # The keys are not sorted: a job can see their order, so a new order may give a new result.
    text = json.dumps(settings).replace(json.dumps(f"{layout.results}/")[:-1], f'"{RESULTS}')
    return {
        "settings": settings,
        "script": script,
        "results": layout.results,
        "cache": layout.cache,
        "receipt": f"{layout.cache}/receipts/{name}.json",
        "fingerprint": {
            "settings": text_digest(text),
            "code-or-library": code,
            "environment": environment,
        },
        "sources": sources,
    }


def named_files(settings: Any) -> list[str]:
    """The users' files that settings list, at any depth, under the key `files`."""
    lists = (part["files"] for part in _dicts(settings) if isinstance(part.get("files"), list))
    return [file for files in lists for file in files if isinstance(file, str)]


def objection(order: Order, inputs: list[str], checksum: Callable[[str], str | None]) -> str | None:
    """Why the job has to run, or None if its receipt holds."""
    receipt = read_record(Path(order["receipt"]))
    if not receipt:
        return "never-finished"
    for part, now in order["fingerprint"].items():
        if receipt.get(part) != now:
            return f"{part}-changed"
    if receipt.get("inputs") != [_portable(path, order) for path in inputs]:
        return "set-of-inputs-changed"
    for path, then in receipt["files"].items():
        try:
            if checksum(_swap(path, RESULTS, f"{order['results']}/")) != then:
                return "file-changed"
        except OSError:  # The job will meet the same error, and report it.
            return "file-unreadable"
    return None


def record(order: Order, inputs: list[str], checksums: Mapping[str, str | None]) -> None:
    """Leave the receipt of a job that has finished."""
    paths = {
        "inputs": [_portable(path, order) for path in inputs],
        "files": {_portable(path, order): found for path, found in checksums.items()},
    }
    write_record(Path(order["receipt"]), order["fingerprint"] | paths)


def first_checksums(cache: str) -> Path:
    """Where a run keeps the checksums that the users' files had when it began."""
    return Path(cache, "partial", "checksums.json")


def code_changed(order: Order) -> bool:
    """Whether the code now differs from what the order was given for. For the job's own process."""
    if all(signature(file) == seen for file, seen in order["sources"].items()):
        return False
    from shillbench.pipeline.code import forget

    forget()
    now, _ = _code(order["script"], order["settings"])
    return now != order["fingerprint"]["code-or-library"]


def _code(script: str, settings: dict[str, Any]) -> tuple[str, dict[str, list[int] | None]]:
    """The code of a script and of each `Component` that its settings load by name."""
    from shillbench.pipeline.code import reached  # Slow to import, and jobs rarely need it.

    used = {part["use"] for part in _dicts(settings) if part.keys() >= {"use", "settings"}}
    return reached(script, *sorted(used))


def _dicts(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _dicts(inner)


def _portable(path: str, order: Order) -> str:
    return _swap(path, f"{order['results']}/", RESULTS)


def _swap(path: str, old: str, new: str) -> str:
    return new + path.removeprefix(old) if path.startswith(old) else path
