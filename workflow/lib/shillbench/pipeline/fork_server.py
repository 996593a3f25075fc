"""A process that imports the libraries once, and forks itself for each job of a local run.

Imports are half of a small job's time. Each job still has a process of its own. Where the server
cannot be reached, as when its socket's path is too long, the client starts the job as usual.
"""

import atexit
import gc
import marshal
import os
import runpy
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import wait
from multiprocessing.context import ForkProcess
from typing import IO, cast

from shillbench.pipeline import fork_client, process

PRELOADED = (
    "numpy.random",
    "snakemake.script",
    "shillbench.attacks.shared.forge",
    "shillbench.attacks.shared.stored",
    "shillbench.config.recipe",
    "shillbench.evaluation.seeds",
    "shillbench.graph.features",
    "shillbench.pipeline.progress",
)
"""What the many jobs of a sweep, `forge` and `cell`, import."""


def start() -> list[str]:
    """Start a server that ends with this process. Returns the words to put before a command."""
    folder = tempfile.mkdtemp(prefix="shillbench-")  # No other user can open it.
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    address, (watched, held) = os.path.join(folder, "socket"), os.pipe()
    server = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, address, str(watched)],
        env=os.environ | process.thread_variables(1),
        pass_fds=[watched],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    os.close(watched)
    atexit.register(server.wait)
    atexit.register(os.close, held)  # The last to be registered is called first.
    with cast(IO[bytes], server.stdout) as listening:
        listening.read()
    return [sys.executable, "-I", "-S", fork_client.__file__, address]


def serve(address: str, pipe: int) -> None:
    """Fork for each request until the pipe's other end is closed, and then wait for the jobs."""
    jobs: dict[socket.socket, ForkProcess] = {}
    try:
        with socket.create_server(address, family=socket.AF_UNIX, backlog=socket.SOMAXCONN) as own:
            os.dup2(2, 1)  # The end of standard output says that the socket is listening.
            _preload()
            while True:
                ready = wait([pipe, own, *jobs, *(job.sentinel for job in jobs.values())])
                if pipe in ready:
                    return
                for client, job in list(jobs.items()):
                    if client in ready:  # It sends nothing more, so it has been killed.
                        job.kill()
                    if client in ready or job.sentinel in ready:
                        _answer(client, jobs.pop(client))
                if own in ready:
                    jobs |= _accept(own)
    finally:
        for client, job in jobs.items():
            _answer(client, job)
        shutil.rmtree(os.path.dirname(address), ignore_errors=True)  # The run may have been killed.


def _preload() -> None:
    gc.disable()  # Until a job's `process.prepare`.
    for name in PRELOADED:
        import_module(name)
    import numpy as np

    from shillbench.data.ratings import Ratings
    from shillbench.models.shared.biases import Biases

    # numba sets up its runtime when it loads its first kernel.
    ids = np.array(["a"])
    Biases.of(Ratings.from_positions(ids, ids, [0], [0], [1]))
    gc.freeze()


def _accept(server: socket.socket) -> dict[socket.socket, ForkProcess]:
    """The next client and its job, unless it has ended before its request did."""
    client = server.accept()[0]
    try:
        with client.makefile("rb") as request:
            script, environment = marshal.load(request)
    except EOFError:
        return {}
    job = ForkProcess(target=_run, args=(server, script, environment))
    job.start()
    return {client: job}


def _answer(client: socket.socket, job: ForkProcess) -> None:
    job.join()
    with client, suppress(OSError):
        client.sendall(str(job.exitcode).encode())


def _run(server: socket.socket, script: str, environment: dict[str, str]) -> None:
    """A forked job prints only to its log. If it fails elsewhere, a new process shows why."""
    server.close()
    os.environ.clear()
    os.environ.update(environment)
    try:
        runpy.run_path(script, {"is_forked": True}, "__main__")
    except SystemExit as end:
        sys.exit(end.code if isinstance(end.code, int) else fork_client.NEEDS_NEW_PROCESS)
    except Exception:
        sys.exit(fork_client.NEEDS_NEW_PROCESS)


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]))
