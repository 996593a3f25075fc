"""Find the files that code mentions by name.

No hook sees what another process or a compiled library such as Arrow opens, so this looks for the
names of files in the settings and in the source.
"""

import glob
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from shillbench.core.errors import InputError
from shillbench.pipeline.syntax import syntax

SOURCE_SUFFIXES = {
    *(".py", ".pyx", ".r", ".jl", ".m", ".lua", ".pl", ".pm", ".rb", ".php", ".awk", ".sql"),
    *(".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".java", ".kt", ".scala", ".clj", ".groovy"),
    *(".go", ".rs", ".c", ".h", ".cc", ".cpp", ".hpp", ".cs", ".swift", ".hs", ".ex", ".exs"),
}
_WORD = re.compile(r"[\w./~+-]+")
_COMMENT = re.compile(r"^\s*(#|//).*", re.MULTILINE)
_BLANK = re.compile(r"%[0-9.]*[dsf]|\{[^{}]*\}")
_PATTERN = re.compile(r"\w[\w*./-]*\.[A-Za-z]\w{0,7}")
"""It starts with some text of its own and has a suffix, so that it fits few files by chance."""
_FILE_NAME = re.compile(r"[\w./-]*\w\.[A-Za-z]\w{0,7}")


class Mentions:
    """`counts` says which files may be taken. Names are looked up in `folders` and the current one.

    A folder that is mentioned joins those, since paths are often put together from parts.
    """

    def __init__(
        self, counts: Callable[[Path], bool], folders: set[Path], written: set[Path]
    ) -> None:
        self._counts, self._folders, self._written = counts, {Path.cwd(), *folders}, written
        self._followed: set[Path] = set()
        self.files: set[Path] = set()

    def add_data(self, strings: list[str]) -> None:
        """Add the files that a plug-in's strings name."""
        self.files |= self._files(strings)

    def add_absent(self, strings: list[str]) -> None:
        """Add the files that are named and not there, since the code may be asking if they are."""
        named = (Path(text).absolute() for text in strings if _FILE_NAME.fullmatch(text))
        self.files |= {path for path in named if not os.path.exists(path) and self._counts(path)}

    def add_command(self, words: list[str], suffix: str = ".py") -> None:
        """Add the scripts that a command names, the source beside each, and what they mention."""
        words = [*words, *(word for text in words for word in _WORD.findall(text))]
        modules = {module for word in words for module in _as_module(word)}
        endings = (suffix, f"/__init__{suffix}", f"/__main__{suffix}")
        for file in self._files([*words, *(name + end for name in modules for end in endings)]):
            self.files.add(file)
            if file not in self._followed and _is_script(file):
                self._followed.add(file)
                self._folders.add(file.parent)
                beside = (
                    own for own in file.parent.iterdir() if own.suffix.lower() in SOURCE_SUFFIXES
                )
                self.files |= set(filter(Path.is_file, beside))
                self.add_command(_strings(file), file.suffix)

    def _files(self, names: Iterable[str]) -> set[Path]:
        # A name after a slash may follow a variable, as in f"{folder}/weights.npy".
        plain = {os.path.expanduser(name) for name in names if re.search(r"\w", name)}
        plain |= {name.lstrip("/") for name in plain}
        for _ in range(2):
            self._folders |= set(self._find(plain, os.path.isdir))
        return set(self._find(plain | self._filled_in(plain), os.path.isfile))

    def _filled_in(self, names: set[str]) -> set[str]:
        """The files that fit a name such as w{number}.txt, unless the job wrote one of them."""
        patterns = {_BLANK.sub("*", name) for name in names}
        found = set()
        for pattern in filter(_PATTERN.fullmatch, patterns):
            for folder in self._folders if "*" in pattern else ():
                files = glob.glob(os.path.join(glob.escape(str(folder)), pattern))
                if self._written.isdisjoint(map(Path, files)):
                    found |= set(files)
        return found

    def _find(self, names: set[str], exists: Callable[[str], bool]) -> list[Path]:
        paths = {os.path.join(folder, name) for folder in self._folders for name in names}
        found = (Path(os.path.abspath(path)) for path in paths if exists(path))
        return list(filter(self._counts, found))


def texts(value: Any) -> list[str]:
    """Every text in plain data, but for the keys."""
    if isinstance(value, dict | list):
        inner = value.values() if isinstance(value, dict) else value
        return [text for each in inner for text in texts(each)]
    return [value] if isinstance(value, str) else []


def _as_module(word: str) -> list[str]:
    """The paths, less their suffix, that importing `a.b` or `./a/b` may run."""
    parts = [word] if "/" in word else word.split(".")
    return ["/".join(parts[:count]) for count in range(1, len(parts) + 1)]


def _is_script(file: Path) -> bool:
    with suppress(OSError), file.open("rb") as content:
        return file.suffix.lower() in SOURCE_SUFFIXES or content.read(2) == b"#!"
    return False


def _strings(file: Path) -> list[str]:
    if file.suffix == ".py":
        with suppress(InputError):
            return [*syntax(file).strings, *(name for _, name in syntax(file).imports)]
    return _WORD.findall(_COMMENT.sub("", file.read_text(encoding="utf-8", errors="replace")))
