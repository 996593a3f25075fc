"""Checksums of files and folders. A large file is read again only when it may have changed."""

import hashlib
import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

REMEMBER_FROM_BYTES = 1 << 20
SETTLED_NS = 2 * 10**9
"""A file written more recently than this could change again within one tick of its clock."""


def signature(path: Path | str) -> list[int] | None:
    """What changes whenever a file does. Unlike its date, its ctime cannot be set back."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns, status.st_ino, status.st_ctime_ns]


def digest(path: Path | str, cache: Path | str, remember: bool = True) -> str | None:
    """The SHA-256 of a file, or of all that is in a folder. None if there is no such thing.

    Without `remember`, nothing is written to `cache`.
    """
    path = Path(path)
    if not (seen := signature(path)):
        return None
    if path.is_dir():
        names = sorted(
            child.name for child in path.iterdir() if child.name != ".snakemake_timestamp"
        )
        return text_digest([[name, digest(path / name, cache, remember)] for name in names])
    if seen[0] < REMEMBER_FROM_BYTES or time.time_ns() - seen[-1] < SETTLED_NS:
        return _read(path)
    memo = Path(cache, "digests", text_digest(str(path.resolve())))
    remembered = read_record(memo)
    if remembered and remembered["signature"] == seen:
        return str(remembered["digest"])
    found = _read(path)
    if remember:
        with suppress(OSError):  # Results may be read-only, as when they are packed for a report.
            write_record(memo, {"signature": seen, "digest": found})
    return found


def text_digest(value: Any) -> str:
    """The SHA-256 of plain data."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def unique_name() -> str:
    """A name that no other process, on any machine, will pick."""
    return os.urandom(12).hex()


def _read(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_record(path: Path | str) -> Any:
    """A record of ours, or None if it is missing or damaged."""
    with suppress(FileNotFoundError, ValueError):
        return json.loads(Path(path).read_bytes())
    return None


def write_record(path: Path, value: Any) -> None:
    """Write a record whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{unique_name()}")
    try:
        partial.write_text(json.dumps(value), encoding="utf-8")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
