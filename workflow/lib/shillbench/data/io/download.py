"""Fetch a built-in dataset's files once, verify their digests, and cache them."""

import hashlib
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import requests

from shillbench.core.errors import InputError
from shillbench.data.settings import Download

TIMEOUT_SECONDS = 60
MAX_BYTES = 4 * 2**30


def provide(downloads: list[Download], store: Path, folder: Path) -> None:
    """Copy the files, or their listed members, from the cache `store` to `folder`.

    A file that is not in the cache is fetched first.
    """
    for number, wanted in enumerate(downloads):
        if not (store / wanted.name).exists():
            try:
                _fetch(wanted, store / wanted.name)
            except OSError as error:
                raise _manual_download_error(wanted, error, downloads[number:], store) from None
        elif (found := _digest(store / wanted.name, wanted)) != wanted.digest:
            raise InputError(
                f"{store / wanted.name}: it has the digest {found}, and should have "
                f"{wanted.digest}. Move it away, so that it is fetched again."
            )
    folder.mkdir(parents=True, exist_ok=True)
    for wanted in downloads:
        if not wanted.unpack:
            shutil.copyfile(store / wanted.name, folder / Path(wanted.name).name)
        for member in wanted.unpack:
            content = zipfile.Path(store / wanted.name, member).read_bytes()
            (folder / Path(member).name).write_bytes(content)


def _fetch(wanted: Download, destination: Path) -> None:
    """Download to a temporary file, and move it into place only if its digest is right."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=destination.parent, prefix=".partial-") as scratch:
        file = Path(scratch, destination.name)
        if wanted.url:
            _from_url(wanted.url, file)
        else:
            _through_pip(str(wanted.pip), file)
        if (found := _digest(file, wanted)) != wanted.digest:
            raise OSError(f"the download has the digest {found}, and should have {wanted.digest}")
        file.replace(destination)


def _from_url(url: str, file: Path) -> None:
    with (
        requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response,
        file.open("wb") as sink,
    ):
        response.raise_for_status()
        for block in response.iter_content(1 << 20):
            sink.write(block)
            if sink.tell() > MAX_BYTES:
                raise OSError(f"it passes the limit of {MAX_BYTES:,} bytes")


def _through_pip(requirement: str, file: Path) -> None:
    # Only a wheel is taken, and it is never installed, so none of its code runs.
    options = ["--no-deps", "--only-binary=:all:", "--no-input", "--disable-pip-version-check"]
    command = [sys.executable, "-m", "pip", "download", *options, "-d", file.parent, requirement]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        raise OSError(f"pip says: {done.stderr.strip().rpartition(chr(10))[2]}")


def _digest(file: Path, wanted: Download) -> str:
    kind = wanted.digest.partition(":")[0]
    start = hashlib.sha1(b"blob %d\0" % file.stat().st_size) if kind == "git" else hashlib.sha256()
    with file.open("rb") as content:
        return f"{kind}:{hashlib.file_digest(content, lambda: start).hexdigest()}"


def _manual_download_error(
    failed: Download, cause: OSError, rest: list[Download], store: Path
) -> InputError:
    steps = [
        f"  {wanted.url or f'pip download --no-deps {wanted.pip}'}\n"
        f"    as {(store / wanted.name).absolute()}"
        for wanted in rest
        if not (store / wanted.name).exists()
    ]
    advice = "Run again, or fetch these on any machine and save them:"
    return InputError("\n".join([f"{failed.name} could not be fetched: {cause}", advice, *steps]))
