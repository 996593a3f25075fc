"""Record, for a job's receipt, what its plug-ins and commands used outside installed libraries."""

import sys
import sysconfig
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from shillbench.core.bundle import PACKAGE
from shillbench.core.components import is_plug_in
from shillbench.core.errors import InputError
from shillbench.pipeline import receipts
from shillbench.pipeline.digests import read_record, write_record
from shillbench.pipeline.libraries import installer_record, is_installed
from shillbench.pipeline.mentions import Mentions, texts
from shillbench.pipeline.opened import Opened, absolute
from shillbench.pipeline.receipts import EDITED, Kind, Used
from shillbench.pipeline.syntax import Syntax, syntax

_SYSTEM: list[Path | str] = [
    *("/proc", "/sys", "/etc", "/bin", "/lib", "/usr/bin", "/usr/lib", "/usr/share"),
    *(Path(root, own) for root in (sys.prefix, sys.base_prefix) for own in ("bin", "lib", "share")),
    sysconfig.get_path("stdlib"),
    PACKAGE,
]


class Watch:
    """Make it before the user's code is loaded. `earlier` is what the job's last receipt had."""

    def __init__(
        self,
        spec: receipts.JobSpec,
        components: list[dict[str, Any]],
        checksum: receipts.Checksum,
        earlier: Used,
    ) -> None:
        self._spec, self._checksum, self._earlier = spec, checksum, earlier
        self._folder, self._path_at_start = Path.cwd(), list(sys.path)
        self._settings = texts([part["settings"] for part in components if is_plug_in(part)])
        self._commands = texts(
            [own["settings"]["run"] for own in components if not is_plug_in(own)]
        )
        self._began = time.time_ns() - 10**7  # The clock of file times lags by up to 10 ms.
        known = [path for path in map(Path, spec["sources"]) if self._is_users(path)]
        self._was_there = {path: path.exists() for path in self._mentioned(known, [], set())}
        self._opened = Opened(self._is_users)

    def used(self) -> Used:
        """The state of all that was used so far. Call it in the folder where the job began."""
        self._opened.is_listening = False
        try:
            return self._used()
        finally:
            self._opened.is_listening = True

    def _used(self) -> Used:
        opened = self._opened
        syntax.cache_clear()
        # A file that was read and is gone was some program's scratch file.
        read = {path for path, was_there in opened.read.items() if path.exists() or not was_there}
        modules = [path for path in read if path.suffix == ".py" and path.exists()]
        libraries, records = self._libraries(modules)
        mentioned = self._mentioned(modules, opened.commands, opened.written)

        used: Used = {"libraries": libraries}
        counted = {*read, *records, *mentioned, *filter(Path.is_dir, opened.listed)}
        for path in sorted(counted):
            kind: Kind = "sources" if path.suffix == ".py" and path.exists() else "opened"
            kind = "folders" if path.is_dir() else kind
            name = self._name(path)
            used.setdefault(kind, {})[name] = self._final_state(kind, path, name)
        # Later jobs may read what this one created. An edit must then rerun this one too.
        for path in sorted(filter(self._is_users, filter(Path.is_file, opened.written - counted))):
            name = self._name(path)
            if path in opened.created:
                used.setdefault("created", {})[name] = self._final_state("created", path, name)
            elif receipts.left_by_job(self._spec, name).exists():
                self._final_state("created", path, name)
        return used

    def _name(self, path: Path) -> str:
        """Relative where it can be, so that the whole project can be moved."""
        return str(path.relative_to(self._folder) if path.is_relative_to(self._folder) else path)

    def _final_state(self, kind: Kind, path: Path, name: str) -> Any:
        """A change that the job made, as to a cache, outdates no job. Anyone else's does."""
        now, note = (
            receipts.state(kind, name, self._checksum),
            receipts.left_by_job(self._spec, name),
        )
        left = read_record(note)
        written = self._opened.written
        is_seen = (
            any(file.parent == path for file in written) if kind == "folders" else path in written
        )
        if not (is_seen or (path.exists() and path.stat().st_ctime_ns >= self._began)):
            if left and left["state"] != now:
                note.unlink(missing_ok=True)
            return now
        # A write that no hook saw is the job's if the file is new, or if it changes each time.
        is_new = not (self._opened.read | self._was_there).get(path, kind == "folders")
        is_usual = self._earlier.get(kind, {}).get(name) == EDITED or (left and left["unseen"])
        if not (is_seen or is_new or is_usual):
            return EDITED
        write_record(note, {"state": now, "unseen": not is_seen})
        return now

    def _mentioned(self, modules: list[Path], commands: list[str], written: set[Path]) -> set[Path]:
        mentions = Mentions(self._is_mentionable, {path.parent for path in modules}, written)
        strings = [text for own in _parsed(modules) for text in own.strings]
        mentions.add_data(strings + self._settings)
        mentions.add_absent(strings)  # Not from the settings, which may hold a token.
        mentions.add_command(commands + self._commands)
        return mentions.files - written

    def _libraries(self, modules: list[Path]) -> tuple[dict[str, Any], list[Path]]:
        """The versions of the libraries that the modules name, or the records of their installs."""
        names = [*self._settings]
        for own in _parsed(modules):
            names += [*own.strings, *(name for _, name in own.imports)]
        versions, records = {}, []
        for name in sorted({name.partition(".")[0] for name in names} - {"shillbench"}):
            file = getattr(sys.modules.get(name), "__file__", None)
            if file and is_installed(path := absolute(file)):
                if any(path.is_relative_to(folder) for folder in self._path_at_start):
                    versions[name] = receipts.state("libraries", name, self._checksum)
                elif record := installer_record(path):
                    records.append(record)
        return versions, records

    def _is_users(self, path: Path) -> bool:
        folders = [*_SYSTEM, self._folder / self._spec["cache"]]
        return not (
            {".snakemake", "__pycache__"} & set(path.parts)
            or path.suffix in (".nbi", ".nbc")  # Compiled kernels.
            or any(path == self._folder / own for own in self._spec["inputs"])
            or any(path.is_relative_to(folder) for folder in folders)
            or is_installed(path)
        )

    def _is_mentionable(self, path: Path) -> bool:
        """A script that names the results is more likely to analyse them than to be fitted."""
        results = absolute(self._spec["results"])
        is_result = path.is_relative_to(results) and results != self._folder
        return self._is_users(path) and not is_result


def _parsed(modules: list[Path]) -> list[Syntax]:
    found = []
    for path in modules:
        with suppress(InputError):  # A plug-in may read a file that it could not import.
            found.append(syntax(path))
    return found
