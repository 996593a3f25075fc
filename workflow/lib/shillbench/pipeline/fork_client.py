"""Stands before a job's command, `python SCRIPT`, and asks the fork server to run the script.

    python -I -S fork_client.py SOCKET python SCRIPT

It ends as the job does, and killing it ends the job. It starts once for each job, so it imports as
little as it can.
"""

import marshal
import os
import socket
import sys

NEEDS_NEW_PROCESS = 75
"""The exit status with which a forked job has the client run the command after all."""


def ask(address: str, script: str) -> int:
    """Send the script's path and the environment. Returns the exit status, or minus the signal."""
    try:
        with socket.socket(socket.AF_UNIX) as server:
            server.connect(address)
            server.sendall(marshal.dumps((script, dict(os.environ))))
            return int(server.recv(16) or NEEDS_NEW_PROCESS)
    except OSError:  # The server has ended, and so has any job that held this connection.
        return NEEDS_NEW_PROCESS


if __name__ == "__main__":
    address, python, script = sys.argv[1:]
    status = ask(address, script)
    if status == NEEDS_NEW_PROCESS:
        os.execvp(python, [python, script])
    if status < 0:
        os.kill(os.getpid(), -status)
    os._exit(status)
