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
from importlib import import_module
from select import select
from socketserver import ForkingMixIn, StreamRequestHandler, UnixStreamServer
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
    address = os.path.join(tempfile.mkdtemp(prefix="shillbench-"), "socket")  # Ours alone to open.
    watched, held = os.pipe()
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
    try:
        with _Server(address, _Job) as server:
            os.dup2(2, 1)  # The end of standard output says that the socket is listening.
            _preload()
            while pipe not in select([pipe, server.fileno()], [], [])[0]:
                server.handle_request()
                server.service_actions()
    finally:
        shutil.rmtree(os.path.dirname(address))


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


class _Server(ForkingMixIn, UnixStreamServer):
    request_queue_size = max_children = socket.SOMAXCONN  # Snakemake limits the jobs.


class _Job(StreamRequestHandler):
    server: _Server

    def handle(self) -> None:
        """In the forked process: run the client's script in the client's environment."""
        self.server.socket.close()
        script, environment = marshal.load(self.rfile)
        os.environ.clear()
        os.environ.update(environment)
        self.wfile.write(bytes([_exit_status(script)]))


def _exit_status(script: str) -> int:
    """A forked job prints only to its log. If it fails elsewhere, a new process shows why."""
    try:
        runpy.run_path(script, {"is_forked": True}, "__main__")
    except SystemExit as end:
        return end.code if isinstance(end.code, int) else fork_client.NEEDS_NEW_PROCESS
    except Exception:
        return fork_client.NEEDS_NEW_PROCESS
    return 0


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]))
