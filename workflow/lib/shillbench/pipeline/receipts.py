"""The one rule for when a job is out of date.

A job that finishes leaves a receipt: a fingerprint of its settings, code and library versions, its
list of inputs, the checksum of each file that it read or wrote, and what a plug-in or a command
turned out to use. It is up to date while all of those still hold.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict

from shillbench.core.components import is_component
from shillbench.core.errors import InputError
from shillbench.pipeline.digests import read_record, signature, text_digest, write_record

RESULTS = "{results}/"
"""Stands for the results folder in receipts, so that the folder can be moved."""
EDITED = "edited during the job"
"""Recorded in place of a file's state, so that the job runs again."""
REASONS = (
    "never-finished",
    "settings-changed",
    "code-or-library-changed",
    "environment-changed",
    "set-of-inputs-changed",
    "file-changed",
)

Checksum = Callable[[str], str | None]
Kind = Literal["files", "opened", "created", "sources", "folders", "libraries"]
"""A job's declared files; then what the user's code used: data, Python, listings, libraries."""
Used = dict[Kind, dict[str, Any]]
"""The `state` of each thing, by its kind and its name."""


class JobSpec(TypedDict):
    """What the main process tells a job."""

    name: str
    settings: dict[str, Any]
    script: str
    unused: tuple[str, ...]
    """Packages that the script imports only for an input which this job does not have."""
    inputs: list[str]
    results: str
    cache: str
    fingerprint: dict[str, str]
    """A digest of each of the things, other than files, that the job's outputs rest on."""
    sources: dict[str, list[int] | None]
    """The signature of each source file when the fingerprint was taken."""


class Rerun(NamedTuple):
    """Why a job has to run."""

    reason: str
    """One of `REASONS`."""
    file: str = ""


def job_spec(
    name: str,
    settings: dict[str, Any],
    script: str,
    inputs: list[str],
    results: str,
    cache: str,
    unused: tuple[str, ...] = (),
    environment: str = "",
) -> JobSpec:
    """`environment` is a digest of the job's conda environment."""
    code, sources = _code(script, unused, settings)
    # The keys are not sorted: a job can see their order, so a new order may give a new result.
    text = json.dumps(settings).replace(json.dumps(f"{results}/")[:-1], f'"{RESULTS}')
    return {
        "name": name,
        "settings": settings,
        "script": script,
        "unused": unused,
        "inputs": inputs,
        "results": results,
        "cache": cache,
        "fingerprint": {
            "settings": text_digest(text),
            "code-or-library": code,
            "environment": environment,
        },
        "sources": sources,
    }


def path_of(spec: JobSpec) -> Path:
    """Where the job's receipt is."""
    return Path(spec["cache"], "receipts", f"{spec['name']}.json")


def progress_path(spec: JobSpec) -> Path:
    """Where a job that has not finished keeps what it has done."""
    return Path(spec["cache"], "progress", f"{spec['name']}.jsonl")


def why_rerun(spec: JobSpec, checksum: Checksum) -> Rerun | None:
    """None if the job's receipt holds."""
    receipt = read_record(path_of(spec))
    if not receipt:
        return Rerun("never-finished")
    for part, now in spec["fingerprint"].items():
        if receipt.get(part) != now:
            return Rerun(f"{part}-changed")
    if receipt.get("inputs") != [portable(path, spec) for path in spec["inputs"]]:
        return Rerun("set-of-inputs-changed")
    states: Used = {"files": {_actual(path, spec): then for path, then in receipt["files"].items()}}
    return first_change(spec, states | receipt.get("used", {}), checksum)


def first_change(spec: JobSpec, used: Used, checksum: Checksum) -> Rerun | None:
    """None if all that a job used is still in the recorded state."""
    for kind, recorded in used.items():
        for name, then in recorded.items():
            try:
                now = state(kind, name, checksum)
                is_deleted_log = kind == "created" and now is None
                if (
                    now == then
                    or is_deleted_log
                    or (then != EDITED and _was_left_so(spec, name, now))
                ):
                    continue
            except OSError:  # The job will hit the same error, and report it.
                pass
            is_code = kind in ("sources", "libraries")
            return Rerun("code-or-library-changed" if is_code else "file-changed", name)
    return None


def state(kind: Kind, name: str, checksum: Checksum) -> Any:
    """What a receipt records of one of its files, folders, sources or libraries."""
    if kind == "libraries":
        from shillbench.pipeline.libraries import versions  # Slow to import, and rarely needed.

        return versions([name])[name]
    if kind == "folders":
        names = (entry.name for entry in Path(name).iterdir())
        return text_digest(sorted(own for own in names if not own.startswith((".", "__pycache__"))))
    if kind == "sources":
        from shillbench.pipeline.syntax import syntax

        with suppress(InputError):  # A script beside a command need not be valid.
            return syntax(Path(name).absolute()).digest
    return checksum(name)


def record(spec: JobSpec, checksums: Mapping[str, str | None], used: Used) -> None:
    """Leave the receipt of a job that has finished."""
    paths = {
        "inputs": [portable(path, spec) for path in spec["inputs"]],
        "files": {portable(path, spec): found for path, found in checksums.items()},
    }
    write_record(path_of(spec), spec["fingerprint"] | paths | {"used": used})


def left_by_job(spec: JobSpec, name: str) -> Path:
    """Where jobs note the state in which they left a file that they both use and change."""
    return Path(spec["cache"], "left", f"{text_digest(name)}.json")


def _was_left_so(spec: JobSpec, name: str, now: Any) -> bool:
    note = read_record(left_by_job(spec, name))
    return bool(note and note["state"] == now)


def first_checksums(cache: str) -> Path:
    """Where a run keeps the checksums that the user's files had when it began."""
    return Path(cache, "partial", "checksums.json")


def sources_touched(spec: JobSpec) -> bool:
    """Whether any source file has been written to since the job was planned."""
    return any(signature(file) != seen for file, seen in spec["sources"].items())


def code_changed(spec: JobSpec) -> bool:
    """Whether the code now differs from what the job was planned with. For its own process."""
    if not sources_touched(spec):
        return False
    from shillbench.pipeline.code import forget

    forget()
    now, _ = _code(spec["script"], spec["unused"], spec["settings"])
    return now != spec["fingerprint"]["code-or-library"]


def named_files(settings: Any) -> list[str]:
    """The user's files that settings list, at any depth, under the key `files`."""
    lists = (part["files"] for part in _dicts(settings) if isinstance(part.get("files"), list))
    return [file for files in lists for file in files if isinstance(file, str)]


def components(settings: Any) -> list[dict[str, Any]]:
    """Each `Component` in settings, at any depth."""
    return list(filter(is_component, _dicts(settings)))


def portable(path: str, spec: JobSpec) -> str:
    """A path as a receipt spells it."""
    return _swap(path, f"{spec['results']}/", RESULTS)


def _actual(path: str, spec: JobSpec) -> str:
    return _swap(path, RESULTS, f"{spec['results']}/")


def _swap(path: str, old: str, new: str) -> str:
    return new + path.removeprefix(old) if path.startswith(old) else path


def _code(
    script: str, unused: tuple[str, ...], settings: dict[str, Any]
) -> tuple[str, dict[str, list[int] | None]]:
    from shillbench.pipeline.code import reached  # Slow to import, and jobs rarely need it.

    return reached(script, unused, *sorted({part["use"] for part in components(settings)}))


def _dicts(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _dicts(inner)
