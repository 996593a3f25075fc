"""The script's side of a job: outputs that appear whole, a receipt, and the cause of a failure."""

import faulthandler
import gc
import os
import shutil
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

from shillbench.core.errors import InputError
from shillbench.pipeline import receipts
from shillbench.pipeline.digests import digest, read_record, unique_name

Loaded = TypeVar("Loaded")

FAILED = "\nThis job failed:\n"
"""Stands in a job's log between what the job printed and the cause of its failure."""


@dataclass(frozen=True)
class Job:
    """What a script works with."""

    settings: dict[str, Any]
    wildcards: Any
    input: Any
    output: SimpleNamespace
    """A `Path` for each named output. It is moved into place when the job has succeeded."""

    def optional(self, name: str, load: Callable[[str], Loaded]) -> Loaded | None:
        """Load an input that only some jobs of the rule have."""
        return load(str(path)) if (path := self.input.get(name)) else None


@contextmanager
def running(script: dict[str, Any]) -> Iterator[Job]:
    """Run the body of a script, given its globals, where the workflow has described the call."""
    call = script["snakemake"]
    # Imported modules live to the end. Searching them for garbage is a large part of a short job.
    gc.freeze()
    try:
        with _printing_to(call.log[0]), _receipted(call) as job:
            yield job
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except Exception as error:
        expected = isinstance(error, InputError | OSError | MemoryError)
        cause = f"{str(error) or 'Out of memory.'}\n" if expected else traceback.format_exc()
        try:
            with open(call.log[0], "a", encoding="utf-8", errors="replace") as log:
                log.write(FAILED + cause)
        except OSError:  # As on a full disk.
            sys.exit(f"shillbench: {cause}")
        sys.exit(1)
    gc.freeze()


@contextmanager
def _receipted(call: Any) -> Iterator[Job]:
    order: receipts.Order = call.params.order
    Path(order["receipt"]).unlink(missing_ok=True)
    inputs = [str(path) for path in call.input if not path.endswith(receipts.SIGNAL)]
    read = inputs + receipts.named_files(order["settings"])
    checksums = {path: digest(path, order["cache"]) for path in read}
    # Other jobs of this run have seen the users' files, and the code, as they were when it began.
    first = read_record(receipts.first_checksums(order["cache"])) or {}
    _refuse_edits(order, [path for path, now in checksums.items() if first.get(path, now) != now])
    scratch = Path(order["cache"], "partial", unique_name())
    partial = {name: scratch / name / Path(path).name for name, path in call.output.items()}
    try:
        for path in partial.values():
            path.parent.mkdir(parents=True)

        yield Job(order["settings"], call.wildcards, call.input, SimpleNamespace(**partial))

        changed = [path for path, then in checksums.items() if digest(path, order["cache"]) != then]
        _refuse_edits(order, changed)
        for name, path in partial.items():
            checksums[str(call.output[name])] = digest(path, order["cache"])
            path.replace(call.output[name])
        receipts.record(order, inputs, checksums)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _refuse_edits(order: receipts.Order, files: list[str]) -> None:
    if files or receipts.code_changed(order):
        raise InputError(f"{', '.join(files) or 'The code'} changed during the run. Run again.")


@contextmanager
def _printing_to(log: str) -> Iterator[None]:
    """The main process shows what is in the log, so a job's words reach it from any machine."""
    before = {stream: os.dup(stream.fileno()) for stream in (sys.stdout, sys.stderr)}
    with open(log, "wb") as file:
        for stream in before:
            stream.reconfigure(encoding="utf-8", line_buffering=True)  # type: ignore[union-attr]
            os.dup2(file.fileno(), stream.fileno())
    faulthandler.enable()
    try:
        yield
    finally:
        for stream, original in before.items():
            try:
                stream.flush()
            finally:
                os.dup2(original, stream.fileno())
