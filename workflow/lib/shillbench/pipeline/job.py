"""The script's side of a job: outputs that appear whole, a receipt, and the cause of a failure."""

import gc
import os
import shutil
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeVar

from shillbench.core.errors import InputError
from shillbench.core.withheld import redacted, revealed, runs_user_code
from shillbench.pipeline import environment, folders, process, receipts
from shillbench.pipeline.digests import digest, read_record, text_digest, unique_name
from shillbench.pipeline.fork_client import NEEDS_NEW_PROCESS

if TYPE_CHECKING:
    from shillbench.pipeline.watch import Watch

Loaded = TypeVar("Loaded")

FAILED = "\nThis job failed:\n"
"""Stands in a job's log between what the job printed and the cause of its failure.

The logger plugin, which cannot import it, has a copy.
"""


@dataclass(frozen=True)
class Job:
    """What a script works with."""

    spec: receipts.JobSpec
    secrets: dict[str, str]
    wildcards: Any
    input: Any
    output: SimpleNamespace
    """A `Path` for each named output. It is moved into place when the job has succeeded."""
    scratch: Path
    earlier_receipt: dict[str, Any]
    checksums: dict[str, str | None]
    """Of its inputs and the user's files, when it began."""
    watch: "Watch | None"
    folders: dict[str, Path] = field(default_factory=dict)
    began_in: Path = field(default_factory=Path.cwd)
    adopted: list[receipts.Used] = field(default_factory=list)

    @property
    def settings(self) -> dict[str, Any]:
        return self.spec["settings"]

    def optional(self, name: str, load: Callable[[str], Loaded]) -> Loaded | None:
        """Load an input that only some jobs of the rule have."""
        return load(str(path)) if (path := self.input.get(name)) else None

    def tuning(self) -> dict[str, Any] | None:
        """What `tune` found for the job's model, if that is tuned."""
        found: dict[str, Any] | None = revealed(self.optional("tuned", read_record), self.secrets)
        return found

    def folder(self, destination: str) -> Path:
        """A new path, for a folder whose files join those in `destination` if the job succeeds."""
        folders.remember_released(self.spec, destination, self.earlier_receipt)
        return self.folders.setdefault(destination, self.scratch / unique_name())

    def used(self) -> receipts.Used:
        """What its plug-ins and commands have used. Fails if an input or the code was edited."""
        with chdir(self.began_in):
            used = self.watch.used() if self.watch else {}
            edited = [path for path, then in self.checksums.items() if self._checksum(path) != then]
            _refuse_edits(self.spec, edited)
        for earlier in self.adopted:
            for kind, states in earlier.items():
                used[kind] = states | used.get(kind, {})
        return used

    def state(self) -> dict[str, Any]:
        """All that its work so far rests on."""
        return {"basis": self._basis(), "used": self.used()}

    def adopt(self, states: list[dict[str, Any]]) -> bool:
        """Whether an unfinished run's work still holds. If so, the receipt will cover its files."""
        holds = all(state["basis"] == self._basis() for state in states) and not any(
            receipts.first_change(self.spec, state["used"], self._checksum) for state in states[-1:]
        )
        self.adopted.extend(state["used"] for state in states[-1:] if holds)
        return holds

    def _basis(self) -> str:
        return text_digest([self.spec["fingerprint"], list(self.checksums.values())])

    def _checksum(self, path: str) -> str | None:
        return digest(path, self.spec["cache"])


@contextmanager
def running(script: dict[str, Any]) -> Iterator[Job]:
    """Run the body of a script, given its globals, where Snakemake has described the call."""
    call, secrets = script["snakemake"], environment.take()
    spec: receipts.JobSpec = call.params.spec
    spec["settings"] = revealed(spec["settings"], secrets)
    if script.get("is_forked") and _needs_new_process(spec, call.threads):
        sys.exit(NEEDS_NEW_PROCESS)
    process.prepare(call, Path(spec["script"]).name)
    try:
        with process.printing_to(call.log[0]), _receipted(call, spec, secrets) as job:
            yield job
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except Exception as error:
        expected = isinstance(error, InputError | OSError | MemoryError)
        cause = f"{str(error) or 'Out of memory.'}\n" if expected else traceback.format_exc()
        cause = redacted(cause, spec["settings"])
        try:
            with open(call.log[0], "a", encoding="utf-8", errors="replace") as log:
                log.write(FAILED + cause)
        except OSError:  # As on a full disk.
            sys.exit(f"shillbench: {cause}")
        sys.exit(1)
    gc.freeze()  # Or Python's exit would search all that the job has made for garbage.


@contextmanager
def _receipted(call: Any, spec: receipts.JobSpec, secrets: dict[str, str]) -> Iterator[Job]:
    checksum = partial(digest, cache=spec["cache"])
    earlier = read_record(receipts.path_of(spec)) or {}
    receipts.path_of(spec).unlink(missing_ok=True)
    read = spec["inputs"] + receipts.named_files(spec["settings"])
    checksums = {path: checksum(path) for path in read}
    # Other jobs of this run have seen the user's files, and the code, as they were when it began.
    first = read_record(receipts.first_checksums(spec["cache"])) or {}
    _refuse_edits(spec, [path for path, now in checksums.items() if first.get(path, now) != now])
    scratch = Path(spec["cache"], "partial", unique_name()).absolute()
    outputs = {name: scratch / name / Path(path).name for name, path in call.output.items()}
    try:
        for path in outputs.values():
            path.parent.mkdir(parents=True)
        given = call.wildcards, call.input, SimpleNamespace(**outputs)
        watch = _watch(spec, checksum, earlier)
        job = Job(spec, secrets, *given, scratch, earlier, checksums, watch)

        yield job

        os.chdir(job.began_in)  # A plug-in may have left it.
        used = job.used()
        for destination, made in job.folders.items():
            checksums |= folders.fill(spec, made, destination)
        for name, path in outputs.items():
            checksums[str(call.output[name])] = checksum(path)
            path.replace(call.output[name])
        receipts.record(spec, checksums, used)
        receipts.progress_path(spec).unlink(missing_ok=True)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _needs_new_process(spec: receipts.JobSpec, threads: int) -> bool:
    """The fork server has loaded its libraries for one thread, and our code as it was then.

    The user's code may count on a usual process, such as for its exit handlers.
    """
    return threads > 1 or receipts.sources_touched(spec) or bool(_user_code(spec))


def _user_code(spec: receipts.JobSpec) -> list[dict[str, Any]]:
    """The plug-ins and commands that a job runs. The provenance merely lists them."""
    settings = {key: value for key, value in spec["settings"].items() if key != "provenance"}
    return list(filter(runs_user_code, receipts.components(settings)))


def _watch(
    spec: receipts.JobSpec, checksum: receipts.Checksum, earlier: dict[str, Any]
) -> "Watch | None":
    if not (components := _user_code(spec)):
        return None
    from shillbench.pipeline.watch import Watch  # Slow to import, and most jobs do without.

    return Watch(spec, components, checksum, earlier.get("used", {}))


def _refuse_edits(spec: receipts.JobSpec, files: list[str]) -> None:
    if files or receipts.code_changed(spec):
        raise InputError(f"{', '.join(files) or 'The code'} changed during the run. Run again.")
