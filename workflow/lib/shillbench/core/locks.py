"""File locks that the system releases however their process ends."""

from pathlib import Path

from filelock import BaseFileLock, FileLock


def lock(path: Path | str, seconds: float) -> BaseFileLock:
    """Taking it raises `TimeoutError` after the wait, and `OSError` where flock is missing.

    By default filelock would fall back to a marker file there, which outlives a kill.
    """
    return FileLock(path, timeout=seconds, fallback_to_soft=False)
