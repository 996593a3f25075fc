"""Open a user's file, compressed or not."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from shillbench.core.errors import InputError

COMPRESSIONS = (".gz", ".bz2", ".bzip2", ".xz", ".zst", ".zip")


def format_of(path: Path | str) -> str:
    """The suffix under the compression's: `.csv` for ratings.CSV.gz."""
    name = Path(Path(path).name.lower())
    return (Path(name.stem) if name.suffix in COMPRESSIONS else name).suffix


def open_bytes(path: Path | str) -> BinaryIO:
    """The file's content as a stream. Its suffix says how it is compressed."""
    match Path(path).suffix.lower():
        case ".gz":
            return cast(BinaryIO, gzip.open(path))
        case ".bz2" | ".bzip2":  # DBpedia's Databus uses both.
            return cast(BinaryIO, bz2.open(path))
        case ".xz":
            return cast(BinaryIO, lzma.open(path))
        case ".zst":
            import pyarrow  # Slow to import, and files are also opened to plan a run.

            return cast(BinaryIO, pyarrow.input_stream(str(path), compression="zstd"))
        case ".zip":
            return _only_member(path)
    return open(path, "rb")


def _only_member(path: Path | str) -> BinaryIO:
    with zipfile.ZipFile(path) as archive:
        # macOS adds a folder of its own to the archives that it makes.
        names = [n for n in archive.namelist() if not (n.endswith("/") or "__MACOSX/" in n)]
        if len(names) != 1:
            raise InputError(f"{path}: it holds {len(names)} files. Unpack it, and name one.")
        return cast(BinaryIO, archive.open(names[0]))


@contextmanager
def reading(path: Path | str) -> Iterator[None]:
    """Turn a failure to open, unpack or decode the file into an `InputError` that names it."""
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"{path}: the text is not {getattr(error, 'encoding', 'in the given encoding')}. Save "
            "the dataset's tables as UTF-8, or set the one `encoding` that they all have "
            "(spreadsheets write cp1252 or utf-16)."
        ) from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: it cannot be read: {cause}. Is it the whole file?") from None
