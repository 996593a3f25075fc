"""Record what the user's own code opens and imports while a job runs, through an audit hook."""

import os
import sys
import sysconfig
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any
from urllib.parse import unquote, urlsplit

from shillbench.core.bundle import PACKAGE
from shillbench.core.components import is_plug_in
from shillbench.core.errors import InputError
from shillbench.pipeline import receipts
from shillbench.pipeline.libraries import installer_record, is_installed
from shillbench.pipeline.mentions import Mentions, texts
from shillbench.pipeline.syntax import syntax

_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_IN_PREFIX = ("bin", "lib", "share")
_SYSTEM: list[Path | str] = [
    *("/proc", "/sys", "/etc", "/bin", "/lib", "/usr/bin", "/usr/lib", "/usr/share"),
    *(f"{root}/{name}" for root in (sys.prefix, sys.base_prefix) for name in _IN_PREFIX),
    _STANDARD_LIBRARY,
    PACKAGE,
]


class Watch:
    """Starts to listen when it is made. Python cannot remove a hook, so make one for a process."""

    def __init__(self, spec: receipts.JobSpec, checksum: receipts.Checksum) -> None:
        self._spec, self._checksum = spec, checksum
        self._folder, self._began = Path.cwd(), time.time_ns()
        self._path_at_start = list(sys.path)
        self._read: dict[Path, Any] = {}
        """Each file's state when it was first opened."""
        self._written: set[Path] = set()
        self._listed: set[Path] = set()
        self._commands: list[str] = []
        self._busy = threading.local()
        self._listening = True
        sys.addaudithook(self._hear)

    def used(self, components: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
        """Stop, and give the state of all that was used, by kind, for the receipt."""
        self._listening = False
        os.chdir(self._folder)
        # A file that was read and is gone was some program's scratch file.
        read = {path: was for path, was in self._read.items() if path.exists() or was is None}
        modules = [path for path in read if path.suffix == ".py" and path.exists()]
        strings = [
            text for path in modules if not _is_faulty(path) for text in syntax(path).strings
        ]
        mentions = Mentions(self._is_mentionable, {path.parent for path in modules})
        plug_ins = [part["settings"] for part in components if is_plug_in(part)]
        commands = [part["settings"]["run"] for part in components if not is_plug_in(part)]
        mentions.add_data(strings + texts(plug_ins))
        mentions.add_command(self._commands + texts(commands))

        libraries, records = self._libraries(modules, strings + texts(plug_ins))
        # Nothing tells who changed a file that is only mentioned. Most likely the job did.
        named = [path for path in mentions.data if not self._changed(path)]
        files = {path: self._state(path) for path in (*named, *records)}
        files |= {
            path: "" if self._changed(path) else self._state(path) for path in mentions.scripts
        }

        used: dict[str, dict[str, Any]] = {"libraries": libraries}
        for path, was in (files | read).items():
            if path not in self._written:
                used.setdefault(_kind(path, was), {})[self._name(path)] = was
        for path in filter(Path.is_dir, self._listed):
            listing = receipts.state("folders", str(path), self._checksum)
            used.setdefault("folders", {})[self._name(path)] = listing
        return used

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _EVENTS and self._listening and not getattr(self._busy, "now", False):
            self._busy.now = True  # Taking a checksum opens files too.
            try:
                with suppress(OSError, TypeError, ValueError):  # Not a path, or no usable one.
                    _EVENTS[event](self, *arguments)
            finally:
                self._busy.now = False

    def _on_open(self, name: Any, mode: Any = None, flags: int = 0) -> None:
        path = _absolute(name)
        if flags & _WRITING:
            self._written.add(path)
            return
        if path.parent.name == "__pycache__" and path.suffix == ".pyc":
            path = Path(source_from_cache(str(path)))
        is_new = path not in self._read and path not in self._written
        if is_new and self._is_users(path) and (path.is_file() or not path.exists()):
            self._read[path] = self._state(path) if path.exists() else None

    def _on_database(self, name: Any) -> None:
        address = os.fsdecode(name)
        self._on_open(unquote(urlsplit(address).path) if address.startswith("file:") else address)

    def _on_import(self, module: str, file: str | None, *_: Any) -> None:
        self._on_open(file)  # Only a compiled module comes with its file.

    def _on_rename(self, source: Any, destination: Any, *_: Any) -> None:
        self._written.add(_absolute(destination))

    def _on_listing(self, name: Any) -> None:
        """Python and libraries list folders to find modules, so only the user's calls count."""
        callers = (frame.f_code.co_filename for frame in _frames(sys._getframe(2)))
        caller = next(file for file in callers if not _lists_for_its_caller(file))
        if os.path.isfile(caller) and self._is_users(_absolute(caller)):
            self._listed |= set(filter(self._is_users, [_absolute(name or ".")]))

    def _on_process(self, program: Any, words: Any, *_: Any) -> None:
        for word in [words] if isinstance(words, str | bytes) else words:
            self._commands.append(os.fsdecode(word))

    def _libraries(self, modules: list[Path], strings: list[str]) -> tuple[Any, list[Path]]:
        """The versions of the libraries that the modules name, or the records of their installs."""
        imports = [
            name for path in modules if not _is_faulty(path) for _, name in syntax(path).imports
        ]
        versions, records = {}, []
        for name in sorted(
            {text.partition(".")[0] for text in [*imports, *strings]} - {"shillbench"}
        ):
            file = getattr(sys.modules.get(name), "__file__", None)
            if file and is_installed(path := _absolute(file)):
                if any(map(path.is_relative_to, self._path_at_start)):
                    versions[name] = receipts.state("libraries", name, self._checksum)
                elif record := installer_record(path):
                    records.append(record)
        return versions, records

    def _is_users(self, path: Path) -> bool:
        is_ours = {".snakemake", "__pycache__"} & set(path.parts) or path in self._inputs()
        folders = [*_SYSTEM, self._folder / self._spec["cache"]]
        # Compiled kernels are kept in a folder of this name, under a digest.
        is_kernel = path.parent.parent.name == "shillbench" and path.suffix in (".nbi", ".nbc")
        is_systems = any(path.is_relative_to(folder) for folder in folders)
        return not (is_ours or is_kernel or is_systems or is_installed(path))

    def _is_mentionable(self, path: Path) -> bool:
        """A script that names the results is more likely to analyse them than to be fitted."""
        results = _absolute(self._spec["results"])
        is_result = path.is_relative_to(results) and results != self._folder
        return self._is_users(path) and not is_result

    def _inputs(self) -> list[Path]:
        return [self._folder / path for path in self._spec["inputs"]]

    def _state(self, path: Path) -> Any:
        return receipts.state(_kind(path, path.exists() or None), str(path), self._checksum)

    def _changed(self, path: Path) -> bool:
        return path.exists() and path.stat().st_ctime_ns >= self._began

    def _name(self, path: Path) -> str:
        """Relative where it can be, so that the whole project can be moved."""
        return str(path.relative_to(self._folder) if path.is_relative_to(self._folder) else path)


_EVENTS: dict[str, Any] = {
    "open": Watch._on_open,
    "ctypes.dlopen": Watch._on_open,
    "sqlite3.connect": Watch._on_database,
    "import": Watch._on_import,
    "os.rename": Watch._on_rename,
    "os.listdir": Watch._on_listing,
    "os.scandir": Watch._on_listing,
    "subprocess.Popen": Watch._on_process,
    "os.system": lambda watch, line: watch._on_process(None, line),
}


def _absolute(name: Any) -> Path:
    return Path(os.path.abspath(os.fsdecode(name)))


def _kind(path: Path, state: Any) -> str:
    return "sources" if path.suffix == ".py" and state is not None else "opened"


def _frames(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


@cache
def _lists_for_its_caller(file: str) -> bool:
    """Whether a file is the standard library's os, glob or pathlib."""
    name = file.removeprefix(f"{_STANDARD_LIBRARY}/").removeprefix("<frozen ")
    return name.startswith(("os.py", "os>", "glob.py", "pathlib"))


def _is_faulty(path: Path) -> bool:
    try:
        syntax(path)
    except InputError:
        return True
    return False
