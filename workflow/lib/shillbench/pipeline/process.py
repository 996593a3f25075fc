"""Set up the process that runs a job: its import path, threads, memory and output."""

import faulthandler
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# Imported modules live to the end, and searching them for garbage is a large part of a short job.
# So a script's first import leads here, and the collector is off until `prepare`.
if hasattr(sys.modules["__main__"], "snakemake"):
    gc.disable()


def prepare(call: Any, script: str) -> None:
    """Call it after the script's imports. `call` is Snakemake's description of the job."""
    # Snakemake adds the scripts' folder, where our dataset.py would be taken for a plug-in's own.
    # It also repeats site-packages, which numba and pydantic would search for plugins each time.
    sys.path[:] = [own for own in dict.fromkeys(sys.path) if not _holds_scripts(own, script)]
    if (cpus := call.resources.get("cpus_per_task") or 0) > call.threads:
        _use_threads(cpus)
    gc.freeze()
    gc.enable()
    # Once it has freed a block this large, glibc reuses smaller ones in place of mapping each anew
    # (see M_MMAP_THRESHOLD in mallopt(3)). That halves the page faults of a small cell.
    bytes(31 << 20)


@contextmanager
def printing_to(log: str) -> Iterator[None]:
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


def thread_variables(count: int) -> dict[str, str]:
    """The environment variables from which libraries take their number of threads."""
    names = ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")
    return {f"{name}_NUM_THREADS": str(count) for name in names}


def _holds_scripts(folder: str, script: str) -> bool:
    return os.path.basename(folder) == "scripts" and os.path.exists(f"{folder}/{script}")


def _use_threads(count: int) -> None:
    """Do for the processors that Slurm allotted what Snakemake does for a job's `threads`."""
    from threadpoolctl import threadpool_limits

    os.environ.update(thread_variables(count))
    threadpool_limits(count)  # For the libraries that are loaded already.
