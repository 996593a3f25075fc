"""Hear which files the user's own code opens, imports and lists, through Python's audit hook."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any
from urllib.parse import unquote, urlsplit

from shillbench.pipeline.syntax import renew_bytecode

_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND


class Opened:
    """Listens from when it is made. Python cannot remove a hook, so make one for a process."""

    def __init__(self, is_users: Callable[[Path], bool]) -> None:
        self._is_users = is_users
        self.read: dict[Path, bool] = {}
        """Whether each file was there when it was first asked for."""
        self.written: set[Path] = set()
        self.created: set[Path] = set()
        self.listed: set[Path] = set()
        self.commands: list[str] = []
        """The words of the processes that were started."""
        self.is_listening = True
        self._busy = threading.local()
        self._handlers: dict[str, Callable[..., None]] = {
            "open": self._on_open,
            "ctypes.dlopen": self._on_open,
            "sqlite3.connect": self._on_database,
            "import": lambda module, file, *_: self._on_open(file),  # Only compiled ones have one.
            "os.rename": lambda source, target, *_: self._on_write(absolute(target)),
            "os.listdir": self._on_listing,
            "os.scandir": self._on_listing,
            "subprocess.Popen": lambda program, words, *_: self._on_process(words),
            "os.system": self._on_process,
        }
        sys.addaudithook(self._hear)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in self._handlers and self.is_listening and not getattr(self._busy, "now", False):
            self._busy.now = True  # The handlers open files too.
            try:
                with suppress(OSError, TypeError, ValueError):  # Not a path, or no usable one.
                    self._handlers[event](*arguments)
            finally:
                self._busy.now = False

    def _on_open(self, name: Any, mode: Any = None, flags: int = 0) -> None:
        path = absolute(name)
        if flags & _WRITING:
            self._on_write(path)
            return
        if path.parent.name == "__pycache__" and path.suffix == ".pyc":
            path = Path(source_from_cache(str(path)))
        if path not in self.read and self._is_users(path) and (path.is_file() or not path.exists()):
            self.read[path] = path.exists()
            if path.suffix == ".py":
                renew_bytecode(path)

    def _on_write(self, path: Path) -> None:
        self.written.add(path)
        if not path.exists():
            self.created.add(path)

    def _on_database(self, name: Any) -> None:
        address = os.fsdecode(name)
        self._on_open(unquote(urlsplit(address).path) if address.startswith("file:") else address)

    def _on_listing(self, name: Any) -> None:
        """Python and libraries list folders to find modules, so only the user's calls count."""
        callers = (frame.f_code.co_filename for frame in _frames(sys._getframe(2)))
        caller = next(file for file in callers if not _lists_for_its_caller(file))
        if os.path.isfile(caller) and self._is_users(absolute(caller)):
            self.listed |= set(filter(self._is_users, [absolute(name or ".")]))

    def _on_process(self, words: Any) -> None:
        for word in [words] if isinstance(words, str | bytes) else words:
            self.commands.append(os.fsdecode(word))


def absolute(name: Any) -> Path:
    return Path(os.path.abspath(os.fsdecode(name)))


def _frames(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


@cache
def _lists_for_its_caller(file: str) -> bool:
    """Whether a file is the standard library's os, glob or pathlib."""
    name = file.removeprefix(f"{os.path.dirname(os.__file__)}/").removeprefix("<frozen ")
    return name.startswith(("os.py", "os>", "glob.py", "pathlib"))
