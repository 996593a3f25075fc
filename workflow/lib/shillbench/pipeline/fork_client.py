"""Stands before a job's command, `python SCRIPT`, and asks the fork server to run the script.

    python -I -S fork_client.py SOCKET python SCRIPT

It starts once for each job, so it imports as little as it can.
"""

import marshal
import os
import socket
import sys

NEEDS_NEW_PROCESS = 75
"""The exit status with which a forked job has the client run the command after all."""
KILLED = 137


def ask(address: str, script: str) -> int:
    """Send the script's path and the environment, and wait for the job's exit status."""
    try:
        with socket.socket(socket.AF_UNIX) as server:
            server.connect(address)
            server.sendall(marshal.dumps((script, dict(os.environ))))
            return (server.recv(1) or [KILLED])[0]
    except OSError:  # No process has read the request.
        return NEEDS_NEW_PROCESS


if __name__ == "__main__":
    address, python, script = sys.argv[1:]
    if (status := ask(address, script)) == NEEDS_NEW_PROCESS:
        os.execvp(python, [python, script])
    os._exit(status)
